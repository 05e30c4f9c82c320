"""The paired difference between two systems on one measure."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sayso.analysis.summary import Result, figures, warn_if_few_items
from sayso.scoring.measure import Measure, corpus_scores
from sayso.stats.arrays import Codes, Flags, Floats, is_constant, real_change
from sayso.stats.bounds import agreeing_with, is_lopsided, scale_of, stretched
from sayso.stats.paired import Difference, mean_difference
from sayso.stats.power import detectable_shift
from sayso.stats.resampling import Clusters, Estimate, Resampling


class Paired(NamedTuple):
    """A measure's rows on one side, in the order of the pairs."""

    measure: Measure
    rows: Codes
    pools: Sequence[tuple[Codes, Codes]] = ()
    """For each input with more samples here than on the other side: its pairs, and its rows."""

    def of(self, by_row: Floats) -> Floats:
        """Give each pair its row's figures, or the mean over its pool."""
        paired = by_row[self.rows]
        for pairs, rows in self.pools:
            if len(scored := rows[~np.isnan(self.measure.values[rows])]):
                paired[pairs] = by_row[scored].mean(axis=0)
        return paired

    @property
    def values(self) -> Floats:
        return self.of(self.measure.values)


def paired_difference(
    old: Paired, new: Paired, clusters: Codes, resampling: Resampling, tests: int = 1
) -> Result:
    """Compare on the pairs that both sides scored. A side that scores fewer is tested apart.

    `tests` is the number of comparisons that the verdict will be corrected for.
    """
    missing = [np.isnan(side.values) for side in (old, new)]
    both = ~missing[0] & ~missing[1]
    units = Clusters(clusters[both], resampling)
    coverage = {
        "n": int(both.sum()),
        "items": units.items,
        "old_unscored": int(missing[0].sum()),
        "new_unscored": int(missing[1].sum()),
        "unscored_p": Clusters(clusters, resampling).mean_is_zero_p(missing[1] - 1.0 * missing[0]),
    }
    if not both.any():
        nothing = _untested(math.nan, math.nan, None)
        return nothing | coverage | {"reason": "no pair was scored on both sides"}
    was, now = old.values[both], new.values[both]
    if old.measure.per_system:
        # A file of several systems has no one value.
        before, after = (side[0] if is_constant(side) else math.nan for side in (was, now))
        untested = _untested(before, after, "system")
        return untested | coverage | {"reason": "a system-level metric has no rows to test"}
    warn_if_few_items(units.sizes)
    return (
        _of_corpora(old, new, both, units, tests)
        or _figures(was.mean(), now.mean(), _of_means(old, new, both, units, tests), "mean")
    ) | coverage


def _figures(old: float, new: float, found: Difference, aggregate: str | None) -> Result:
    return {
        **figures(found.estimate, "difference"),
        "p": found.p,
        "old_value": old,
        "new_value": new,
        "aggregate": aggregate,
        "detectable": found.detectable,
    }


def _untested(old: float, new: float, aggregate: str | None) -> Result:
    return _figures(old, new, Difference(Estimate(new - old), math.nan, math.nan), aggregate)


def _of_means(old: Paired, new: Paired, both: Flags, units: Clusters, tests: int) -> Difference:
    declaring = old.measure if old.measure.signature else new.measure
    scores = np.concatenate([side.measure.values[side.rows] for side in (old, new)])
    scores = scores[~np.isnan(scores)]
    scale = scale_of(scores, declaring.range)
    return mean_difference(
        old.values[both],
        new.values[both],
        units,
        scale,
        # A corpus score is near the end of its scale without being a pass or a failure.
        lopsided=is_lopsided(scores)
        if declaring.corpus_column
        else declaring.is_lopsided(scores, scale),
        lower_is_better=old.measure.higher_is_better is False,
        tests=tests,
    )


def _of_corpora(
    old: Paired, new: Paired, both: Flags, units: Clusters, tests: int
) -> Result | None:
    """Resample and swap the counts behind a corpus score, and recompute it each time."""
    old_corpus, new_corpus = old.measure.corpus_statistics(), new.measure.corpus_statistics()
    if not old_corpus or not new_corpus:
        return None
    metric, counts = old_corpus[0], (old.of(old_corpus[1])[both], new.of(new_corpus[1])[both])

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
    detectable = detectable_shift(found.error, units.count, tests)
    if is_lopsided(real_change(old.values[both], new.values[both])):
        # Few rows changed, so the rows' own scores show what a change that is missing could do.
        of_rows, _, for_rows = _of_means(old, new, both, units, tests)
        found = stretched(found, *(end + found.value - of_rows.value for end in of_rows[1:3]))
        detectable = float(np.fmax(detectable, for_rows))
    before, after = (corpus_scores(metric, total)[0] for total in totals)
    return _figures(before, after, Difference(agreeing_with(p, found), p, detectable), "corpus")
