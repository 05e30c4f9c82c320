"""DeBERTa's relative attention without the wasted work.

transformers projects all 512 relative positions anew for every batch, and scores each token against
all of them. The projections never change, and a short input reaches only a band of positions.
A model can be trained this way too, as long as its query and key projections stay frozen.
"""

import math
from typing import Any

import torch

_ATTENTION_CLASS = "DisentangledSelfAttention"
POSITION_PROJECTIONS = ("query_proj", "key_proj")


class _BandedBias:
    def __init__(self, attention: Any, positions: torch.Tensor) -> None:
        self._span, self._heads = attention.pos_ebd_size, attention.num_attention_heads
        positions = positions[: 2 * self._span]
        self._keys, self._queries = (
            project(positions).view(len(positions), self._heads, -1).permute(1, 2, 0).contiguous()
            for project in (attention.key_proj, attention.query_proj)
        )

    def __call__(
        self, queries: torch.Tensor, keys: torch.Tensor, distances: torch.Tensor, _: Any, terms: int
    ) -> torch.Tensor:
        length, width = queries.shape[-2:]
        index = (distances.reshape(length, length) + self._span).clamp(0, 2 * self._span - 1)
        first, last = int(index.min()), int(index.max())

        def scores(tokens: torch.Tensor, table: torch.Tensor, places: torch.Tensor) -> torch.Tensor:
            band = tokens.view(-1, self._heads, length, width) @ table[..., first : last + 1]
            return band.gather(-1, (places - first).expand(len(band), self._heads, -1, -1))

        bias = scores(queries, self._keys, index) + scores(keys, self._queries, index.T).mT
        return bias.flatten(0, 1) / math.sqrt(width * terms)


def use_banded_attention(model: Any) -> None:
    """Patch a DeBERTa-v3 model, unless that changes its output, as a new transformers might."""
    layers = [module for module in model.modules() if type(module).__name__ == _ATTENTION_CLASS]
    config = model.config
    if config.model_type != "deberta-v2" or not getattr(config, "share_att_key", False):
        return
    # One row, which fits in memory whenever any input does.
    probe = torch.arange(3, 15, device=model.device).view(1, 12)
    with torch.no_grad():
        expected = model(probe)[0]
        try:
            positions = model.base_model.encoder.get_rel_embedding()
            for layer in layers:
                vars(layer)["disentangled_attention_bias"] = _BandedBias(layer, positions)
            same = torch.allclose(model(probe)[0], expected, atol=1e-4)
        except (AttributeError, RuntimeError, TypeError):
            same = False
    if not same:
        for layer in layers:
            vars(layer).pop("disentangled_attention_bias", None)
