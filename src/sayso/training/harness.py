"""What every training run has, for a metric or for NLU: stages that resume, and their record."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import torch

from sayso.training.trainer import Example, Hooks, Schedule, Step, fit


@dataclass(frozen=True, kw_only=True)
class Harness:
    work_folder: Path
    """For what lets a killed run go on. It is deleted when the model is saved."""
    identity: str
    """A hash of the data, the starting model and the options."""
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What each stage did, for the card."""
    started: float = field(default_factory=time.monotonic)

    def fit_stage(
        self,
        stage: str,
        model: torch.nn.Module,
        examples: Sequence[Example],
        loss: Callable[[list[Example], Step], torch.Tensor],
        schedule: Schedule,
        **hooks: Unpack[Hooks],
    ) -> None:
        """Run the trainer, unless an earlier run has finished this stage."""
        snapshot, identity = self.work_folder / f"{stage}.safetensors", self.identity
        outcome = fit(model, examples, loss, schedule, stage, snapshot, identity, **hooks)
        self.stages[stage] = {
            "examples": len(examples),
            "parameters": sum(
                parameter.numel() for parameter in model.parameters() if parameter.requires_grad
            ),
            "epochs": outcome.epochs,
            "figures": outcome.figures,
            "batch_size": schedule.batch_size,
            "learning_rate": schedule.learning_rate,
            "seconds": round(outcome.seconds, 1),
        }

    def timings(self) -> dict[str, Any]:
        """For the card. A resumed run's stages have counted the earlier runs' time."""
        staged = sum(stage["seconds"] for stage in self.stages.values())
        seconds = max(staged, time.monotonic() - self.started)
        return {"stages": self.stages, "seconds": round(seconds, 1)}
