"""What the metrics that run a model have in common."""

from collections.abc import Mapping
from functools import cached_property

from sayso.metrics.base import Metric
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles, locate


class NeuralMetric(Metric):
    """Subclasses import torch only when they first score, so a cached run loads nothing."""

    model: str
    hardware = Hardware()

    @cached_property
    def files(self) -> ModelFiles:
        return locate(self.model)

    def signature_details(self) -> Mapping[str, object]:
        return {"model": self.files.identity, "precision": "float32"}
