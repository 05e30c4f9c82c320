"""Agreement on which systems are better."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from sayso.analysis.levels.base import (
    Study,
    gap_result,
    key_of,
    on_one_scale,
    result,
    why_undefined,
    williams_test,
)
from sayso.analysis.summary import Result
from sayso.scoring.measure import Measure
from sayso.stats.agreement_bounds import allowing_for_unseen, with_some_width
from sayso.stats.arrays import Codes, Floats
from sayso.stats.correlation import CORRELATIONS, chance_level, correlate, correlate_rows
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
        self._own: dict[tuple[Hashable, str], tuple[Floats, Floats]] = {}
        """Each measure's means and replicates on its own rows, which most pairs share."""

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
        means, resampled = self._means(measure)
        scores, ratings = means
        results = []
        for statistic in self.statistics:
            replicates = correlate_rows(statistic, *resampled)
            self._own[key_of(measure, self._rows(measure)), statistic] = means, replicates
            found = estimate(correlate(statistic, scores, ratings), replicates, n)
            found = allowing_for_unseen(found, chance_level(statistic), n)
            p = independent_p(statistic, scores, ratings)
            results.append(
                result(statistic, found, p, why_undefined(scores, ratings, statistic)) | notes
            )
        return results

    def _on_shared(
        self, first: Measure, second: Measure, statistic: str
    ) -> tuple[list[Floats], Floats]:
        """Return both measures' means and the rating's, and the gap in each resample."""
        rows = self._rows(first, second)
        ours, other = (self._own.get((key_of(side, rows), statistic)) for side in (first, second))
        if ours and other:
            return [ours[0][0], *other[0]], ours[1] - other[1]
        means, resampled = self._means(first, second)
        return list(means), _gaps(statistic, *resampled)

    def gap(self, first: Measure, second: Measure, statistic: str) -> Result:
        n = self._count(first, second)
        if n < FEWEST_SYSTEMS:
            return gap_result(Estimate(math.nan), math.nan, n)
        means, gaps = self._on_shared(first, second, statistic)
        ours, other, ratings = (on_one_scale(side, statistic) for side in means)
        p = Clusters(np.arange(n), self._study.resampling).swap_test(
            lambda swaps: _gaps(
                statistic, np.where(swaps.T, other, ours), np.where(swaps.T, ours, other), ratings
            )
        )
        found = estimate(_gaps(statistic, ours[None], other[None], ratings)[0], gaps, n)
        williams = williams_test(statistic, ours, other, ratings)
        return gap_result(with_some_width(found, n), p, n, williams)


def _gaps(statistic: str, first: Floats, second: Floats, ratings: Floats) -> Floats:
    return correlate_rows(statistic, first, ratings) - correlate_rows(statistic, second, ratings)
