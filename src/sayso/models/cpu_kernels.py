"""Faster float32 linear layers on processors with AVX-512.

torch's default matrix library leaves AVX-512 unused on AMD processors. oneDNN, which torch also
ships, does the same arithmetic about twice as fast there. With AVX2 alone it is the slower one.
"""

from functools import cache

import torch


def _onednn_linear(
    inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None
) -> torch.Tensor:
    result: torch.Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return result


@cache
def _is_usable() -> bool:
    """Try the operator, which torch does not promise to keep."""
    if torch.backends.cpu.get_cpu_capability() != "AVX512":
        return False
    inputs, weight = torch.arange(24.0).reshape(2, 3, 4), torch.arange(20.0).reshape(5, 4)
    try:
        return torch.equal(_onednn_linear(inputs, weight, None), inputs @ weight.T)
    except (AttributeError, RuntimeError, TypeError):
        return False


class _Linear(torch.nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if torch.is_grad_enabled():
            return super().forward(input)
        return _onednn_linear(input.contiguous(), self.weight, self.bias)


def use_fast_linear_layers(model: torch.nn.Module) -> None:
    if _is_usable():
        for module in model.modules():
            if type(module) is torch.nn.Linear:
                module.__class__ = _Linear
