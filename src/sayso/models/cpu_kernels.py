"""Faster float32 linear layers on x86 processors, through oneDNN, which torch ships.

torch's default matrix library leaves AVX-512 unused on AMD processors, where oneDNN does the same
arithmetic about twice as fast. With AVX2 alone oneDNN is the slower one, except in decoding: there
only a few dozen tokens pass through each layer, and it can lay the weights out once for all calls.
"""

from collections.abc import Callable
from functools import cache

import torch

_TYPICAL_DECODED_TOKENS = 32


def _product(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
    linear = torch.ops.mkldnn._linear_pointwise
    result: torch.Tensor = linear(inputs.contiguous(), weight, bias, "none", [], "")
    return result


class _Linear(torch.nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if torch.is_grad_enabled():
            return super().forward(input)
        return _product(input, self.weight, self.bias)


class _PackedLinear(torch.nn.Linear):
    packed: torch.Tensor

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return _product(input, self.packed, self.bias)


def _switch(layer: torch.nn.Linear) -> None:
    layer.__class__ = _Linear


def _pack(layer: torch.nn.Linear) -> None:
    packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.data, _TYPICAL_DECODED_TOKENS)
    vars(layer)["packed"] = packed
    layer.__class__ = _PackedLinear


@cache
def _works(change: Callable[[torch.nn.Linear], None], capability: str) -> bool:
    """Try the operators, which torch does not promise to keep."""
    if not torch.backends.cpu.get_cpu_capability().startswith(capability):
        return False
    layer = torch.nn.Linear(4, 5, bias=False, device="meta")
    layer.weight = torch.nn.Parameter(torch.arange(20.0).reshape(5, 4), requires_grad=False)
    inputs = torch.arange(24.0).reshape(2, 3, 4)
    try:
        change(layer)
        with torch.no_grad():
            return torch.equal(layer(inputs), inputs @ layer.weight.T)
    except (AttributeError, RuntimeError, TypeError):
        return False


def use_fast_linear_layers(model: torch.nn.Module) -> None:
    for module in model.modules():
        if type(module) is torch.nn.Linear and _works(_switch, "AVX512"):
            _switch(module)


def pack_weights(*modules: torch.nn.Module) -> None:
    """For decoding, and for inference only."""
    layers = (one for module in modules for one in module.modules())
    for layer in (one for one in layers if isinstance(one, torch.nn.Linear)):
        if not isinstance(layer, _PackedLinear) and layer.weight.is_cpu and _works(_pack, "AVX"):
            _pack(layer)
