"""Agreement among the responses to one item, averaged over items."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from sayso.analysis.levels.base import Study, gap_result, key_of, result
from sayso.analysis.summary import FEW_ITEMS, Result
from sayso.scoring.measure import Measure
from sayso.stats.arrays import Codes, Flags, Floats, dense_codes
from sayso.stats.bounds import Scale, bounded_mean, is_lopsided
from sayso.stats.correlation import chance_level, correlate_groups
from sayso.stats.resampling import Clusters, Estimate


class ItemLevel:
    """Averages over the items where the statistic is defined for every measure that was named."""

    name = "item"

    def __init__(self, study: Study, measures: Sequence[Measure]) -> None:
        self._study, self.statistics = study, study.statistics
        self._items, self._count = dense_codes(study.layout.items)
        self._clusters = np.zeros(self._count, np.intp)
        self._clusters[self._items] = study.layout.clusters
        self.size = int((np.bincount(self._items[study.rows()]) > 0).sum())
        ratings_vary = ~np.isnan(self._by_item(study.rating.values, "pairwise_accuracy"))
        self._shared: dict[str, Flags] = {}
        self._own: dict[tuple[Hashable, str], Floats] = {}
        for statistic in self.statistics:
            defined = [
                ~np.isnan(self._by_item(measure.oriented, statistic))
                for measure in measures
                if not measure.is_baseline and not measure.per_system
            ]
            # A measure that is undefined everywhere is reported so, and costs the others nothing.
            usable = [flags for flags in defined if flags.any()]
            self._shared[statistic] = np.all([ratings_vary, *usable], axis=0)

    @staticmethod
    def applies(study: Study) -> bool:
        return int((np.bincount(study.layout.items[study.rows()]) > 1).sum()) > 1

    def _by_item(self, scores: Floats, statistic: str) -> Floats:
        return correlate_groups(
            statistic, scores, self._study.rating.values, self._items, self._count
        )

    def _on_shared(self, measure: Measure, statistic: str, rows: Codes) -> Floats:
        if (known := self._own.get((key_of(measure, rows), statistic))) is not None:
            return known
        scores = np.full(len(self._items), np.nan)
        scores[rows] = measure.oriented[rows]
        values = self._by_item(scores, statistic)[self._shared[statistic]]
        # The baseline must not cost the others items, so where it is level it earns chance.
        return np.nan_to_num(values, nan=chance_level(statistic)) if measure.is_baseline else values

    def _mean(self, values: Floats, statistic: str, scale: Scale) -> tuple[Estimate, float, int]:
        """Average over items, and test the mean against zero."""
        defined = ~np.isnan(values)
        if not defined.any():
            return Estimate(math.nan), math.nan, 0
        clusters = Clusters(
            self._clusters[self._shared[statistic]][defined], self._study.resampling
        )
        values = values[defined]
        p = clusters.mean_is_zero_p(values.round(12))  # Rounding noise is no evidence.
        if clusters.count > 1 and is_lopsided(values.round(12)):
            sums, items = clusters.sums(values), clusters.effective_items
            return bounded_mean(sums, clusters.sizes, scale, items), p, len(values)
        return clusters.mean(values), p, len(values)

    def results(self, measure: Measure) -> list[Result]:
        results = []
        for statistic in self.statistics:
            chance, rows = chance_level(statistic), self._study.rows(measure)
            values = self._on_shared(measure, statistic, rows)
            self._own[key_of(measure, rows), statistic] = values
            above, p, n = self._mean(values - chance, statistic, (chance - 1, 1 - chance))
            found = Estimate(*(figure + chance for figure in above[:3]))
            reason = None if n else "in no item do the ratings and every metric's scores vary"
            notes: Result = {"n": n, "dropped": self.size - n}
            if 1 < n < FEW_ITEMS:
                notes["warning"] = f"with under {FEW_ITEMS} items the interval is unreliable"
            results.append(result(statistic, found, p, reason) | notes)
        return results

    def gap(self, first: Measure, second: Measure, statistic: str) -> Result:
        rows = self._study.rows(first, second)
        ours, other = (self._on_shared(side, statistic, rows) for side in (first, second))
        span = 2 * (1 - chance_level(statistic))
        return gap_result(*self._mean(ours - other, statistic, (-span, span)))
