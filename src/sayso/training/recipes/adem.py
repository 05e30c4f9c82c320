"""ADEM's two matrices are fitted to people's ratings."""

from collections import Counter
from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor

from sayso.metrics.dialogue.adem import RATINGS_TASK, Adem
from sayso.metrics.dialogue.frozen import MAX_TURNS
from sayso.models.heads.adem import AdemHead, context_vector, terms
from sayso.notices import notice
from sayso.training.conversations import conversation_of
from sayso.training.corpus import RATING
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import HeldOutResult, Job, Trained
from sayso.training.negatives import RandomReplies
from sayso.training.rated_replies import RatedReply, agreement, rated_replies
from sayso.training.rating_fits import split_off_rated_sets, with_ratings_stage
from sayso.training.trainer import Schedule, Step
from sayso.training.vector_cache import corpus_vectors

_SCHEDULE = Schedule(epochs=20, batch_size=32, learning_rate=3e-3, patience=3)
_REPLIES = 10_000
_PENALTY = 0.075
_LENGTH_BINS = 4


def length_balance(lengths: Sequence[int], ratings: Sequence[int]) -> list[float]:
    """Weights under which a reply's length says nothing about its rating."""
    edges = np.quantile(lengths, np.arange(1, _LENGTH_BINS) / _LENGTH_BINS)
    bins = np.searchsorted(edges, lengths).tolist()
    cells = list(zip(bins, ratings, strict=True))
    by_bin, by_rating, by_cell = Counter(bins), Counter(ratings), Counter(cells)
    return [by_bin[b] * by_rating[r] / (by_cell[b, r] * len(cells)) for b, r in cells]


def _triples(metric: Adem, rows: Sequence[RatedReply]) -> Tensor:
    """Stack contexts, references and replies. A missing reference is left as zeros."""
    groups = [
        (*reply.context[1 - MAX_TURNS :], reply.response, *reply.references[:1]) for reply in rows
    ]
    texts = list(dict.fromkeys(text for group in groups for text in group))
    vectors = dict(zip(texts, corpus_vectors(metric.encoder, texts), strict=True))
    triples = torch.zeros(len(rows), 3, metric.encoder.width)
    for triple, reply in zip(triples, rows, strict=True):
        triple[0] = context_vector(
            torch.stack([vectors[t] for t in reply.context[1 - MAX_TURNS :]])
        )
        triple[1] = vectors[reply.references[0]] if reply.references else 0
        triple[2] = vectors[reply.response]
    return triples


def lend_references(
    rows: Sequence[RatedReply], triples: Tensor, lenders: Sequence[RatedReply], theirs: Tensor
) -> None:
    """For a missing reference, take the reply to another conversation's nearest context."""
    contexts = torch.nn.functional.normalize(theirs[:, 0], dim=1)
    numbers = {reply.conversation: number for number, reply in enumerate(lenders)}
    owners = torch.tensor([numbers[reply.conversation] for reply in lenders])
    for some in (
        torch.tensor([n for n, reply in enumerate(rows) if not reply.references]).long().split(512)
    ):
        own = torch.tensor([numbers.get(rows[index].conversation, -1) for index in some.tolist()])
        likeness = (triples[some, 0] @ contexts.T).masked_fill(own[:, None] == owners, -torch.inf)
        triples[some, 1] = theirs[likeness.argmax(1), 2]


def implied_ratings(dialogues: Sequence[CorpusDialogue], random: Random) -> list[RatedReply]:
    """Rate replies that people wrote to be good 5, and those written to be wrong 1.

    Those are all on topic, so random ones join them, lest being off topic should seem a merit.
    """
    usable = [
        dialogue for dialogue in dialogues if dialogue.alternatives and dialogue.wrong_replies
    ]
    others, rows = RandomReplies([dialogue.alternatives[0] for dialogue in usable]), []
    for index, dialogue in enumerate(usable):
        strays = [usable[others.draw(index, random)].alternatives[0] for _ in range(2)]
        for rating, replies in (
            (5, dialogue.alternatives),
            (1, (*dialogue.wrong_replies[:2], *strays)),
        ):
            rows += [
                RatedReply(
                    dialogue.turns[:-1],
                    reply,
                    rating,
                    dialogue.turns[-1:],
                    conversation_of(dialogue),
                )
                for reply in replies
            ]
    return rows


def _rated(name: str, job: Job) -> tuple[str, list[list[RatedReply]]]:
    is_rated = any(RATING in dialogue.ratings for dialogue in job.dialogues)
    if is_rated or not any(dialogue.wrong_replies for dialogue in job.dialogues):
        return RATINGS_TASK, rated_replies(name, job, _REPLIES)
    parts = job.dialogues, job.validation, job.held_out
    taught, *others = (implied_ratings(part, job.random("strays")) for part in parts)
    task = "good replies as 5, and wrong or random ones as 1"
    return task, [taught[: job.limit(_REPLIES)], *others]


def _fit_matrices(metric: Adem, head: AdemHead, job: Job) -> HeldOutResult:
    task, parts = _rated(metric.name, job)
    taught, checked, held_out = parts
    triples = [_triples(metric, part) for part in parts]
    for part, some in zip(parts, triples, strict=True):
        lend_references(part, some, taught, triples[0])
    if lacking := sum(not reply.references for reply in taught):
        notice(
            f"adem: {lacking:,} of {len(taught):,} rated replies have no reference, so the reply "
            "to the most similar context stands in."
        )
    inputs, to_check, to_report = (some.to(job.device) for some in triples)
    given = inputs.new_tensor([reply.rating for reply in taught])
    targets = 1 + 4 * (given - given.min()) / (given.max() - given.min())
    lengths = [len(reply.response.split()) for reply in taught]
    weights = inputs.new_tensor(length_balance(lengths, targets.round().long().tolist()))
    head.adapt(inputs, float(targets.mean()))

    def loss(batch: list[int], step: Step) -> Tensor:
        errors: Tensor = weights[batch] * (head(inputs[batch]) - targets[batch]) ** 2
        size: Tensor = head.with_context.norm() + head.with_reference.norm()
        return errors.sum() + _PENALTY * size

    def validate() -> float:
        ratings = [reply.rating for reply in checked]
        return agreement("", "pearson", head(to_check).tolist(), ratings).value

    job.fit("matrices", head, range(len(taught)), loss, _SCHEDULE, validate=validate)
    scores, ratings = head(to_report).tolist(), [reply.rating for reply in held_out]
    return agreement(task, "pearson", scores, ratings)


def train(metric: Adem, job: Job) -> Trained:
    job, rated = split_off_rated_sets(metric.name, job)
    head = metric.new_head().to(job.device)
    if not rated:
        finding = _fit_matrices(metric, head, job)
        return Trained({"head": head.state_dict()}, [finding])
    triples, findings = _triples(metric, rated.replies).to(job.device), []
    if any(dialogue.wrong_replies for dialogue in job.dialogues):
        findings.append(_fit_matrices(metric, head, job))
    else:
        head.adapt(triples, 0)
    with torch.no_grad():
        features = terms(head, triples)
    trained = Trained({"head": head.state_dict()}, findings)
    return with_ratings_stage(trained, job, rated, features, scores=1, balance=length_balance)


RECIPES = {"adem": train}
