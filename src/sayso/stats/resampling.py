"""Seeded bootstrap intervals and permutation tests over clusters of rows.

A resample is a column of weights, one per cluster, so that many resamples are one matrix product.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from sayso.stats.arrays import (
    ROUNDING_NOISE,
    Codes,
    Flags,
    Floats,
    GroupSums,
    dense_codes,
    effective_items,
    unit_scale,
)

CONFIDENCE = 0.95
SIGNIFICANCE = 0.05
# More clusters than this are merged at random, which changes an interval's width by about 1%.
_MOST_CLUSTERS = 4096
_CELLS_PER_CHUNK = 1 << 20
_MOST_CLUSTERS_ENUMERATED = 13
_SMALLEST_P = 1e-12

OfWeights = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Resampling:
    seed: int = 0
    resamples: int = 1000

    def generator(self, stream: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])


class Estimate(NamedTuple):
    """NaN stands for what is undefined."""

    value: float
    low: float = math.nan
    high: float = math.nan
    error: float = math.nan
    """The standard error."""


_Draw = Callable[[np.random.Generator, int, int], Floats]


def _counts(generator: np.random.Generator, units: int, width: int) -> Floats:
    drawn = generator.integers(units, size=(width, units))
    cells = (drawn * width + np.arange(width)[:, None]).ravel()
    return np.bincount(cells, minlength=units * width).reshape(units, width).astype(float)


def _swaps(generator: np.random.Generator, units: int, width: int) -> Floats:
    return generator.integers(2, size=(units, width)).astype(float)


@lru_cache(maxsize=6)
def _shared_draws(draw: _Draw, resampling: Resampling, stream: int, units: int) -> Floats:
    """Every pair of metrics or systems gets the same draws, which cost more than their use."""
    draws = draw(resampling.generator(stream), units, resampling.resamples)
    draws.flags.writeable = False
    return draws


class Clusters:
    """The independent units among some rows."""

    def __init__(self, labels: Codes, resampling: Resampling) -> None:
        self.resampling = resampling
        self.of_row, self.count = dense_codes(labels)
        self._unmerged = self.of_row
        self.items, self.effective_items = self.count, effective_items(np.bincount(self.of_row))
        """Their number, and what they are worth given their sizes, before any are merged."""
        if self.count > _MOST_CLUSTERS:
            merged = resampling.generator(1).permutation(self.count) % _MOST_CLUSTERS
            self.of_row, self.count = merged[self.of_row], _MOST_CLUSTERS

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.of_row).astype(float)

    def worth(self, rows: Flags) -> float:
        """Give the effective number of items among some of the rows."""
        return effective_items(np.bincount(self._unmerged[rows]))

    def sums(self, values: Floats) -> Floats:
        if values.ndim == 1:
            return np.bincount(self.of_row, values, self.count).astype(float, copy=False)
        return GroupSums(self.of_row, self.count)(values)

    def _chunks(self, total: int, height: int) -> Iterator[slice]:
        step = max(4, _CELLS_PER_CHUNK // max(height, self.count))
        return (slice(start, min(start + step, total)) for start in range(0, total, step))

    def _draws(self, draw: _Draw, stream: int, height: int) -> Iterator[Floats]:
        widths = [
            chunk.stop - chunk.start for chunk in self._chunks(self.resampling.resamples, height)
        ]
        if len(widths) == 1:
            return iter([_shared_draws(draw, self.resampling, stream, self.count)])
        generator = self.resampling.generator(stream)
        return (draw(generator, self.count, width) for width in widths)

    def bootstrap(self, statistic: OfWeights, *, height: int = 0) -> Floats:
        """Call `statistic` with how often each cluster is drawn: a row each, a resample a column.

        `height` is the length of the arrays that it builds per resample, for bounding memory.
        """
        results = [statistic(counts) for counts in self._draws(_counts, 0, height)]
        return np.concatenate(results, axis=-1)

    def bootstrap_rows(self, statistic: OfWeights) -> tuple[Floats, Floats]:
        """Return a statistic of row weights on the data as they are, and on each resample."""
        rows = len(self.of_row)
        replicates = self.bootstrap(lambda counts: statistic(counts[self.of_row]), height=rows)
        return statistic(np.ones((rows, 1)))[..., 0], replicates

    def estimate_from_sums(self, values: Floats, statistic: OfWeights) -> Estimate:
        """Estimate a function of column sums, which it gets as a row each, a resample a column."""
        return self.estimate_from_totals(self.sums(values), statistic)

    def estimate_from_totals(self, totals: Floats, statistic: OfWeights) -> Estimate:
        """The same, for values that are summed by cluster already."""
        replicates = self.bootstrap(lambda counts: statistic(totals.T @ counts))
        return estimate(statistic(totals.sum(axis=0)[:, None])[0], replicates, self.count)

    def mean(self, values: Floats) -> Estimate:
        columns = np.column_stack([values, np.ones(len(values))])
        return self.estimate_from_sums(columns, lambda sums: sums[0] / sums[1])

    def _all_swaps(self, height: int) -> Iterator[Floats]:
        """Try half the patterns. Each of the others is the mirror of one, with the sign turned."""
        for chunk in self._chunks(2 ** (self.count - 1), height):
            bits = np.arange(chunk.start, chunk.stop) >> np.arange(self.count)[:, None] & 1
            yield bits.astype(float)

    def swap_test(self, difference: OfWeights, *, height: int = 0) -> float:
        """Test, two-sided, whether two sides are exchangeable within each cluster.

        `difference` gets 1 where a cluster's sides are swapped and 0 where not. It returns values
        on a scale of about 1. With few clusters every pattern is tried, so p is exact.
        """
        observed = abs(difference(np.zeros((self.count, 1)))[0])
        if math.isnan(observed):
            return math.nan
        exact = self.count <= _MOST_CLUSTERS_ENUMERATED
        patterns = self._all_swaps(height) if exact else self._draws(_swaps, 2, height)
        null = np.abs(np.concatenate([difference(swaps) for swaps in patterns]))
        null = null[~np.isnan(null)]
        as_large = int((null >= observed * (1 - 1e-9) - ROUNDING_NOISE).sum())
        if exact:
            return as_large / len(null)
        p = (as_large + 1) / (len(null) + 1)
        if as_large == 0 and null.any():
            # Beyond the draws, a normal tail. Else no gap could survive Holm's correction.
            z = observed / math.sqrt(np.mean(null**2))
            p = min(p, max(math.erfc(z / math.sqrt(2)), _SMALLEST_P))
        return p

    def mean_is_zero_p(self, differences: Floats) -> float:
        """Test paired differences by flipping their signs, a cluster at a time."""
        sums = unit_scale(self.sums(differences))
        if not len(changed := sums[sums != 0]):
            return 1.0
        if np.ptp(np.abs(changed)) < ROUNDING_NOISE:
            return sign_test_p(int((changed > 0).sum()), int((changed < 0).sum()))
        # Unchanged clusters make no difference, and with them the draws can be shared.
        if len(changed) <= _MOST_CLUSTERS_ENUMERATED or 2 * len(changed) < len(sums):
            sums = changed
        flipped = Clusters(np.arange(len(sums)), self.resampling)
        return flipped.swap_test(lambda swaps: sums.sum() - 2 * (sums @ swaps))


def sign_test_p(gains: int, losses: int) -> float:
    """Give the exact swap test's p where all changes are of one size, which is McNemar's."""
    from scipy.special import bdtr

    if not gains or not losses:
        return min(1.0, smallest_p(gains + losses))
    return min(1.0, 2 * float(bdtr(min(gains, losses), gains + losses, 0.5)))


def estimate(value: float, replicates: Floats, units: int) -> Estimate:
    """Take the percentile interval, widened for small samples as in Hesterberg (2015)."""
    from scipy.special import ndtr, stdtrit

    defined = replicates[~np.isnan(replicates)]
    if math.isnan(value) or units < 2 or len(defined) < 2:
        return Estimate(float(value))
    widening = math.sqrt(units / (units - 1))
    tail = ndtr(widening * stdtrit(units - 1, (1 - CONFIDENCE) / 2))
    low, high = np.quantile(defined, [tail, 1 - tail])
    largest = np.abs(defined).max() or 1.0
    error = widening * largest * (defined / largest).std(ddof=1)
    return Estimate(float(value), float(min(low, value)), float(max(high, value)), float(error))


def smallest_p(units: int) -> float:
    """Return the p of an exact swap test in which every unit leans the same way."""
    return 2.0 ** (1 - units)


def can_be_significant(units: int, tests: int = 1) -> bool:
    """Whether a swap test could pass Holm's correction even if every unit leaned the same way."""
    return tests * smallest_p(units) < SIGNIFICANCE
