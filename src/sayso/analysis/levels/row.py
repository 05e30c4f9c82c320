"""Agreement over all rows pooled."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sayso.analysis.levels.base import (
    Study,
    gap_result,
    on_one_scale,
    rare_class_warning,
    result,
    why_undefined,
    williams_test,
)
from sayso.analysis.measures import Measure
from sayso.analysis.summary import Result
from sayso.stats.arrays import ROUNDING_NOISE, Codes, Floats, is_constant
from sayso.stats.correlation import WeightedSample, chance_level
from sayso.stats.influence import influences, is_spread_out
from sayso.stats.resampling import Clusters, Estimate, estimate
from sayso.stats.significance import independent_p, t_test_p

# On a large table a swap test draws less often, and its normal tail does the rest.
_SWAP_CELLS = 20_000_000
_FEWEST_SWAPS = 200
# Beyond this many rows, ranking each resample anew takes minutes and changes next to nothing.
_MOST_ROWS_RESAMPLED = 20_000
_SMALLEST_P = 1e-12


class _Resampled(NamedTuple):
    value: float
    replicates: Floats
    influences: Floats | None = None
    """Each cluster's, where the replicates were worked out from those."""


class RowLevel:
    name = "row"

    def __init__(self, study: Study) -> None:
        self._study, self.statistics = study, study.statistics
        self.size = len(study.rows())
        self._replicates: dict[tuple[str, str, int], _Resampled] = {}

    def _bootstrap(self, measure: Measure, rows: Codes, statistic: str) -> _Resampled:
        """The same rows get the same draws, so two measures' replicates are paired."""
        label, which = measure.label, hash(rows.tobytes())
        if (label, statistic, which) not in self._replicates:
            # A measure's own rows are asked for every statistic, and a pair's for just one.
            is_own = len(rows) == len(self._study.rows(measure))
            statistics = self.statistics if is_own else [statistic]
            found = self._resample(measure.oriented[rows], rows, statistics)
            for name, resampled in zip(statistics, found, strict=True):
                self._replicates[label, name, which] = resampled
        return self._replicates[label, statistic, which]

    def _resample(self, scores: Floats, rows: Codes, statistics: Sequence[str]) -> list[_Resampled]:
        ratings, clusters = self._study.rating.values[rows], self._study.clusters(rows)
        compute = partial(WeightedSample(scores, ratings).compute, statistics)
        if len(rows) > _MOST_ROWS_RESAMPLED and not is_constant(scores):
            sums = clusters.sums(influences(statistics, scores, ratings))
            if is_spread_out(sums):
                values = compute(np.ones((len(rows), 1)))
                changes = clusters.bootstrap(lambda counts: sums.T @ counts, height=len(rows))
                return list(map(_Resampled, values[:, 0], values + changes, sums.T))
        return list(map(_Resampled, *clusters.bootstrap_rows(compute)))

    def results(self, measure: Measure) -> list[Result]:
        rows = self._study.rows(measure)
        scores, ratings = measure.oriented[rows], self._study.rating.values[rows]
        items = self._study.clusters(rows).count
        has_shared_items = len(np.unique(self._study.layout.clusters[rows])) < len(rows)
        counts: Result = {"n": len(rows), "dropped": self.size - len(rows)}
        counts |= rare_class_warning(ratings) if self._study.rating.is_binary else {}
        results = []
        for statistic in self.statistics:
            if reason := why_undefined(scores, ratings, statistic):
                results.append(result(statistic, Estimate(math.nan), math.nan, reason) | counts)
                continue
            found = estimate(*self._bootstrap(measure, rows, statistic)[:2], items)
            p = independent = independent_p(statistic, scores, ratings)
            if has_shared_items:
                # Replies to one item are alike, and the textbook test would overstate the evidence.
                p = float(np.fmax(p, t_test_p(found, chance_level(statistic), items)))
            results.append(
                result(statistic, found, p, None) | counts | {"p_independent": independent}
            )
        return results

    def gap(self, first: Measure, second: Measure, statistic: str) -> Result:
        rows = self._study.rows(first, second)
        ratings, sides = (
            self._study.rating.values[rows],
            (first.oriented[rows], second.oriented[rows]),
        )
        if any(why_undefined(side, ratings, statistic) for side in sides):
            return gap_result(Estimate(math.nan), math.nan, len(rows))
        one, other = (self._bootstrap(side, rows, statistic) for side in (first, second))
        items = self._study.clusters(rows).count
        found = estimate(one.value - other.value, one.replicates - other.replicates, items)
        if (
            one.influences is not None
            and other.influences is not None
            and is_spread_out((one.influences - other.influences)[:, None])
            and found.error > ROUNDING_NOISE
        ):
            p = max(t_test_p(found, 0, items), _SMALLEST_P)
        else:
            p = self._swap_p(sides, rows, statistic)
        return gap_result(found, p, len(rows), williams_test(statistic, *sides, ratings))

    def _swap_p(self, sides: Sequence[Floats], rows: Codes, statistic: str) -> float:
        ratings, resampling = self._study.rating.values[rows], self._study.resampling
        swaps = min(resampling.resamples, max(_FEWEST_SWAPS, _SWAP_CELLS // len(rows)))
        clusters = Clusters(self._study.layout.clusters[rows], replace(resampling, resamples=swaps))
        both = WeightedSample(
            np.concatenate([on_one_scale(side, statistic) for side in sides]), np.tile(ratings, 2)
        )

        def difference(swapped: Floats) -> Floats:
            weights = np.concatenate([1 - swapped[clusters.of_row], swapped[clusters.of_row]])
            one, other = (both.compute([statistic], side)[0] for side in (weights, 1 - weights))
            return np.asarray(one - other)

        return clusters.swap_test(difference, height=2 * len(rows))
