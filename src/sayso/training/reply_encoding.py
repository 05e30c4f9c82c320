"""Training the reply encoder: to pick each turn's reply from a batch, and to name wrong ones."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from sayso.models.cross_encoder import CrossEncoder, Ids, text_ids
from sayso.models.heads.reply_judge import ReplyJudge, ReplyKind, TurnStates, log_odds
from sayso.models.locate import ModelFiles
from sayso.models.reply_encoder import ReplyEncoder
from sayso.training.adapters import add_adapter
from sayso.training.contrasts import tensors_of
from sayso.training.job import HeldOutResult, Job
from sayso.training.passages import (
    CandidateReply,
    ReplyBatch,
    Stretch,
    batch_of,
    paired_by_topic,
    passages_of,
)
from sayso.training.trainer import Schedule, Step
from sayso.training.turn_tables import preference

_SCHEDULE = Schedule(
    epochs=1,
    batch_size=10,
    learning_rate=1e-3,
    weight_decay=0.01,
    warmup=0.03,
    decay=True,
    clip=2.0,
)
_GENTLER = 0.25
"""The share of the learning rate with which a trained encoder goes on."""
_RANK, _ADAPTED_LAYERS = 32, 4
_TURNS, _FURTHER_TURNS, _CHECKED_TURNS, _TURN_TOKENS = 155_000, 24_000, 2500, 36
_MISPLACED_WEIGHT = 0.4
"""In matching, since another turn of the same conversation is often a fair reply."""
_PRIORS = {
    ReplyKind.REAL: 1.0,
    ReplyKind.UNRELATED: 0.4,
    ReplyKind.SIMILAR: 0.3,
    ReplyKind.MISPLACED: 0.15,
    ReplyKind.ECHO: 0.06,
    ReplyKind.GARBLED: 0.05,
    ReplyKind.ADVERSARIAL: 0.15,
}
"""Each kind's weight in a batch that has it. The wrong kinds about balance the real one."""
_RIVALS = {
    ReplyKind.UNRELATED: "a random one from its corpus",
    ReplyKind.SIMILAR: "one with like words",
    ReplyKind.MISPLACED: "another turn of its conversation",
    ReplyKind.ECHO: "an echo of the context",
    ReplyKind.GARBLED: "a garbled copy",
    ReplyKind.ADVERSARIAL: "an adversarial one",
}

Topic = tuple[Stretch, ...]


def _tokens(model: ReplyEncoder, text: str) -> Ids:
    return model.marked(text_ids(model.body.checkpoint, text), _TURN_TOKENS)


def _encoded(
    model: ReplyEncoder, topics: Sequence[Topic], random: Random
) -> tuple[ReplyBatch, TurnStates]:
    batch = batch_of(
        [example for topic in topics for example in topic], partial(_tokens, model), random
    )
    turns = list(batch.rows)
    return batch, model.table(turns, model.states(turns))


def _columns(candidates: Sequence[CandidateReply], device: str) -> list[Tensor]:
    return [torch.tensor(column, device=device) for column in zip(*candidates, strict=True)]


def _matching_loss(model: ReplyEncoder, batch: ReplyBatch, table: TurnStates) -> Tensor:
    contexts, replies, _, places = _columns(batch.real, model.device)
    is_rival = torch.tensor(
        [[batch.is_wrong(index, pair.reply) for pair in batch.real] for index in range(len(places))]
    )
    owners = torch.tensor(batch.owners)
    handicap = math.log(_MISPLACED_WEIGHT) * (owners[:, None] == owners)
    handicap = handicap.masked_fill(~is_rival, -torch.inf).fill_diagonal_(0).to(model.device)
    logits = model.judge.matches(table, contexts, replies) + handicap
    return (cross_entropy(logits, places) + cross_entropy(logits.T, places)) / 2


def _loss(model: ReplyEncoder, topics: list[Topic], step: Step) -> Tensor:
    batch, table = _encoded(model, topics, step.random)
    contexts, replies, kinds, _ = _columns([*batch.real, *batch.wrong], model.device)
    priors = torch.tensor([_PRIORS[kind] for kind in ReplyKind], device=model.device)
    weights = priors / kinds.bincount(minlength=len(ReplyKind)).clamp(min=1)
    naming = cross_entropy(model.judge(table, contexts, replies)[1], kinds, weight=weights)
    return _matching_loss(model, batch, table) + 2 * naming


@torch.no_grad()
def encoder_findings(model: ReplyEncoder, job: Job) -> list[HeldOutResult]:
    topics = list(paired_by_topic(passages_of(job.held_out, _CHECKED_TURNS)))
    random, size, rows = job.random("rivals"), _SCHEDULE.batch_size, []
    for start in range(0, len(topics), size):
        batch, table = _encoded(model, topics[start : start + size], random)
        contexts, replies, kinds, reals = _columns([*batch.real, *batch.wrong], model.device)
        odds = log_odds(model.judge(table, contexts, replies)[1])
        rows.append(torch.stack([kinds, odds[reals], odds], 1).cpu())
    kinds, right, wrong = torch.cat(rows).T
    return [
        preference(f"encoder: the real reply over {rival}", right[met], wrong[met])
        for kind, rival in _RIVALS.items()
        if (met := kinds == kind).any()
    ]


def train_encoder(
    files: ModelFiles, job: Job, start: Mapping[str, Tensor] | None
) -> dict[str, Tensor]:
    """Return what `ReplyEncoder.load` reads. `start` is the same, from an earlier training."""
    torch.manual_seed(job.seed)
    body, schedule = CrossEncoder(files, job.hardware, ReplyJudge), _SCHEDULE
    add_adapter(body.encoder, rank=_RANK, top_layers=_ADAPTED_LAYERS, skip=("key",))
    if start:
        for name, tensor in tensors_of(body).items():
            tensor.copy_(start[name])
        schedule = replace(schedule, learning_rate=_GENTLER * schedule.learning_rate)
    passages = passages_of(job.dialogues, job.limit(_FURTHER_TURNS if start else _TURNS))
    # A batch is from one corpus, so that a wrong reply cannot be told by its style.
    topics, loss = list(paired_by_topic(passages)), partial(_loss, ReplyEncoder(body))
    job.fit("encoder", body, topics, loss, schedule, length=lambda topic: topic[0].corpus)
    return tensors_of(body)
