"""ADEM's two bilinear forms, on vectors reduced by principal components."""

import torch
from torch import Tensor, nn

from sayso.models.heads.layers import Components

_SIZE = 50


def context_vector(turns: Tensor) -> Tensor:
    """Average a context's turns, each weighing twice the one before it."""
    weights = 0.5 ** torch.arange(len(turns), device=turns.device).flip(0)
    return (weights / weights.sum()) @ turns


class AdemHead(nn.Module):
    shift: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.reduce = Components(width, _SIZE).requires_grad_(False)
        self.with_context = nn.Parameter(torch.eye(_SIZE))
        self.with_reference = nn.Parameter(torch.eye(_SIZE))
        self.register_buffer("shift", torch.zeros(()))
        self.register_buffer("scale", torch.ones(()))

    @torch.no_grad()
    def adapt(self, triples: Tensor, mean_rating: float) -> None:
        """Make the untrained scores span 4 points, around the mean rating."""
        self.reduce.adapt(triples.flatten(0, 1))
        raw = self(triples)
        self.scale.copy_(4 / (raw.max() - raw.min()).clamp_min(1))
        self.shift.copy_(mean_rating - self.scale * raw.mean())

    def forward(self, triples: Tensor) -> Tensor:
        """Score rows of a context, a reference and a reply."""
        context, reference, reply = self.reduce(triples).unbind(1)
        wanted = context @ self.with_context + reference @ self.with_reference
        scores: Tensor = self.shift + self.scale * (wanted * reply).sum(-1)
        return scores


def terms(head: nn.Module, triples: Tensor) -> Tensor:
    """An `AdemHead`'s score, and the products that its two matrices weigh.

    A linear function of these is ADEM again, with other matrices.
    """
    reduced = head.get_submodule("reduce")(triples)
    products = reduced[:, :2, :, None] * reduced[:, 2, None, None, :]
    return torch.cat([head(triples)[:, None], products.flatten(1)], 1)
