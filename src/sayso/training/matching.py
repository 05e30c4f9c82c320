"""The first stage of every next-utterance classifier: picking a turn's reply out of a batch.

Turns are encoded alone here, so each serves as a reply, as a context, and as a wrong reply to all
the other dialogues in its batch. That teaches far more for a token than labelled pairs do. The
result is kept in the cache, where the next metric that is trained on the same corpus finds it.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, softplus

from sayso.errors import InputError
from sayso.io.caches import MATCHING, note_failure
from sayso.io.folders import cache_folder
from sayso.models.batching import map_in_batches
from sayso.models.cross_encoder import CrossEncoder, EncodedTurns, NewHead
from sayso.models.heads.pairs import Role, TurnMatcher, summed
from sayso.models.locate import ModelFiles
from sayso.models.weights import fingerprint
from sayso.training.adapters import add_adapter
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import Job
from sayso.training.trainer import Schedule, Step

_RATES = {"matcher.line": 1e-2}
_SCHEDULE = Schedule(
    epochs=1, batch_size=12, learning_rate=1e-3, rates=_RATES, warmup=0.05, decay=True, clip=1.0
)
_TURNS, _TURNS_IN_A_PASSAGE, _TURN_TOKENS, _EARLIER_TURNS = 24_000, 8, 32, 2
_SHARPNESS = 15
# Small passes waste less on padding.
_PASSES_IN_A_BUDGET = 2


class _Passage(NamedTuple):
    corpus: int
    turns: tuple[EncodedTurns, ...]


def new_classifier(
    files: ModelFiles, job: Job, new_head: NewHead, layers: int | None = 3
) -> CrossEncoder:
    model = CrossEncoder(files, job.hardware, new_head)
    add_adapter(model.encoder, rank=16, top_layers=layers)
    return model


def in_passes(
    model: CrossEncoder,
    readings: Sequence[EncodedTurns],
    run: Callable[[list[EncodedTurns]], Tensor],
) -> Tensor:
    """Return a row for each reading, with its gradient, running those of like length together."""
    budget = max(1, model.budget // _PASSES_IN_A_BUDGET)
    return torch.stack(
        map_in_batches(run, readings, length=lambda reading: reading.length, budget=budget)
    )


def _passages(model: CrossEncoder, job: Job) -> list[_Passage]:
    """Take a stretch of one dialogue after another, with as many turns from each corpus."""
    # Those with wrong replies are left to the stage that can use them.
    plain = [dialogue for dialogue in job.dialogues if not dialogue.wrong_replies] or job.dialogues
    waiting: dict[str, list[CorpusDialogue]] = {}
    for dialogue in reversed(plain):
        waiting.setdefault(dialogue.corpus, []).append(dialogue)
    names = list(dict.fromkeys(dialogue.corpus for dialogue in plain))
    taken, passages = dict.fromkeys(names, 0), []
    while sum(taken.values()) < job.limit(_TURNS) and any(waiting.values()):
        name = min((corpus for corpus in names if waiting[corpus]), key=taken.__getitem__)
        turns = waiting[name].pop().turns
        start = job.random(turns[0]).randint(0, max(0, len(turns) - _TURNS_IN_A_PASSAGE))
        turns = turns[start : start + _TURNS_IN_A_PASSAGE]
        if len(turns) > 1:
            taken[name] += len(turns)
            read = (model.read([], turn, reply_tokens=_TURN_TOKENS) for turn in turns)
            passages.append(_Passage(names.index(name), tuple(read)))
    if not passages:
        raise InputError("The corpus has no dialogue of two turns or more. Give one that has.")
    return passages


def _loss(model: CrossEncoder, matcher: TurnMatcher, passages: Sequence[_Passage]) -> Tensor:
    turns = [turn for passage in passages for turn in passage.turns]
    sums = in_passes(model, turns, lambda some: summed(*model.states(some), Role.REPLY))
    owners = torch.tensor([n for n, passage in enumerate(passages) for _ in passage.turns]).to(
        sums.device
    )
    places = torch.arange(len(turns), device=sums.device)
    is_own, behind = owners[:, None] == owners, places[:, None] - places
    has_context = (is_own & (behind == 1)).any(1)
    earlier = (is_own & (behind > 1) & (behind <= 1 + _EARLIER_TURNS)).float() @ sums
    contexts = matcher.context(earlier, sums.roll(1, 0))[has_context]
    cosines = contexts @ matcher.reply(sums[has_context]).T
    is_wrong = ~is_own[has_context][:, has_context]
    right = torch.arange(len(cosines), device=sums.device)
    choices = (_SHARPNESS * cosines).masked_fill(~is_wrong & (right[:, None] != right), -torch.inf)
    # The line from a cosine to log-odds is fitted on the side, for the next stage to start from.
    logits = matcher.logit(cosines.detach())
    odds = softplus(-logits.diagonal()).mean()
    odds = odds + softplus(logits[is_wrong]).sum() / is_wrong.sum().clamp(min=1)
    return (cross_entropy(choices, right) + cross_entropy(choices.T, right) + odds) / 2


def _shared_folder(identity: str, job: Job) -> Path:
    folder = cache_folder() / MATCHING / identity[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        note_failure("matching", folder, error)
        return job.work_folder
    return folder


def matched_classifier(files: ModelFiles, job: Job, new_head: NewHead) -> CrossEncoder:
    """Build a classifier whose adapter and matcher have been through this stage."""
    torch.manual_seed(job.seed)
    model = new_classifier(files, job, new_head)
    # Drawn again, so that the stage starts alike whatever else the head holds.
    torch.manual_seed(job.seed)
    matcher = TurnMatcher(model.encoder.config.hidden_size).to(job.device)
    for name, layer in model.encoder.named_modules():
        if name.endswith("lora_A.default"):
            layer.reset_parameters()
    passages = _passages(model, job)
    tokens = [(passage.corpus, [turn.segments for turn in passage.turns]) for passage in passages]
    described = repr((fingerprint(files), job.seed, job.epochs, tokens))
    identity = hashlib.sha256(described.encode()).hexdigest()

    def loss(batch: list[_Passage], _: Step) -> Tensor:
        return _loss(model, matcher, batch)

    shared = replace(job, work_folder=_shared_folder(identity, job), identity=identity)
    taught = nn.ModuleDict({"encoder": model.encoder, "matcher": matcher})
    # Sorted by corpus, so that a wrong reply cannot be told by its style.
    shared.fit("matching", taught, passages, loss, _SCHEDULE, length=lambda passage: passage.corpus)
    model.head.get_submodule("matcher").load_state_dict(matcher.state_dict())
    return model
