"""Agreement over all rows pooled."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from sayso.analysis.levels.base import (
    Study,
    gap_result,
    key_of,
    on_one_scale,
    rare_class_warning,
    result,
    why_undefined,
    williams_test,
)
from sayso.analysis.summary import Result
from sayso.scoring.measure import Measure
from sayso.stats.agreement_bounds import (
    allowing_for_unseen,
    with_fisher,
    with_newcombe,
    with_some_width,
)
from sayso.stats.arrays import ROUNDING_NOISE, Codes, Floats, is_constant
from sayso.stats.bounds import is_lopsided
from sayso.stats.correlation import WeightedSample, chance_level, correlate, correlate_rows
from sayso.stats.influence import influences, is_spread_out
from sayso.stats.resampling import Clusters, Estimate, estimate
from sayso.stats.significance import independent_p, percentile_p, t_test_p

# On a large table a swap test draws less often, and its normal tail does the rest.
_SWAP_CELLS = 20_000_000
_FEWEST_SWAPS = 200
# Beyond this many rows, ranking each resample anew takes minutes and changes next to nothing.
_MOST_ROWS_RESAMPLED = 20_000
_SMALLEST_P = 1e-12
# Pairs grow as the square of the measures, so beyond this many each is tested to first order.
_MOST_MEASURES_RANKED_ANEW = 8
_FEWEST_ROWS_LINEARISED = 100


class _Resampled(NamedTuple):
    value: float
    replicates: Floats
    influences: Floats | None = None
    """Each cluster's, where the replicates were worked out from those."""


