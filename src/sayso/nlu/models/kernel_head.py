"""The default intent classifier: kernel ridge regression on a frozen encoder's vectors."""

import math

import torch
from torch.nn.functional import normalize, one_hot

from sayso.nlu.models.intent_heads import ExampleHead

# The kernel's scale and the ridge, with whitening and without. These and the prior were chosen on
# rows of Banking77, CLINC150 and HWU64 outside their test sets.
_WHITENED, _PLAIN = (3.0, 0.3), (1.0, 0.1)
# The covariance is shrunk as if so many more examples had varied alike in every direction.
_PRIOR_ROWS = 3500
_SHARD_ROWS = 16_000
_LEFT_OUT_ROWS = 2000
_FOLDS = 5


class KernelHead(ExampleHead):
    """Regression onto one-hot intents. It has a closed form, so nothing is drawn.

    A vector's halves are standardised, perhaps whitened, and scaled alike. The kernel is
    exp(scale * (cosine - 1)).
    """

    weights: torch.Tensor
    sharpness: torch.Tensor
    whitening: torch.Tensor | None
    left_out: tuple[torch.Tensor, torch.Tensor]
    """After `remember`: some of its rows, and their logits from models fitted without each."""

    def __init__(self, rows: int, width: int, intents: int, *, whitened: bool) -> None:
        super().__init__(rows, width)
        self.register_buffer("weights", torch.zeros(rows, intents))
        self.register_buffer("sharpness", torch.ones(()))
        half = width // 2
        self.register_buffer("whitening", torch.zeros(2, half, half) if whitened else None)
        self._scale, self._ridge = _WHITENED if whitened else _PLAIN
        self._example_points: torch.Tensor | None = None

    def _halves(self, vectors: torch.Tensor) -> torch.Tensor:
        spread, mean = torch.std_mean(self.vectors, dim=0)
        return normalize(((vectors - mean) / (spread + 1e-4)).unflatten(1, (2, -1)), dim=2)

    def _kernel(self, rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
        return (rows @ columns.T).sub_(1).mul_(self._scale).exp_()

    def _solve(
        self, points: torch.Tensor, targets: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the kernel's Cholesky factor, and the regression's weights."""
        kernel = self._kernel(points, points)
        kernel.diagonal().add_(self._ridge)
        lower = torch.linalg.cholesky(kernel)
        del kernel
        return lower, torch.cholesky_solve(targets, lower)

    def remember(self, vectors: torch.Tensor, numbers: torch.Tensor) -> None:
        """Solve. Very many examples are dealt into shards, whose solutions are averaged."""
        super().remember(vectors, numbers)
        # Apple's GPUs lack some of these operations.
        halves, numbers, device = self._halves(vectors).cpu(), numbers.cpu(), vectors.device
        whitening = None if self.whitening is None else within_class_whitening(halves, numbers)
        points, targets = _points(halves, whitening), one_hot(numbers).float()
        order = torch.randperm(len(numbers), generator=torch.Generator().manual_seed(0))
        count = -(-len(numbers) // _SHARD_ROWS)
        by_intent = order[numbers[order].argsort(stable=True)]
        averaged = torch.zeros_like(targets)
        for shard in range(count):
            rows = order[torch.isin(order, by_intent[shard::count])]
            lower, weights = self._solve(points[rows], targets[rows])
            averaged[rows] = weights / count
        if whitening is None:
            scores = left_out_scores(lower, weights, targets[rows], _LEFT_OUT_ROWS)
        else:
            scores = self._left_out_by_fold(halves[rows], targets[rows])
            self.whitening = whitening.to(device)
        self.left_out = rows[-len(scores) :].to(device), scores.to(device)
        self.weights = averaged.to(device)
        self.sharpness = _sharpness(scores, targets[rows]).to(device)
        self._example_points = None

    def _left_out_by_fold(self, halves: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """Score the last rows, a fold at a time.

        Whitening draws its own examples towards their intent, so it must not have seen the fold.
        """
        rows, scores = torch.arange(len(halves)), []
        for fold in rows[-_LEFT_OUT_ROWS:].chunk(_FOLDS):
            rest = rows[~torch.isin(rows, fold)]
            whitening = within_class_whitening(halves[rest], targets[rest].argmax(1))
            ordered = torch.cat([rest, fold])
            lower, weights = self._solve(_points(halves[ordered], whitening), targets[ordered])
            scores.append(left_out_scores(lower, weights, targets[ordered], len(fold)))
        return torch.cat(scores)

    def logits(self, vectors: torch.Tensor) -> torch.Tensor:
        """The regression's own values: high for an intent that fits, and near 0 otherwise."""
        if self._example_points is None:
            self._example_points = _points(self._halves(self.vectors), self.whitening)
        points = _points(self._halves(vectors), self.whitening)
        return self._kernel(points, self._example_points) @ self.weights

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return (self.sharpness * self.logits(vectors)).softmax(1)


def within_class_whitening(halves: torch.Tensor, numbers: torch.Tensor) -> torch.Tensor:
    """Give each half a matrix that plays down the directions in which one intent's texts differ."""
    members = one_hot(numbers).float()
    means = torch.einsum("ni,nhd->ihd", members / members.sum(0).clamp(min=1), halves)
    residuals = halves - means[numbers]
    variances, axes = torch.linalg.eigh(torch.einsum("nhd,nhe->hde", residuals, residuals))
    relative = variances / variances.mean(1, keepdim=True).clamp(min=1e-8)
    whitening: torch.Tensor = axes * (relative + _PRIOR_ROWS / len(numbers)).rsqrt()[:, None]
    return whitening


def _points(halves: torch.Tensor, whitening: torch.Tensor | None) -> torch.Tensor:
    """Join the halves into unit vectors."""
    if whitening is not None:
        halves = normalize(torch.einsum("nhd,hde->nhe", halves, whitening), dim=2)
    return halves.flatten(1) / math.sqrt(2)


def left_out_scores(
    lower: torch.Tensor, weights: torch.Tensor, targets: torch.Tensor, count: int
) -> torch.Tensor:
    """Score each of the last `count` rows as a model fitted without it would.

    That takes the diagonal of the kernel's inverse, whose last block needs only the factor's.
    """
    last = slice(-count, None)
    diagonal = torch.cholesky_inverse(lower[last, last]).diagonal()
    return targets[last] - weights[last] / diagonal[:, None]


def _sharpness(scores: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Choose the softmax's scale by likelihood. Platt's smoothing keeps it finite."""
    doubt = 1 / (len(scores) + 2)
    wanted = targets[-len(scores) :] * (1 - doubt) + doubt / targets.shape[1]
    scales = torch.logspace(0, 2, 80)
    fits = torch.stack([(wanted * (scale * scores).log_softmax(1)).sum() for scale in scales])
    return scales[fits.argmax()].clone()
