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
        """Use faster layers, which read the current weights and step aside for gradients."""
        from sayso.models.cpu_kernels import use_fast_linear_layers

        if self.device == "cpu":
            use_fast_linear_layers(model)

    def freeze(self, model: Any) -> None:
        """Keep products of the weights, which would go stale in a model that trains."""
        from sayso.models.deberta import use_banded_attention

        use_banded_attention(model)
