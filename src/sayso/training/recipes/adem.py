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
    groups = [(*one.context[1 - MAX_TURNS :], one.response, *one.references[:1]) for one in rows]
    texts = list(dict.fromkeys(text for group in groups for text in group))
    vectors = dict(zip(texts, corpus_vectors(metric.encoder, texts), strict=True))
    triples = torch.zeros(len(rows), 3, metric.encoder.width)
    for triple, one in zip(triples, rows, strict=True):
        triple[0] = context_vector(torch.stack([vectors[t] for t in one.context[1 - MAX_TURNS :]]))
        triple[1] = vectors[one.references[0]] if one.references else 0
        triple[2] = vectors[one.response]
    return triples


def lend_references(
    rows: Sequence[RatedReply], triples: Tensor, lenders: Sequence[RatedReply], theirs: Tensor
) -> None:
    """For a missing reference, take the reply to another conversation's nearest context."""
    contexts = torch.nn.functional.normalize(theirs[:, 0], dim=1)
    numbers = {one.conversation: number for number, one in enumerate(lenders)}
    owners = torch.tensor([numbers[one.conversation] for one in lenders])
    for some in (
        torch.tensor([n for n, one in enumerate(rows) if not one.references]).long().split(512)
    ):
        own = torch.tensor([numbers.get(rows[at].conversation, -1) for at in some.tolist()])
        likeness = (triples[some, 0] @ contexts.T).masked_fill(own[:, None] == owners, -torch.inf)
        triples[some, 1] = theirs[likeness.argmax(1), 2]


def implied_ratings(dialogues: Sequence[CorpusDialogue], random: Random) -> list[RatedReply]:
    """Rate replies that people wrote to be good 5, and those written to be wrong 1.

    Those are all on topic, so random ones join them, lest being off topic should seem a merit.
    """
    usable = [one for one in dialogues if one.alternatives and one.wrong_replies]
    others, rows = RandomReplies([one.alternatives[0] for one in usable]), []
    for at, one in enumerate(usable):
        strays = [usable[others.draw(at, random)].alternatives[0] for _ in range(2)]
        for rating, replies in ((5, one.alternatives), (1, (*one.wrong_replies[:2], *strays))):
            rows += [
                RatedReply(one.turns[:-1], reply, rating, one.turns[-1:], conversation_of(one))
                for reply in replies
            ]
    return rows


def _rated(name: str, job: Job) -> tuple[str, list[list[RatedReply]]]:
    is_rated = any(RATING in one.ratings for one in job.dialogues)
    if is_rated or not any(one.wrong_replies for one in job.dialogues):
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
    if lacking := sum(not one.references for one in taught):
        notice(
            f"adem: {lacking:,} of {len(taught):,} rated replies have no reference, so the reply "
            "to the most similar context stands in."
        )
    inputs, to_check, to_report = (some.to(job.device) for some in triples)
    given = inputs.new_tensor([one.rating for one in taught])
    targets = 1 + 4 * (given - given.min()) / (given.max() - given.min())
    lengths = [len(one.response.split()) for one in taught]
    weights = inputs.new_tensor(length_balance(lengths, targets.round().long().tolist()))
    head.adapt(inputs, float(targets.mean()))

    def loss(batch: list[int], step: Step) -> Tensor:
        errors: Tensor = weights[batch] * (head(inputs[batch]) - targets[batch]) ** 2
        size: Tensor = head.with_context.norm() + head.with_reference.norm()
        return errors.sum() + _PENALTY * size

    def validate() -> float:
        ratings = [one.rating for one in checked]
        return agreement("", "pearson", head(to_check).tolist(), ratings).value

    job.fit("matrices", head, range(len(taught)), loss, _SCHEDULE, validate=validate)
    scores, ratings = head(to_report).tolist(), [one.rating for one in held_out]
    return agreement(task, "pearson", scores, ratings)


def train(metric: Adem, job: Job) -> Trained:
    job, rated = split_off_rated_sets(metric.name, job)
    head = metric.new_head().to(job.device)
    if not rated:
        finding = _fit_matrices(metric, head, job)
        return Trained({"head": head.state_dict()}, [finding])
    triples, findings = _triples(metric, rated.replies).to(job.device), []
    if any(one.wrong_replies for one in job.dialogues):
        findings.append(_fit_matrices(metric, head, job))
    else:
        head.adapt(triples, 0)
    with torch.no_grad():
        features = terms(head, triples)
    trained = Trained({"head": head.state_dict()}, findings)
    return with_ratings_stage(trained, job, rated, features, scores=1, balance=length_balance)


RECIPES = {"adem": train}
