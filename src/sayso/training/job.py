"""What a recipe is given, and what it gives back."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch

from sayso.models.hardware import Hardware
from sayso.training.dialogues import Dialogue
from sayso.training.trainer import Outcome, Schedule, Step, fit

Item = TypeVar("Item")
_LOSSES = ("perplexity", "squared error")


class Finding(NamedTuple):
    """A result on the held-out dialogues, which nothing was trained or stopped on."""

    task: str
    statistic: str
    value: float
    chance: float
    """What guessing, or the model before training, would get."""
    n: int
    low: float | None = None
    high: float | None = None

    @property
    def beats_chance(self) -> bool:
        return self.value < self.chance if self.statistic in _LOSSES else self.value > self.chance


@dataclass(frozen=True)
class Trained:
    files: Mapping[str, Mapping[str, torch.Tensor]]
    """Tensors by file name, without its extension. They are stored in half precision."""
    findings: Sequence[Finding]
    constants: Mapping[str, Any] = field(default_factory=dict)
    """Plain values that scoring needs, such as sizes and the ends of a scale."""


@dataclass(frozen=True)
class Job:
    dialogues: Sequence[Dialogue]
    """To train on. Like the other two lists it is shuffled, and free of the rated sets."""
    validation: Sequence[Dialogue]
    """To stop early on, and to set scales from."""
    held_out: Sequence[Dialogue]
    """For findings alone."""
    hardware: Hardware
    seed: int
    epochs: int | None
    examples: int | None
    work_folder: Path
    """For what lets a killed run go on. It is deleted when the weights are written."""
    identity: str
    """A hash of the corpus and the options."""
    rated_sets: Callable[[Dialogue], set[str]] = lambda _: set()
    """Names the rated data sets that share text with a dialogue."""
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What each call of `fit` did, for the card."""

    @property
    def device(self) -> str:
        return self.hardware.torch_device()

    def random(self, purpose: str) -> random.Random:
        return random.Random(f"{self.seed} {purpose}")

    def limit(self, default: int) -> int:
        """How many examples a stage may take: `--examples`, or else the recipe's own number."""
        return self.examples or default

    def fit(
        self,
        stage: str,
        model: torch.nn.Module,
        examples: Sequence[Item],
        loss: Callable[[list[Item], Step], torch.Tensor],
        schedule: Schedule,
        *,
        length: Callable[[Item], int] | None = None,
        validate: Callable[[], float] | None = None,
        before_epoch: Callable[[int], None] | None = None,
    ) -> Outcome:
        """Run the trainer with this job's seed and `--epochs`. A finished stage is not rerun."""
        schedule = replace(schedule, seed=self.seed, epochs=self.epochs or schedule.epochs)
        outcome = fit(
            model,
            examples,
            loss,
            schedule,
            label=stage,
            length=length,
            validate=validate,
            before_epoch=before_epoch,
            snapshot=self.work_folder / f"{stage}.safetensors",
            identity=self.identity,
        )
        self.stages[stage] = {
            "examples": len(examples),
            "parameters": sum(one.numel() for one in model.parameters() if one.requires_grad),
            "epochs": outcome.epochs,
            "batch_size": schedule.batch_size,
            "learning_rate": schedule.learning_rate,
            "seconds": round(outcome.seconds),
        }
        # The next stage's new layers start alike, whether this one ran or was resumed.
        torch.manual_seed(self.random(stage).getrandbits(32))
        return outcome