class RowLevel:
    name = "row"

    def __init__(self, study: Study, measures: Sequence[Measure]) -> None:
        self._study, self.statistics = study, study.statistics
        self.size, self._has_many = len(study.rows()), len(measures) > _MOST_MEASURES_RANKED_ANEW
        self._rated = study.rows()
        self._replicates: dict[tuple[Hashable, str], _Resampled] = {}

    def _is_linearised(self, rows: Codes) -> bool:
        return self._has_many and len(rows) >= _FEWEST_ROWS_LINEARISED

    @cached_property
    def _all_clusters(self) -> Clusters:
        return self._study.clusters(self._rated)

    def _among_all(self, rows: Codes, amounts: Floats) -> Floats:
        """Give the other rated rows 0, so that pairs with different blanks share their draws."""
        padded = np.zeros(self.size)
        padded[self._rated.searchsorted(rows)] = amounts
        return padded

    def _first_order(self, measure: Measure, rows: Codes, statistic: str) -> _Resampled:
        scores, ratings = measure.oriented[rows], self._study.rating.values[rows]
        if statistic in ("pearson", "spearman"):
            value = float(correlate_rows(statistic, scores, ratings))
        else:
            value = correlate(statistic, scores, ratings)
        if is_constant(scores):
            return _Resampled(value, np.full(self._study.resampling.resamples, value))
        own = self._among_all(rows, influences([statistic], scores, ratings)[:, 0])
        sums = self._all_clusters.sums(own)
        return _Resampled(value, value + self._all_clusters.bootstrap(lambda drawn: sums @ drawn))

    def _bootstrap(self, measure: Measure, rows: Codes, statistic: str) -> _Resampled:
        """The same rows get the same draws, so two measures' replicates are paired."""
        key, scores = key_of(measure, rows), measure.oriented[rows]
        if (key, statistic) in self._replicates:
            return self._replicates[key, statistic]
        # A measure's own rows are asked for every statistic, and a pair's for just one.
        if len(rows) == len(self._study.rows(measure)):
            found = self._resample(scores, rows, self.statistics)
            for name, resampled in zip(self.statistics, found, strict=True):
                self._replicates[key, name] = resampled
            return self._replicates[key, statistic]
        return self._resample(scores, rows, [statistic])[0]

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
        clusters = self._study.clusters(rows)
        items, has_shared_items = clusters.count, clusters.items < len(rows)
        counts: Result = {"n": len(rows), "dropped": self.size - len(rows)}
        counts |= rare_class_warning(ratings) if self._study.rating.is_binary else {}
        results = []
        for statistic in self.statistics:
            if reason := why_undefined(scores, ratings, statistic):
                results.append(result(statistic, Estimate(math.nan), math.nan, reason) | counts)
                continue
            value, replicates, _ = self._bootstrap(measure, rows, statistic)
            found, chance = estimate(value, replicates, items), chance_level(statistic)
            p = independent = independent_p(statistic, scores, ratings)
            if has_shared_items:
                # Replies to one item are alike, and the textbook test would overstate the evidence.
                clustered = t_test_p(found, chance, items), percentile_p(replicates, chance, items)
                p = float(np.fmax.reduce([p, *clustered]))
            found = _widened(found, statistic, scores, ratings, clusters)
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
        is_known = all(
            (key_of(side, rows), statistic) in self._replicates for side in (first, second)
        )
        resample = (
            self._first_order if self._is_linearised(rows) and not is_known else self._bootstrap
        )
        ours, other = (resample(side, rows, statistic) for side in (first, second))
        clusters = self._study.clusters(rows)
        gaps = ours.replicates - other.replicates
        found = estimate(ours.value - other.value, gaps, clusters.count)
        scaled = [on_one_scale(side, statistic) for side in sides]
        if (
            ours.influences is not None
            and other.influences is not None
            and is_spread_out((ours.influences - other.influences)[:, None])
            and found.error > ROUNDING_NOISE
        ):
            p = max(t_test_p(found, 0, clusters.count), _SMALLEST_P)
        elif self._is_linearised(rows):
            shares = _shares_of_gap(found.value, scaled, ratings, statistic)
            p = self._all_clusters.mean_is_zero_p(self._among_all(rows, shares))
        else:
            p = self._swap_p(scaled, rows, statistic)
        williams = williams_test(statistic, scaled[0], scaled[1], on_one_scale(ratings, statistic))
        return gap_result(with_some_width(found, clusters.effective_items), p, len(rows), williams)

    def _swap_p(self, sides: Sequence[Floats], rows: Codes, statistic: str) -> float:
        ratings, resampling = self._study.rating.values[rows], self._study.resampling
        swaps = min(resampling.resamples, max(_FEWEST_SWAPS, _SWAP_CELLS // len(rows)))
        clusters = Clusters(self._study.layout.clusters[rows], replace(resampling, resamples=swaps))
        both = WeightedSample(np.concatenate(sides), np.tile(ratings, 2))

        def difference(swapped: Floats) -> Floats:
            weights = np.concatenate([1 - swapped[clusters.of_row], swapped[clusters.of_row]])
            ours, other = (both.compute([statistic], side)[0] for side in (weights, 1 - weights))
            return np.asarray(ours - other)

        return clusters.swap_test(difference, height=2 * len(rows))


def _shares_of_gap(gap: float, sides: Sequence[Floats], ratings: Floats, statistic: str) -> Floats:
    """Give each row's share of the gap, whose sign changes, to first order, if it is swapped."""
    if abs(gap) < ROUNDING_NOISE:
        return np.zeros(len(ratings))
    ours, other = influences([statistic], np.concatenate(sides), np.tile(ratings, 2)).reshape(2, -1)
    shares = 2 * (ours - other)
    # What the first order misses of the gap is spread over the rows, by their size.
    if (total := np.abs(shares).sum()) > 0:
        shares += (gap - shares.sum()) * np.abs(shares) / total
    return np.asarray(shares)


def _widened(
    found: Estimate, statistic: str, scores: Floats, ratings: Floats, clusters: Clusters
) -> Estimate:
    """Allow for the errors that a sample with few of them, or with a rare class, could lack."""
    if statistic == "roc_auc":
        return with_newcombe(found, clusters.worth(ratings == 1), clusters.worth(ratings == 0))
    items, chance = clusters.effective_items, chance_level(statistic)
    found = allowing_for_unseen(found, chance, items)
    if is_constant(scores):
        return with_some_width(found, items)
    if not chance and (is_lopsided(scores) or is_lopsided(ratings)):
        return with_fisher(found, items)
    return found
