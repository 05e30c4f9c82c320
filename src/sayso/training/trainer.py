"""The one training loop: seeded, stopped early, and resumed from where it was killed."""

import hashlib
import math
import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

import torch

from sayso.errors import InputError, SaysoError
from sayso.notices import ProgressLog, inform
from sayso.training.snapshots import Snapshot, Standing

Example = TypeVar("Example")

_SECONDS_BETWEEN_SNAPSHOTS = 30
_BATCHES_SORTED_TOGETHER = 50


@dataclass(frozen=True, kw_only=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    rates: Mapping[str, float] = field(default_factory=dict)
    """Other learning rates, by the start of a parameter's name."""
    weight_decay: float = 0.0
    epsilon: float = 1e-8
    warmup: float = 0.0
    """The share of the steps over which the rate rises from zero."""
    decay: bool = False
    """Whether the rate then falls to zero at the last step."""
    clip: float | None = None
    accumulate: int = 1
    """Batches per step."""
    patience: int | None = None
    """How many epochs in a row may bring no better validation figure."""
    seed: int = 0


@dataclass(frozen=True)
class Step:
    """What a loss may vary with. Draw from `random`, so that a resumed run equals a whole one."""

    epoch: int
    random: random.Random


@dataclass(frozen=True)
class Outcome:
    epochs: int
    figures: list[float]
    """The validation figure after each epoch."""
    seconds: float
    """Time spent, over all the runs that it took."""


def fit(
    model: torch.nn.Module,
    examples: Sequence[Example],
    loss: Callable[[list[Example], Step], torch.Tensor],
    schedule: Schedule,
    *,
    label: str = "training",
    length: Callable[[Example], int] | None = None,
    validate: Callable[[], float] | None = None,
    before_epoch: Callable[[int], None] | None = None,
    snapshot: Path | None = None,
    identity: str = "",
) -> Outcome:
    """Train the parameters that require gradients, and leave the model in evaluation mode.

    `length` brings examples of like length into a batch. `validate` gives a figure, higher being
    better, and the best epoch's parameters are kept. The `snapshot` file is resumed from if it was
    made with this schedule and `identity`, which should name the data and the model. A finished
    snapshot stays, so that a run of several stages skips those that are done; delete it at the end.
    """
    if not examples:
        raise InputError(f"{label}: there are no examples to train on.")
    loop = _Loop(model, examples, loss, schedule, label, length)
    described = f"{identity} {len(examples)} {schedule}"
    stored = Snapshot(snapshot, hashlib.sha256(described.encode()).hexdigest())
    standing = stored.restore(loop.parameters, loop.optimizer)
    if standing.seconds and not standing.finished:
        inform(f"{label}: going on from batch {standing.batch:,} of epoch {standing.epoch + 1}.")
    while not standing.finished:
        if before_epoch:
            before_epoch(standing.epoch)
        loop.run_epoch(standing, stored)
        if validate:
            loop.judge(standing, validate)
        standing.epoch, standing.batch = standing.epoch + 1, 0
        patience = math.inf if schedule.patience is None else schedule.patience
        standing.finished = standing.epoch >= schedule.epochs or standing.stale >= max(1, patience)
        if standing.finished:
            model.load_state_dict(standing.best, strict=False)
            standing.best = {}
        loop.save(standing, stored)
    model.eval()
    return Outcome(standing.epoch, standing.figures, standing.seconds)


def _optimizer(
    parameters: Mapping[str, torch.nn.Parameter], schedule: Schedule
) -> torch.optim.Optimizer:
    groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
    for name, parameter in parameters.items():
        rates = (rate for start, rate in schedule.rates.items() if name.startswith(start))
        decay = schedule.weight_decay if parameter.ndim > 1 else 0.0
        groups.setdefault((next(rates, schedule.learning_rate), decay), []).append(parameter)
    return torch.optim.AdamW(
        [
            {"params": members, "lr": rate, "peak": rate, "weight_decay": decay}
            for (rate, decay), members in groups.items()
        ],
        eps=schedule.epsilon,
        fused=all(one.device.type in ("cpu", "cuda") for one in parameters.values()),
    )


class _Loop(Generic[Example]):
    def __init__(
        self,
        model: torch.nn.Module,
        examples: Sequence[Example],
        loss: Callable[[list[Example], Step], torch.Tensor],
        schedule: Schedule,
        label: str,
        length: Callable[[Example], int] | None,
    ) -> None:
        self._model, self._examples, self._loss = model, examples, loss
        self._schedule, self._label = schedule, label
        self._lengths = [length(example) for example in examples] if length else None
        self.parameters = {name: one for name, one in model.named_parameters() if one.requires_grad}
        self.optimizer = _optimizer(self.parameters, schedule)
        self._saved, self._log = time.monotonic(), ProgressLog()

    def _batches(self, epoch: int) -> list[list[int]]:
        shuffler, size = random.Random(f"{self._schedule.seed} {epoch}"), self._schedule.batch_size
        order = shuffler.sample(range(len(self._examples)), len(self._examples))
        if self._lengths:
            pool = size * _BATCHES_SORTED_TOGETHER
            pools = (order[start : start + pool] for start in range(0, len(order), pool))
            order = [at for one in pools for at in sorted(one, key=self._lengths.__getitem__)]
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        shuffler.shuffle(batches)
        return batches

    def _set_rate(self, done: float) -> None:
        warmup = self._schedule.warmup
        falling = (1 - done) / (1 - warmup) if self._schedule.decay and warmup < 1 else 1.0
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * (done / warmup if done < warmup else falling)

    def run_epoch(self, standing: Standing, stored: Snapshot) -> None:
        schedule, batches = self._schedule, self._batches(standing.epoch)
        self._model.train()
        while standing.batch < len(batches):
            group = batches[standing.batch : standing.batch + schedule.accumulate]
            middle = (standing.batch + len(group) / 2) / len(batches)
            self._set_rate((standing.epoch + middle) / schedule.epochs)
            loss = self._step(group, standing)
            standing.batch += len(group)
            self._log.offer(
                f"{self._label}: epoch {standing.epoch + 1} of {schedule.epochs}, batch "
                f"{standing.batch:,} of {len(batches):,}, loss {loss:.3f}"
            )
            self.save(standing, stored)

    def _step(self, group: list[list[int]], standing: Standing) -> float:
        drawer = random.Random(f"{self._schedule.seed} {standing.epoch} {standing.batch}")
        torch.manual_seed(drawer.getrandbits(32))
        total = 0.0
        for batch in group:
            examples = [self._examples[at] for at in batch]
            loss = self._loss(examples, Step(standing.epoch, drawer)) / len(group)
            loss.backward()
            total += loss.item()
        if not math.isfinite(total):
            raise SaysoError(
                f"{self._label}: the loss became {total} in epoch {standing.epoch + 1}. "
                "Try a lower learning rate."
            )
        if self._schedule.clip:
            torch.nn.utils.clip_grad_norm_(self.parameters.values(), self._schedule.clip)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return total

    def judge(self, standing: Standing, validate: Callable[[], float]) -> None:
        self._model.eval()
        with torch.no_grad():
            figure = float(validate())
        # On a tie the later epoch wins: a small validation set saturates before the model does.
        if all(figure >= earlier for earlier in standing.figures):
            standing.best = {name: one.detach().clone() for name, one in self.parameters.items()}
        improved = all(figure > earlier for earlier in standing.figures)
        standing.stale = 0 if improved else standing.stale + 1
        standing.figures.append(figure)
        line = f"{self._label}: epoch {standing.epoch + 1}, validation {figure:.4f}"
        self._log.offer(line, seconds_apart=2)

    def save(self, standing: Standing, stored: Snapshot) -> None:
        elapsed = time.monotonic() - self._saved
        if standing.finished or elapsed >= _SECONDS_BETWEEN_SNAPSHOTS:
            standing.seconds += elapsed
            stored.save(standing, self.parameters, self.optimizer)
            self._saved = time.monotonic()
