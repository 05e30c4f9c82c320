"""Training a metric on the reply encoder: which encoder it starts from, and its own heads."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sayso.errors import InputError
from sayso.metrics.dialogue.learned import ENCODER_FOLDER
from sayso.metrics.dialogue.on_encoder import ENCODER, NEW, PACKAGED, OnReplyEncoder
from sayso.models.reply_encoder import ReplyEncoder
from sayso.models.weights import Weights, fingerprint
from sayso.notices import inform
from sayso.records import Record
from sayso.training.job import HeldOutResult, Job
from sayso.training.reply_encoding import train_encoder
from sayso.training.trainer import Schedule, Step
from sayso.training.turn_tables import contrast_loss, preference

CHECKED = 300
"""How many exchanges a head is stopped on, and how many it is reported on."""
_SCHEDULE = Schedule(
    epochs=4,
    batch_size=32,
    learning_rate=3e-4,
    rates={"line": 1e-2, "head.line": 1e-2},
    weight_decay=0.1,
    patience=1,
)

Rivals = Sequence[tuple[Record, Record]]
"""A right reply and a wrong one, each in its context."""


def starting_weights(metric: OnReplyEncoder) -> Weights | None:
    """The folder whose encoder `start` names. The packaged one is passed over for another model."""
    if metric.start == NEW:
        return None
    is_packaged = metric.start == PACKAGED
    stored = Weights.open(ENCODER_FOLDER if is_packaged else Path(metric.start).expanduser())
    if stored.card["metric"] != "deb" or not stored.has(ENCODER):
        raise InputError(
            f"{stored.folder} holds no reply encoder to start from. Give a folder that "
            f"`sayso train deb` of this release wrote, or start={PACKAGED} or start={NEW}."
        )
    if stored.card["models"].get("model") == fingerprint(metric.encoder_files):
        return stored
    theirs, ours = stored.card["options"].get("model"), metric.encoder_files.name
    if not is_packaged:
        raise InputError(
            f"The encoder in {stored.folder} was trained on {theirs}, not {ours}. Name that model."
        )
    inform(f"The packaged reply encoder is not used, since it was trained on {theirs}.")
    return None


def starting_from(job: Job, start: Weights | None) -> Job:
    """Keep a killed run from going on with another encoder."""
    if start is None:
        return job
    described = f"{job.identity} {start.identity}"
    return replace(job, identity=hashlib.sha256(described.encode()).hexdigest())


def started_from(start: Weights | None) -> dict[str, object]:
    """For the card's constants, since the encoder's corpora bind whatever is built on it."""
    keys = "command", "corpora"
    return {"started_from": {key: start.card.get(key) for key in keys}} if start else {}


class Footing(NamedTuple):
    """A finished encoder, for a metric's heads to be trained on."""

    job: Job
    encoder: ReplyEncoder
    files: dict[str, Mapping[str, Tensor]]
    constants: dict[str, object]


def footing(metric: OnReplyEncoder, job: Job) -> Footing:
    """Take the starting encoder as it is, or else train one."""
    start, files = starting_weights(metric), metric.encoder_files
    tensors = start.tensors(ENCODER) if start else train_encoder(files, job, None)
    encoder = ReplyEncoder.load(files, job.hardware, tensors)
    return Footing(starting_from(job, start), encoder, {ENCODER: tensors}, started_from(start))


def fit_head(
    job: Job,
    stage: str,
    head: nn.Module,
    logits: Callable[[Sequence[Record]], Tensor],
    parts: Sequence[Rivals],
    loss: Callable[[Tensor, Tensor], Tensor] = contrast_loss,
) -> None:
    """`parts` are to train on and to stop on. `logits` runs the head."""

    def batch_loss(batch: Rivals, _: Step | None = None) -> Tensor:
        right, wrong = zip(*batch, strict=True)
        return loss(logits(right), logits(wrong))

    taught, validation = parts
    job.fit(
        stage, head, taught, batch_loss, _SCHEDULE, validate=lambda: -batch_loss(validation).item()
    )


@torch.no_grad()
def head_finding(
    task: str, logits: Callable[[Sequence[Record]], Tensor], rivals: Rivals
) -> HeldOutResult:
    return preference(task, *map(logits, zip(*rivals, strict=True)))


def read_once(
    read: Callable[[Sequence[Record]], Sequence[Tensor]], parts: Sequence[Rivals]
) -> Callable[[Sequence[Record]], list[Tensor]]:
    """Run the encoder over all the rivals, and return a look-up of their rows."""
    records = list(dict.fromkeys(record for part in parts for pair in part for record in pair))
    rows, columns = {record: row for row, record in enumerate(records)}, read(records)
    return lambda some: [column[[rows[record] for record in some]] for column in columns]
