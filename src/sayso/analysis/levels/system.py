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
from sayso.stats.arrays import Codes, Floats, GroupSums, dense_codes, ratio
from sayso.stats.correlation import CORRELATIONS, correlate, correlate_rows
from sayso.stats.resampling import Clusters, Estimate, Resampling, estimate
from sayso.stats.significance import independent_p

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
        systems, count = dense_codes(self._study.layout.systems[rows])
        sides = [*(measure.oriented for measure in measures), self._study.rating.values]
        sizes, sums = GroupSums(systems, count), [GroupSums(systems, count, s[rows]) for s in sides]

        def means(weights: Floats) -> Floats:
            return _without_rounding_noise(
                ratio(np.array([s(weights) for s in sums]), sizes(weights))
            )

        observed, by_items = self._study.clusters(rows).bootstrap_rows(means)
        # A system with few rows is often missed by a draw. It keeps its mean, and the draw counts.
        by_items = np.where(np.isnan(by_items), observed[..., None], by_items)
        return observed, with_systems_resampled(by_items, self._study.resampling)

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


def with_systems_resampled(means: Floats, resampling: Resampling) -> Floats:
    """Turn means by side, system and resample into means by side, resample and drawn system."""
    _, count, resamples = means.shape
    drawn = resampling.generator(4).integers(count, size=(resamples, count))
    return means[:, drawn, np.arange(resamples)[:, None]]


def _without_rounding_noise(values: Floats) -> Floats:
    """Keep 12 digits, so that equal means which were summed in another order still tie."""
    fraction, exponent = np.frexp(values)
    return np.asarray(np.ldexp(fraction.round(12), exponent))
