"""RUBER's unreferenced scorer, and the form that BERT-RUBER and PONE give it."""

from functools import reduce

import torch
from torch import Tensor, nn

from sayso.models.heads.layers import Sphere, perceptron


class Bilinear(nn.Module):
    """Gives [q; qMr; r] to a perceptron. M starts as the identity, to keep what q and r know."""

    def __init__(self, width: int, layers: nn.Sequential) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.eye(width))
        self.layers = layers

    @torch.no_grad()
    def favour_match(self, weight: float) -> None:
        """Start with a closer match raising the score. As one input of hundreds it is drowned."""
        first, *later = (layer.weight for layer in self.layers if isinstance(layer, nn.Linear))
        effects = reduce(torch.matmul, reversed(later))[0]
        first[:, len(self.matrix)] = weight * effects.sign()

    def forward(self, queries: Tensor, replies: Tensor) -> Tensor:
        match = ((queries @ self.matrix) * replies).sum(-1, keepdim=True)
        logits: Tensor = self.layers(torch.cat([queries, match, replies], -1))
        return logits.squeeze(-1)


class BertRuberHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.sphere = Sphere(width, radius=7.0)
        layers = perceptron([2 * width + 1, 256, 512, 128, 1], nn.ReLU, dropout=0.5)
        self.bilinear = Bilinear(width, layers)
        self.bilinear.favour_match(0.05)

    def forward(self, queries: Tensor, replies: Tensor) -> Tensor:
        logits: Tensor = self.bilinear(self.sphere(queries), self.sphere(replies))
        return logits
