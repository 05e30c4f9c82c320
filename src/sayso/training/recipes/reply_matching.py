"""Training `quality`'s reply matcher: each reply against the others in its batch."""

from collections.abc import Sequence

import torch

from sayso.models.heads.reply_matcher import ReplyMatcher
from sayso.training.dialogues import CorpusDialogue, exchanges
from sayso.training.job import HeldOutResult, Job
from sayso.training.trainer import Schedule, Step

Triple = tuple[str, ...]

_SCHEDULE = Schedule(
    epochs=4,
    batch_size=512,
    learning_rate=0.003,
    rates={"table": 0.01},
    weight_decay=0.05,
    warmup=0.02,
    decay=True,
)
_CANDIDATES = 10


def _triples(dialogues: Sequence[CorpusDialogue]) -> list[Triple]:
    found = [
        ("", *exchange.context[-2:], exchange.response)[-3:] for exchange in exchanges(dialogues)
    ]
    found += [
        ("", *dialogue.turns[-3:-1], reply)[-3:]
        for dialogue in dialogues
        for reply in dialogue.alternatives
    ]
    return list(dict.fromkeys(found))


def train_matcher(
    job: Job, dialogues: Sequence[CorpusDialogue], held_out: Sequence[CorpusDialogue]
) -> tuple[ReplyMatcher, list[HeldOutResult]]:
    examples = _triples(dialogues)[: job.examples]
    texts = dict.fromkeys(text for triple in examples for text in triple)
    matcher = ReplyMatcher.for_texts(texts)
    bags = {text: matcher.bag(text) for text in texts}

    def loss(batch: list[Triple], _: Step) -> torch.Tensor:
        contexts, replies = matcher([[bags[text] for text in triple] for triple in batch])
        return torch.nn.functional.cross_entropy(contexts @ replies.T, torch.arange(len(batch)))

    job.fit("matcher", matcher, examples, loss, _SCHEDULE)
    unseen: list[Triple] = []
    # Candidates come from one corpus, so that style does not give the true reply away.
    for corpus in dict.fromkeys(dialogue.corpus for dialogue in held_out):
        some = _triples([dialogue for dialogue in held_out if dialogue.corpus == corpus])
        # The corpora share some dialogues, so a held-out reply may have been trained on elsewhere.
        some = [triple for triple in some if triple[1] not in bags or triple[2] not in bags]
        unseen += job.random("candidates").sample(some, len(some) // _CANDIDATES * _CANDIDATES)
    if not unseen:
        return matcher, []
    with torch.no_grad():
        vectors = matcher([list(map(matcher.bag, triple)) for triple in unseen])
    contexts, replies = (tensor.unflatten(0, (-1, _CANDIDATES)) for tensor in vectors)
    right = (contexts @ replies.mT).argmax(2) == torch.arange(_CANDIDATES)
    task = f"the matcher picks the true reply from {_CANDIDATES}"
    accuracy = right.float().mean().item()
    return matcher, [HeldOutResult(task, "accuracy", accuracy, 1 / _CANDIDATES, len(unseen))]
