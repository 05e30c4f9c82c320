"""A statistic as counts that add up, so that its value, interval and test share one path."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sayso.stats.arrays import Codes, Floats, dense_codes, ratio
from sayso.stats.bounds import proportion, stretched, unseen_share
from sayso.stats.resampling import Clusters, Estimate, OfWeights, Resampling, estimate

# With fewer errors or changes than this, a bootstrap alone gives too narrow an interval.
_FEW = 20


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

    def by_item(self, items: Codes) -> "Tally":
        """Add up the units that belong to one item."""
        from scipy import sparse

        codes, _ = dense_codes(items)
        members = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
        return replace(self, counts=members @ self.counts)

    @property
    def sums(self) -> Floats:
        return np.asarray(self.counts.sum(axis=0))

    @property
    def value(self) -> float:
        return float(self.statistic(self.sums[:, None])[0])

    def _clusters(self, resampling: Resampling) -> Clusters:
        return Clusters(np.arange(self.counts.shape[0]), resampling)

    @property
    def _telling_units(self) -> int:
        """Count the units with anything to count: an utterance may have no span."""
        return max(1, int(np.count_nonzero(self.counts.sum(axis=1))))

    def estimate(self, resampling: Resampling) -> Estimate:
        """Estimate a figure that runs from 0 to 1."""
        found, units = self._bootstrap(resampling), self._telling_units
        if units * min(found.value, 1 - found.value) < _FEW:
            return stretched(found, *proportion(found.value, units)[1:3])
        return found

    def _bootstrap(self, resampling: Resampling) -> Estimate:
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

        paired = Tally(both, difference)
        found = paired._bootstrap(resampling)
        if np.count_nonzero(abs(self.counts - old.counts).sum(axis=1)) >= _FEW:
            return found
        unseen = unseen_share(paired._telling_units)
        below, above = (math.hypot(end - found.value, unseen) for end in found[1:3])
        return stretched(found, found.value - below, found.value + above)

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


def figures(found: Estimate) -> dict[str, float]:
    return {"value": found.value, "low": found.low, "high": found.high}
