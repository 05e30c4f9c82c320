"""Agreement on which systems are better."""

import math
from collections.abc import Sequence

import numpy as np

from sayso.analysis.levels.base import (
    Study,
    gap_result,
    on_one_scale,
    result,
    why_undefined,
    williams_test,
)
from sayso.analysis.measures import Measure
from sayso.analysis.summary import Result
from sayso.stats.arrays import Codes, Floats
from sayso.stats.correlation import CORRELATIONS, correlate, correlate_rows
from sayso.stats.resampling import Clusters, Estimate, estimate
from sayso.stats.significance import independent_p
from sayso.stats.system_means import system_means

FEWEST_SYSTEMS = 3
ENOUGH_SYSTEMS = 10


class SystemLevel:
    """Correlates systems' means. Its intervals resample both the items and the systems."""

    name = "system"
    statistics: Sequence[str] = CORRELATIONS

    def __init__(self, study: Study) -> None:
        self._study = study
        self._is_named = np.array([name is not None for name in study.layout.system_names])
        self.size = self._count()

    def _rows(self, *measures: Measure) -> Codes:
        rows = self._study.rows(*measures)
        return rows.compress(self._is_named[self._study.layout.systems[rows]])

    def _count(self, *measures: Measure) -> int:
        return len(np.unique(self._study.layout.systems[self._rows(*measures)]))

    def _means(self, *measures: Measure) -> tuple[Floats, Floats]:
        """Return the measures' means, then the rating's, by system: as they are, and resampled."""
        rows = self._rows(*measures)
        sides = [*(measure.oriented for measure in measures), self._study.rating.values]
        systems = self._study.layout.systems[rows]
        return system_means([side[rows] for side in sides], systems, self._study.clusters(rows))

    def results(self, measure: Measure) -> list[Result]:
        n = self._count(measure)
        notes: Result = {"n": n, "dropped": self.size - n}
        if n < FEWEST_SYSTEMS:
            reason = f"fewer than {FEWEST_SYSTEMS} systems were scored"
            return [
                result(s, Estimate(math.nan), math.nan, reason) | notes for s in self.statistics
            ]
        if n < ENOUGH_SYSTEMS:
            notes["warning"] = f"with only {n} systems the interval is unreliable"
        (scores, ratings), resampled = self._means(measure)
        results = []
        for statistic in self.statistics:
            replicates = correlate_rows(statistic, *resampled)
            found = estimate(correlate(statistic, scores, ratings), replicates, n)
            p = independent_p(statistic, scores, ratings)
            results.append(
                result(statistic, found, p, why_undefined(scores, ratings, statistic)) | notes
            )
        return results

    def gap(self, first: Measure, second: Measure, statistic: str) -> Result:
        n = self._count(first, second)
        if n < FEWEST_SYSTEMS:
            return gap_result(Estimate(math.nan), math.nan, n)
        (*sides, ratings), resampled = self._means(first, second)
        one, other = (on_one_scale(side, statistic) for side in sides)

        def between(first: Floats, second: Floats, ratings: Floats) -> Floats:
            return correlate_rows(statistic, first, ratings) - correlate_rows(
                statistic, second, ratings
            )

        p = Clusters(np.arange(n), self._study.resampling).swap_test(
            lambda swaps: between(
                np.where(swaps.T, other, one), np.where(swaps.T, one, other), ratings
            )
        )
        found = estimate(between(one[None], other[None], ratings)[0], between(*resampled), n)
        return gap_result(found, p, n, williams_test(statistic, one, other, ratings))
