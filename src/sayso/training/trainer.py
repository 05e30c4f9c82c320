"""The one training loop: seeded, stopped early, and resumed from where it was killed."""

import hashlib
import math
import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypedDict, TypeVar, Unpack

import torch

from sayso.errors import InputError, SaysoError
from sayso.notices import inform
from sayso.progress import Progress, showing_progress
from sayso.training.snapshots import Snapshot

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


class Hooks(TypedDict, total=False):
    length: Callable[[Any], int] | None
    """Brings examples of like length into a batch."""
    validate: Callable[[], float] | None
    """Gives a figure, higher being better. The best epoch's parameters are kept."""
    before_epoch: Callable[[int], None] | None


def fit(
    model: torch.nn.Module,
    examples: Sequence[Example],
    loss: Callable[[list[Example], Step], torch.Tensor],
    schedule: Schedule,
    label: str = "training",
    snapshot: Path | None = None,
    identity: str = "",
    **hooks: Unpack[Hooks],
) -> Outcome:
    """Train the parameters that require gradients, and leave the model in evaluation mode.

    The `snapshot` file is resumed from if it was made with this schedule and `identity`. A finished
    snapshot stays, so that a run of several stages skips those that are done.
    """
    if not examples:
        raise InputError(f"{label}: there are no examples to train on.")
    described = f"{identity} {len(examples)} {schedule}"
    stored = Snapshot(snapshot, hashlib.sha256(described.encode()).hexdigest())
    loop = _Loop(model, examples, loss, schedule, label, hooks.get("length"), stored)
    state = loop.state
    if state.seconds and not state.finished:
        inform(f"{label}: going on from batch {state.batch:,} of epoch {state.epoch + 1}.")
    with showing_progress() as progress:
        while not state.finished:
            if before_epoch := hooks.get("before_epoch"):
                before_epoch(state.epoch)
            loop.run_epoch(progress)
            if validate := hooks.get("validate"):
                loop.judge(validate)
            state.epoch, state.batch = state.epoch + 1, 0
            patience = math.inf if schedule.patience is None else max(1, schedule.patience)
            state.finished = state.epoch >= schedule.epochs or state.stale >= patience
            if state.finished:
                model.load_state_dict(state.best, strict=False)
                state.best = {}
            loop.save()
    model.eval()
    return Outcome(state.epoch, state.figures, state.seconds)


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
        fused=all(parameter.device.type in ("cpu", "cuda") for parameter in parameters.values()),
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
        stored: Snapshot,
    ) -> None:
        self._model, self._examples, self._loss = model, examples, loss
        self._schedule, self._label = schedule, label
        self._lengths = [length(example) for example in examples] if length else None
        self.parameters = {
            name: parameter
            for name, parameter in model.named_parameters()
            if parameter.requires_grad
        }
        self.optimizer = _optimizer(self.parameters, schedule)
        self._stored, self.state = stored, stored.restore(self.parameters, self.optimizer)
        self._saved = time.monotonic()

    def _batches(self, epoch: int) -> list[list[int]]:
        shuffler, size = random.Random(f"{self._schedule.seed} {epoch}"), self._schedule.batch_size
        order = shuffler.sample(range(len(self._examples)), len(self._examples))
        if self._lengths:
            pool = size * _BATCHES_SORTED_TOGETHER
            pools = (order[start : start + pool] for start in range(0, len(order), pool))
            order = [
                index for pool in pools for index in sorted(pool, key=self._lengths.__getitem__)
            ]
        batches = [order[start : start + size] for start in range(0, len(order), size)]
        shuffler.shuffle(batches)
        return batches

    def _set_rate(self, done: float) -> None:
        warmup = self._schedule.warmup
        falling = (1 - done) / (1 - warmup) if self._schedule.decay and warmup < 1 else 1.0
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * (done / warmup if done < warmup else falling)

    def run_epoch(self, progress: Progress) -> None:
        schedule, state, batches = self._schedule, self.state, self._batches(self.state.epoch)
        status = f"epoch {state.epoch + 1} of {schedule.epochs}"
        status += f", last validation {state.figures[-1]:.4f}" if state.figures else ""
        self._model.train()
        while state.batch < len(batches):
            group = batches[state.batch : state.batch + schedule.accumulate]
            middle = (state.batch + len(group) / 2) / len(batches)
            self._set_rate((state.epoch + middle) / schedule.epochs)
            loss = self._step(group)
            state.batch += len(group)
            done, total = state.epoch * len(batches) + state.batch, schedule.epochs * len(batches)
            progress(self._label, done, total, f"batches, {status}, loss {loss:.3f}")
            self.save()

    def _step(self, group: list[list[int]]) -> float:
        state = self.state
        drawer = random.Random(f"{self._schedule.seed} {state.epoch} {state.batch}")
        torch.manual_seed(drawer.getrandbits(32))
        total = 0.0
        for batch in group:
            examples = [self._examples[index] for index in batch]
            loss = self._loss(examples, Step(state.epoch, drawer)) / len(group)
            loss.backward()
            total += loss.item()
        if not math.isfinite(total):
            raise SaysoError(
                f"{self._label}: the loss became {total} in epoch {state.epoch + 1}. "
                "Try a lower learning rate."
            )
        if self._schedule.clip:
            torch.nn.utils.clip_grad_norm_(self.parameters.values(), self._schedule.clip)
        self.optimizer.step()
        self.optimizer.zero_grad()
        return total

    def judge(self, validate: Callable[[], float]) -> None:
        state = self.state
        self._model.eval()
        with torch.no_grad():
            figure = float(validate())
        # On a tie the later epoch wins: a small validation set saturates before the model does.
        if all(figure >= earlier for earlier in state.figures):
            state.best = {
                name: parameter.detach().clone() for name, parameter in self.parameters.items()
            }
        improved = all(figure > earlier for earlier in state.figures)
        state.stale = 0 if improved else state.stale + 1
        state.figures.append(figure)

    def save(self) -> None:
        state, elapsed = self.state, time.monotonic() - self._saved
        if state.finished or elapsed >= _SECONDS_BETWEEN_SNAPSHOTS:
            state.seconds += elapsed
            self._stored.save(state, self.parameters, self.optimizer)
            self._saved = time.monotonic()
