"""Whether a text is about any known intent, judged without an example of one that is not."""

import torch
from torch.nn.functional import binary_cross_entropy, normalize

# The share of in-scope texts under each signal's threshold, by the number of signals. The two
# overlap, and together reject about 5% too. These and the slope were chosen on validation splits.
_REJECTED_SHARES = {1: (0.05,), 2: (0.025, 0.04)}
# Confidence is halved one standard deviation below a threshold.
_DISCOUNT_SLOPE = 2.0
_LEAST_SPREAD = 1e-3


class ScopeCheck(torch.nn.Module):
    """A text is out of scope if any signal of its familiarity is under that signal's threshold.

    The thresholds and the confidences are fitted on held-out examples.
    """

    sums: torch.Tensor
    threshold: torch.Tensor
    spread: torch.Tensor
    sharpness: torch.Tensor
    ceiling: torch.Tensor

    def __init__(self, intents: int, width: int, signals: int) -> None:
        super().__init__()
        self.register_buffer("sums", torch.zeros(intents, width))
        self.register_buffer("threshold", torch.ones(signals))
        self.register_buffer("spread", torch.ones(signals))
        self.register_buffer("sharpness", torch.ones(()))
        self.register_buffer("ceiling", torch.ones(()))

    def _units(self, vectors: torch.Tensor) -> torch.Tensor:
        """Keep the last layer's vector, which comes first."""
        return normalize(vectors[:, : self.sums.shape[1]])

    def remember(self, vectors: torch.Tensor, numbers: torch.Tensor) -> None:
        empty = vectors.new_zeros(int(numbers.max()) + 1, self.sums.shape[1])
        self.sums = empty.index_add(0, numbers, self._units(vectors))

    def similarity(self, vectors: torch.Tensor, own: torch.Tensor | None = None) -> torch.Tensor:
        """Give the cosine with the nearest intent's mean vector.

        `own` gives the intents of remembered examples, to leave each out of its own mean.
        """
        units = self._units(vectors)
        cosines = units @ normalize(self.sums).T
        if own is not None:
            without = (units * normalize(self.sums[own] - units)).sum(1, keepdim=True)
            cosines = cosines.scatter(1, own[:, None], without)
        return cosines.amax(1)

    def fit(self, scores: torch.Tensor, familiarity: torch.Tensor, numbers: torch.Tensor) -> None:
        """Take held-out examples: the head's score for each intent, signals, and intents."""
        count = len(numbers)
        # A new text falls below the k-th lowest of n with probability k / (n + 1).
        shares = _REJECTED_SHARES[familiarity.shape[1]]
        ranks = numbers.new_tensor([[max(1, int(share * (count + 1))) - 1 for share in shares]])
        self.threshold = familiarity.sort(dim=0).values.gather(0, ranks)[0]
        self.spread = familiarity.std(0).clamp(min=_LEAST_SPREAD)
        # Platt's smoothing keeps the scale finite when every example is right.
        right = ((scores.argmax(1) == numbers) * count + 1) / (count + 2)
        scales = torch.logspace(-1, 2, 120).to(scores.device)
        losses = [
            binary_cross_entropy(self._confidence(scale * scores, familiarity), right)
            for scale in scales
        ]
        self.sharpness = scales[torch.stack(losses).argmin()].clone()
        # Laplace's rule: so many examples, even if all were right, vouch for no more than this.
        self.ceiling = scales.new_tensor((count + 1) / (count + 2))

    def _confidence(self, logits: torch.Tensor, familiarity: torch.Tensor) -> torch.Tensor:
        margin = ((familiarity - self.threshold) / self.spread).amin(1)
        return logits.softmax(1).amax(1) * (_DISCOUNT_SLOPE * (margin + 1)).sigmoid()

    def forward(
        self, scores: torch.Tensor, familiarity: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the probability that the best intent is right, and which are out of scope."""
        confidence = self.ceiling * self._confidence(self.sharpness * scores, familiarity)
        return confidence, (familiarity < self.threshold).any(1)
