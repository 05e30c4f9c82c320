"""Predictive engagement's classifier is fitted to people's labels."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sayso.errors import InputError
from sayso.metrics.dialogue.frozen import joined
from sayso.metrics.dialogue.predictive_engage import PredictiveEngage
from sayso.training.job import Job, Trained
from sayso.training.rated_replies import RatedReply, agreement, rated_replies
from sayso.training.trainer import Schedule, Step
from sayso.training.vector_cache import corpus_vectors

_SCHEDULE = Schedule(epochs=200, batch_size=100, learning_rate=1e-3, weight_decay=1e-3, patience=40)
_REPLIES = 30_000


def train(metric: PredictiveEngage, job: Job) -> Trained:
    parts = rated_replies(metric.name, job, _REPLIES)
    given = [reply.rating for reply in parts[0]]
    # On a scale of 1 to 5 this is the paper's rule: 3 or more is engaging.
    middle = (min(given) + max(given)) / 2
    if any(len({reply.rating >= middle for reply in part}) < 2 for part in parts):
        raise InputError(
            f"{metric.name} needs more replies on both sides of the middle rating, {middle:g}: "
            "those set aside to validate or to report on are all on one side."
        )

    def prepared(rows: Sequence[RatedReply]) -> tuple[Tensor, Tensor]:
        texts = [joined(reply.context) for reply in rows] + [reply.response for reply in rows]
        pairs = corpus_vectors(metric.encoder, texts).unflatten(0, (2, -1)).to(job.device)
        return pairs, torch.tensor(
            [int(reply.rating >= middle) for reply in rows], device=job.device
        )

    (pairs, labels), checked, (held_out, truth) = map(prepared, parts)
    head = metric.new_head().to(job.device)
    head.sphere.adapt(pairs.flatten(0, 1))
    error = torch.nn.CrossEntropyLoss(weight=1 / labels.bincount())

    def loss(batch: list[int], step: Step) -> Tensor:
        value: Tensor = error(head(*pairs[:, batch]), labels[batch])
        return value

    job.fit(
        "head",
        head,
        range(len(labels)),
        loss,
        _SCHEDULE,
        validate=lambda: -float(error(head(*checked[0]), checked[1])),
    )
    beliefs = head(*held_out).softmax(-1)[:, 1].tolist()
    finding = agreement("engaging replies from dull ones", "roc_auc", beliefs, truth.tolist())
    return Trained({"head": head.state_dict()}, [finding])


RECIPES = {"predictive-engage": train}
