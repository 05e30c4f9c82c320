"""Linear layers whose weights are laid out once in oneDNN's blocks, on x86 processors.

Matrix libraries otherwise do that on every call, which is up to a quarter of a decoding
step, where only a few dozen tokens pass through each layer.
"""

from functools import cache

import torch

_TYPICAL_TOKENS = 32


class _PackedLinear(torch.nn.Linear):
    packed: torch.Tensor

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        product = torch.ops.mkldnn._linear_pointwise
        result: torch.Tensor = product(input.contiguous(), self.packed, self.bias, "none", [], "")
        return result


def _pack(layer: torch.nn.Linear) -> None:
    packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.data, _TYPICAL_TOKENS)
    vars(layer)["packed"] = packed
    layer.__class__ = _PackedLinear


@cache
def _is_usable() -> bool:
    """Try the operators, which torch does not promise to keep."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    layer = torch.nn.Linear(4, 5, bias=False, device="meta")
    layer.weight = torch.nn.Parameter(torch.arange(20.0).reshape(5, 4), requires_grad=False)
    inputs = torch.arange(24.0).reshape(2, 3, 4)
    try:
        _pack(layer)
        return torch.equal(layer(inputs), inputs @ layer.weight.T)
    except (AttributeError, RuntimeError, TypeError):
        return False


def pack_weights(*modules: torch.nn.Module) -> None:
    """For inference only."""
    layers = (one for module in modules for one in module.modules())
    for layer in (one for one in layers if isinstance(one, torch.nn.Linear)):
        if not isinstance(layer, _PackedLinear) and layer.weight.is_cpu and _is_usable():
            _pack(layer)
