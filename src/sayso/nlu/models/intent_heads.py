"""Three ways from an utterance's vector to the probability of each intent."""

import random
from collections.abc import Sequence

import torch
from torch.nn.functional import normalize, one_hot

_RIDGE = 0.1
_SHARD_ROWS = 16_000
_LEFT_OUT_ROWS = 2000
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


class KernelHead(ExampleHead):
    """Kernel ridge regression onto one-hot intents. It has a closed form, so nothing is drawn.

    A vector's halves are standardised and scaled alike, and the kernel is exp(cosine - 1).
    """

    weights: torch.Tensor
    sharpness: torch.Tensor
    left_out: tuple[torch.Tensor, torch.Tensor]
    """After `remember`: some of its rows, and their logits from models fitted without each."""

    def __init__(self, rows: int, width: int, intents: int) -> None:
        super().__init__(rows, width)
        self.register_buffer("weights", torch.zeros(rows, intents))
        self.register_buffer("sharpness", torch.ones(()))

    def _standardised(self, *groups: torch.Tensor) -> list[torch.Tensor]:
        spread, mean = torch.std_mean(self.vectors, dim=0)
        halves = (((group - mean) / (spread + 1e-4)).unflatten(1, (2, -1)) for group in groups)
        return [normalize(half, dim=2).flatten(1) / 2**0.5 for half in halves]

    def remember(self, vectors: torch.Tensor, numbers: torch.Tensor) -> None:
        """Solve. Very many examples are dealt into shards, whose solutions are averaged."""
        super().remember(vectors, numbers)
        # Apple's GPUs lack some of these operations.
        [points], numbers = self._standardised(vectors), numbers.cpu()
        points, targets = points.cpu(), one_hot(numbers).float()
        order = torch.randperm(len(numbers), generator=torch.Generator().manual_seed(0))
        count = -(-len(numbers) // _SHARD_ROWS)
        by_intent = order[numbers[order].argsort(stable=True)]
        averaged = torch.zeros_like(targets)
        for shard in range(count):
            rows = order[torch.isin(order, by_intent[shard::count])]
            kernel = _kernel(points[rows], points[rows])
            kernel.diagonal().add_(_RIDGE)
            lower = torch.linalg.cholesky(kernel)
            del kernel
            weights = torch.cholesky_solve(targets[rows], lower)
            averaged[rows] = weights / count
        scores = left_out_scores(lower, weights, targets[rows])
        self.left_out = rows[-len(scores) :].to(vectors.device), scores.to(vectors.device)
        sharpness = _sharpness(scores, targets[rows])
        self.weights, self.sharpness = averaged.to(vectors.device), sharpness.to(vectors.device)

    def logits(self, vectors: torch.Tensor) -> torch.Tensor:
        """The regression's own values: near 1 for an intent that fits, and near 0 otherwise."""
        return _kernel(*self._standardised(vectors, self.vectors)) @ self.weights

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return (self.sharpness * self.logits(vectors)).softmax(1)


def _kernel(rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
    return (rows @ columns.T).sub_(1).exp_()


def left_out_scores(
    lower: torch.Tensor, weights: torch.Tensor, targets: torch.Tensor
) -> torch.Tensor:
    """Score each of the last rows as a model fitted without it would.

    That takes the diagonal of the kernel's inverse, whose last block needs only the factor's.
    """
    last = slice(-_LEFT_OUT_ROWS, None)
    diagonal = torch.cholesky_inverse(lower[last, last]).diagonal()
    return targets[last] - weights[last] / diagonal[:, None]


def _sharpness(scores: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Choose the softmax's scale by likelihood. Platt's smoothing keeps it finite."""
    doubt = 1 / (len(scores) + 2)
    wanted = targets[-len(scores) :] * (1 - doubt) + doubt / targets.shape[1]
    scales = torch.logspace(0, 2, 80)
    fits = torch.stack([(wanted * (scale * scores).log_softmax(1)).sum() for scale in scales])
    return scales[fits.argmax()].clone()
