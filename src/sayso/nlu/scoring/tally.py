"""A statistic as counts that add up, so that its value, interval and test share one path."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sayso.stats.arrays import Floats, ratio
from sayso.stats.resampling import (
    CONFIDENCE,
    Clusters,
    Estimate,
    OfWeights,
    Resampling,
    estimate,
)


@dataclass(frozen=True)
class Tally:
    counts: Any
    """A sparse matrix with a row for each independent unit: an utterance, or a dialogue."""
    statistic: OfWeights
    """From the columns' sums, a row each and a resample a column, to the figure."""

    @classmethod
    def of(cls, marks: Sequence[Iterable[int]], columns: int, statistic: OfWeights) -> "Tally":
        """Add one in each column that a unit's `marks` list, as often as they list it."""
        from scipy import sparse

        cells = [(row, column) for row, listed in enumerate(marks) for column in listed]
        places = np.array(cells, dtype=int).reshape(-1, 2).T
        shape = (len(marks), columns)
        return cls(sparse.csr_array((np.ones(len(cells)), tuple(places)), shape), statistic)

    @classmethod
    def mean_of(cls, runs: Sequence["Tally"]) -> "Tally":
        """Average one statistic over runs on the same units."""
        from scipy import sparse

        def statistic(sums: Floats) -> Floats:
            parts = zip(runs, np.split(sums, len(runs)), strict=True)
            return np.asarray(np.mean([run.statistic(part) for run, part in parts], axis=0))

        return cls(sparse.hstack([run.counts for run in runs], format="csr"), statistic)

    @property
    def sums(self) -> Floats:
        return np.asarray(self.counts.sum(axis=0))

    @property
    def value(self) -> float:
        return float(self.statistic(self.sums[:, None])[0])

    def _clusters(self, resampling: Resampling) -> Clusters:
        return Clusters(np.arange(self.counts.shape[0]), resampling)

    def estimate(self, resampling: Resampling) -> Estimate:
        if math.isnan(self.value):
            return Estimate(math.nan)
        clusters = self._clusters(resampling)
        replicates = clusters.bootstrap(
            lambda drawn: self.statistic(self.counts.T @ drawn[clusters.of_row]),
            height=max(self.counts.shape),
        )
        return estimate(self.value, replicates, clusters.count)

    def change_from(self, old: "Tally", resampling: Resampling) -> Estimate:
        """Estimate this minus `old`, on the same units."""
        both = Tally.mean_of([old, self]).counts

        def difference(sums: Floats) -> Floats:
            before, after = np.split(sums, 2)
            return self.statistic(after) - old.statistic(before)

        return Tally(both, difference).estimate(resampling)

    def swap_p(self, old: "Tally", resampling: Resampling) -> float:
        """Test, two-sided, by swapping the two sides' predictions on units where they differ."""
        gaps = self.counts - old.counts
        gaps = gaps[np.flatnonzero(abs(gaps).sum(axis=1))]
        if not gaps.shape[0]:
            return 1.0
        clusters = Clusters(np.arange(gaps.shape[0]), resampling)
        before, after = old.sums[:, None], self.sums[:, None]

        def difference(swaps: Floats) -> Floats:
            moved = gaps.T @ swaps[clusters.of_row]
            return self.statistic(after - moved) - old.statistic(before + moved)

        return clusters.swap_test(difference, height=max(gaps.shape))


def share(outcomes: Sequence[Iterable[bool]]) -> Tally:
    """Tally the share of true outcomes, of which a unit has any number."""
    marks = [[int(outcome) for outcome in unit] for unit in outcomes]
    return Tally.of(marks, 2, lambda sums: ratio(sums[1], sums[0] + sums[1]))


def proportion(hits: float, trials: float) -> Estimate:
    """Give Wilson's interval, which a bootstrap's is not: wide even when every trial is a hit."""
    from scipy.special import ndtri

    if not trials:
        return Estimate(math.nan)
    z, value = float(ndtri((1 + CONFIDENCE) / 2)), hits / trials
    reach = z * math.sqrt(hits * (1 - value) + z**2 / 4)
    low, high = ((hits + z**2 / 2 + side) / (trials + z**2) for side in (-reach, reach))
    return Estimate(value, min(max(low, 0.0), value), max(min(high, 1.0), value))


def figures(found: Estimate) -> dict[str, float]:
    return {"value": found.value, "low": found.low, "high": found.high}
