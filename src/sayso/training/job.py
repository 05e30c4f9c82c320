"""What a recipe is given, and what it gives back."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Unpack

import torch

from sayso.models.hardware import Hardware
from sayso.training.dialogues import CorpusDialogue
from sayso.training.harness import Harness
from sayso.training.trainer import Example, Hooks, Schedule, Step

_LOSSES = ("perplexity", "squared error")


class HeldOutResult(NamedTuple):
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
    findings: Sequence[HeldOutResult]
    constants: Mapping[str, Any] = field(default_factory=dict)
    """Plain values that scoring needs, such as sizes and the ends of a scale."""


@dataclass(frozen=True)
class Job(Harness):
    dialogues: Sequence[CorpusDialogue]
    """To train on. Like the other two lists it is shuffled, and free of the rated sets."""
    validation: Sequence[CorpusDialogue]
    """To stop early on, and to set scales from."""
    held_out: Sequence[CorpusDialogue]
    """For findings alone."""
    hardware: Hardware
    seed: int
    epochs: int | None
    examples: int | None
    rated_sets: Callable[[CorpusDialogue], set[str]] = lambda _: set()
    """Names the rated data sets that share text with a dialogue."""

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
        examples: Sequence[Example],
        loss: Callable[[list[Example], Step], torch.Tensor],
        schedule: Schedule,
        **hooks: Unpack[Hooks],
    ) -> None:
        """Run a stage with this job's seed and `--epochs`."""
        schedule = replace(schedule, seed=self.seed, epochs=self.epochs or schedule.epochs)
        self.fit_stage(stage, model, examples, loss, schedule, **hooks)
        # The next stage's new layers start alike, whether this one ran or was resumed.
        torch.manual_seed(self.random(stage).getrandbits(32))
