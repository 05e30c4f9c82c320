"""The paired difference between two systems on one measure."""

import math
from typing import NamedTuple

import numpy as np

from sayso.analysis.measures import Measure, corpus_scores
from sayso.analysis.summary import Result, warn_if_few_items
from sayso.stats.arrays import Codes, Floats, is_constant, real_change
from sayso.stats.resampling import Clusters, Estimate, Resampling, detectable_difference


class Paired(NamedTuple):
    """A measure's rows on one side, in the order of the pairs."""

    measure: Measure
    rows: Codes

    @property
    def values(self) -> Floats:
        return self.measure.values[self.rows]


def paired_difference(old: Paired, new: Paired, clusters: Codes, resampling: Resampling) -> Result:
    """Compare on the pairs that both sides scored. A side that scores fewer is tested apart."""
    missing = [np.isnan(side.values) for side in (old, new)]
    both = ~missing[0] & ~missing[1]
    coverage = {
        "n": int(both.sum()),
        "items": len(np.unique(clusters[both])),
        "old_unscored": int(missing[0].sum()),
        "new_unscored": int(missing[1].sum()),
        "unscored_p": Clusters(clusters, resampling).mean_is_zero_p(missing[1] - 1.0 * missing[0]),
    }
    old, new = (Paired(side.measure, side.rows[both]) for side in (old, new))
    if not both.any():
        nothing = _figures(math.nan, math.nan, Estimate(math.nan), math.nan, 0, None)
        return nothing | coverage | {"reason": "no pair was scored on both sides"}
    if old.measure.per_system:
        # A file of several systems has no one value.
        before, after = (s.values[0] if is_constant(s.values) else math.nan for s in (old, new))
        untested = _figures(before, after, Estimate(after - before), math.nan, 0, "system")
        return untested | coverage | {"reason": "a system-level metric has no rows to test"}
    units = Clusters(clusters[both], resampling)
    warn_if_few_items(units)
    return (_of_corpora(old, new, units) or _of_means(old.values, new.values, units)) | coverage


def _figures(
    old: float, new: float, found: Estimate, p: float, units: int, aggregate: str | None
) -> Result:
    return {
        "difference": found.value,
        "low": found.low,
        "high": found.high,
        "p": p,
        "old_value": old,
        "new_value": new,
        "aggregate": aggregate,
        "detectable": detectable_difference(found.error, units),
    }


def _of_means(old: Floats, new: Floats, units: Clusters) -> Result:
    change = real_change(old, new)
    found, p = units.mean(change), units.mean_is_zero_p(change)
    return _figures(old.mean(), new.mean(), found, p, units.count, "mean")


def _of_corpora(old: Paired, new: Paired, units: Clusters) -> Result | None:
    """Resample and swap the counts behind a corpus score, and recompute it each time."""
    old_corpus, new_corpus = old.measure.corpus_statistics(), new.measure.corpus_statistics()
    if not old_corpus or not new_corpus:
        return None
    metric, counts = old_corpus[0], (old_corpus[1][old.rows], new_corpus[1][new.rows])

    def difference(sums: Floats) -> Floats:
        before, after = np.split(sums, 2)
        return corpus_scores(metric, after) - corpus_scores(metric, before)

    totals = [side.sum(axis=0)[:, None] for side in counts]
    change = units.sums(counts[1] - counts[0])
    change = change[change.any(axis=1)]

    def swapped(swaps: Floats) -> Floats:
        moved = change.T @ swaps
        return difference(np.concatenate([totals[0] + moved, totals[1] - moved]))

    p = (
        Clusters(np.arange(len(change)), units.resampling).swap_test(swapped)
        if len(change)
        else 1.0
    )
    found = units.estimate_from_sums(np.hstack(counts), difference)
    before, after = (corpus_scores(metric, total)[0] for total in totals)
    return _figures(before, after, found, p, units.count, "corpus")
