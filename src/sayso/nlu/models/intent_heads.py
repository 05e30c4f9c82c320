"""From a fine-tuned encoder's vector to the probability of each intent."""

import random
from collections.abc import Sequence

import torch
from torch.nn.functional import normalize

_COSINE_SCALE = 16.0
_LEAST_SHARE = 1e-30


class CosineHead(torch.nn.Module):
    """A linear classifier on unit vectors, which starts at each intent's mean."""

    def __init__(self, intents: int, width: int) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(intents, width))

    def start_at(self, vectors: torch.Tensor, numbers: torch.Tensor) -> None:
        sums = torch.zeros_like(self.weight).index_add(0, numbers, normalize(vectors))
        self.weight.data = normalize(sums)

    def logits(self, vectors: torch.Tensor) -> torch.Tensor:
        return _COSINE_SCALE * normalize(vectors) @ normalize(self.weight).T

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return self.logits(vectors).softmax(1)


def shares(queries: torch.Tensor, examples: torch.Tensor, numbers: torch.Tensor) -> torch.Tensor:
    """Mehri and Eric's rule: a softmax over the examples' dot products, summed by intent."""
    attention = (queries @ examples.T).softmax(1)
    return attention.new_zeros(len(queries), int(numbers.max()) + 1).index_add(
        1, numbers, attention
    )


def draw_examples(
    batch: Sequence[int],
    numbers: Sequence[int],
    rows_of: Sequence[Sequence[int]],
    draw: random.Random,
) -> list[int]:
    """Draw an example of each intent in the batch, then any, up to twice the batch's size.

    None is in the batch itself, unless its intent has no other.
    """
    inside, chosen = set(batch), []
    for number in dict.fromkeys(numbers[row] for row in batch):
        others = [row for row in rows_of[number] if row not in inside]
        chosen.append(draw.choice(others or rows_of[number]))
    taken = inside.union(chosen)
    spare = draw.sample(range(len(numbers)), min(len(numbers), 3 * len(batch)))
    return [*chosen, *(row for row in spare if row not in taken)][: 2 * len(batch)]


class ExampleHead(torch.nn.Module):
    """No weights: just the training examples' vectors, so more can be added at any time."""

    vectors: torch.Tensor
    numbers: torch.Tensor

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(rows, width))
        self.register_buffer("numbers", torch.zeros(rows, dtype=torch.long))

    def remember(self, vectors: torch.Tensor, numbers: torch.Tensor) -> None:
        self.vectors, self.numbers = vectors, numbers

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return shares(vectors, self.vectors, self.numbers)

    def logits(self, vectors: torch.Tensor) -> torch.Tensor:
        return self.forward(vectors).clamp(min=_LEAST_SHARE).log()
