"""Agreement over all rows pooled."""

import math
from collections.abc import Sequence
from dataclasses import replace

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
from sayso.stats.arrays import Codes, Floats
from sayso.stats.correlation import WeightedSample, chance_level
from sayso.stats.resampling import Clusters, Estimate, estimate
from sayso.stats.significance import independent_p, t_test_p

# On a large table a swap test draws less often, and its normal tail does the rest.
_SWAP_CELLS = 20_000_000
_FEWEST_SWAPS = 200


class RowLevel:
    name = "row"

    def __init__(self, study: Study) -> None:
        self._study, self.statistics = study, study.statistics
        self.size = len(study.rows())
        self._replicates: dict[tuple[str, str, int], tuple[float, Floats]] = {}

    def _bootstrap(
        self, measure: Measure, rows: Codes, statistics: Sequence[str]
    ) -> list[tuple[float, Floats]]:
        """The same rows get the same draws, so two measures' replicates are paired."""
        keys = [(measure.label, statistic, hash(rows.tobytes())) for statistic in statistics]
        if keys[0] not in self._replicates:
            sample = WeightedSample(measure.oriented[rows], self._study.rating.values[rows])
            values, replicates = self._study.clusters(rows).bootstrap_rows(
                lambda weights: sample.compute(statistics, weights)
            )
            self._replicates.update(zip(keys, zip(values, replicates, strict=True), strict=True))
        return [self._replicates[key] for key in keys]

    def results(self, measure: Measure) -> list[Result]:
        rows = self._study.rows(measure)
        scores, ratings = measure.oriented[rows], self._study.rating.values[rows]
        items = self._study.clusters(rows).count
        has_shared_items = len(np.unique(self._study.layout.clusters[rows])) < len(rows)
        counts: Result = {"n": len(rows), "dropped": self.size - len(rows)}
        counts |= rare_class_warning(ratings) if self._study.rating.is_binary else {}
        results = []
        for at, statistic in enumerate(self.statistics):
            if reason := why_undefined(scores, ratings, statistic):
                results.append(result(statistic, Estimate(math.nan), math.nan, reason) | counts)
                continue
            found = estimate(*self._bootstrap(measure, rows, self.statistics)[at], items)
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
        resampling = self._study.resampling
        swaps = min(resampling.resamples, max(_FEWEST_SWAPS, _SWAP_CELLS // len(rows)))
        clusters = Clusters(self._study.layout.clusters[rows], replace(resampling, resamples=swaps))
        both = WeightedSample(
            np.concatenate([on_one_scale(side, statistic) for side in sides]), np.tile(ratings, 2)
        )

        def difference(swapped: Floats) -> Floats:
            weights = np.concatenate([1 - swapped[clusters.of_row], swapped[clusters.of_row]])
            one, other = (both.compute([statistic], side)[0] for side in (weights, 1 - weights))
            return np.asarray(one - other)

        one, other = (self._bootstrap(side, rows, [statistic])[0] for side in (first, second))
        found = estimate(one[0] - other[0], one[1] - other[1], clusters.count)
        p = clusters.swap_test(difference, height=2 * len(rows))
        return gap_result(found, p, len(rows), williams_test(statistic, *sides, ratings))
