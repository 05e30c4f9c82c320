"""Linear layers whose weights are laid out once in oneDNN's blocks.

oneDNN otherwise does that on every call, which is a quarter of the time of a decoding step, where
only a few dozen tokens pass through each layer.
"""

import torch

from sayso.models.cpu_kernels import _Linear, _onednn_linear

_TYPICAL_TOKENS = 32


class _PackedLinear(_Linear):
    packed: torch.Tensor

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return _onednn_linear(input.contiguous(), self.packed, self.bias)


def pack_weights(*modules: torch.nn.Module) -> None:
    """Pack the layers that `use_fast_linear_layers` gave to oneDNN, if torch still can."""
    for layer in (one for module in modules for one in module.modules()):
        if type(layer) is _Linear:
            try:
                packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.data, _TYPICAL_TOKENS)
            except (AttributeError, RuntimeError, TypeError):
                return
            vars(layer)["packed"] = packed
            layer.__class__ = _PackedLinear
