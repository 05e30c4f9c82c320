"""The pieces that the heads on frozen vectors share."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

_GATE_BIAS = 2.0


def perceptron(
    sizes: Sequence[int], activation: Callable[[], nn.Module], dropout: float
) -> nn.Sequential:
    """From the first size to the last, with nothing after the last layer."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), activation(), nn.Dropout(dropout)]
    return nn.Sequential(*layers[:-2])


def padded(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Stack sequences of different lengths, and return them with their lengths, on the CPU."""
    return pad_sequence(list(rows), batch_first=True), torch.tensor([len(row) for row in rows])


class Sphere(nn.Module):
    """Centres vectors and gives them one length, so that a head suits any encoder's scale."""

    centre: Tensor

    def __init__(self, width: int, radius: float) -> None:
        super().__init__()
        self.radius = radius
        self.register_buffer("centre", torch.zeros(width))

    def adapt(self, vectors: Tensor) -> None:
        self.centre.copy_(vectors.mean(0))

    def forward(self, vectors: Tensor) -> Tensor:
        return self.radius * nn.functional.normalize(vectors - self.centre, dim=-1)


class Components(nn.Module):
    """Projects vectors onto the directions in which a corpus varies most, to a variance near 1."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.sphere = Sphere(width, width**0.5)
        self.projection = nn.Linear(width, size, bias=False)

    @torch.no_grad()
    def adapt(self, vectors: Tensor) -> None:
        """An encoder narrower than the projection leaves the remaining rows as they started."""
        self.sphere.adapt(vectors)
        points = self.sphere(vectors).cpu().double()
        weight = self.projection.weight
        directions = torch.linalg.eigh(points.T @ points).eigenvectors.T.flip(0)[: len(weight)]
        # An eigenvector's sign is arbitrary, and would differ between libraries.
        directions *= directions.gather(1, directions.abs().argmax(1, keepdim=True)).sign()
        spread = (points @ directions.T).square().mean().sqrt().clamp_min(1e-6)
        weight[: len(directions)] = (directions / spread).to(weight)

    def forward(self, vectors: Tensor) -> Tensor:
        projected: Tensor = self.projection(self.sphere(vectors))
        return projected


@torch.no_grad()
def start_transparent(lstm: nn.LSTM) -> None:
    """Make each state start as a squashed copy of its input, with little memory.

    From random weights, an LSTM needs a far larger corpus just to learn that like texts are alike.
    The two directions of a bidirectional one each copy half of the input.
    """
    size = lstm.hidden_size
    for name, parameter in lstm.named_parameters():
        parameter.mul_(0.1)
        entry, keep, cell, output = parameter.chunk(4)
        if name.startswith("weight_ih"):
            start = size if name.endswith("reverse") else 0
            cell[:, start : start + size] += torch.eye(size).to(cell)
        elif name.startswith("bias_ih"):
            entry += _GATE_BIAS
            keep -= _GATE_BIAS
            output += _GATE_BIAS
