"""How a model is run for inference: on which device, how precisely, by which library."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Runtime:
    device: str = "cpu"
    precision: str = "float32"
    backend: str = "torch"

    @property
    def signature(self) -> dict[str, str]:
        """The device is left out, since it moves no score by more than rounding."""
        return {"precision": self.precision, "backend": self.backend}

    def prepare(self, model: Any) -> None:
        """For inference only: products of the weights are kept, and would go stale in training."""
        from sayso.models.deberta import use_banded_attention

        use_banded_attention(model)
