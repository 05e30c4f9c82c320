"""Each system's score, with its interval and its coverage."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso.notices import notice
from sayso.scoring.keys import ranked
from sayso.scoring.layout import Layout
from sayso.scoring.measure import Measure, corpus_scores
from sayso.scoring.scored import Scored
from sayso.scoring.spool import in_blocks
from sayso.stats.arrays import Floats, effective_items
from sayso.stats.bounds import Scale, bounded_mean, is_lopsided, scale_of, stretched
from sayso.stats.resampling import Clusters, Estimate, Resampling

FEW_ITEMS = 10
_MOST_UNITS = 4096

Result = dict[str, Any]


def figures(found: Estimate, key: str = "value") -> Result:
    """Give a result's main figure with its interval."""
    return {key: found.value, "low": found.low, "high": found.high}


def side_figures(found: Estimate, key: str) -> Result:
    """Give a further figure, whose interval is named after it."""
    return {key: found.value, f"{key}_low": found.low, f"{key}_high": found.high}


def warn_if_few_items(sizes: Floats) -> None:
    """Judge by the rows in each cluster. One that dominates lowers their worth (Kish)."""
    remedy = "If the rows are independent, name a column that tells them apart: --map item=COLUMN."
    if len(sizes) == 1 and sizes[0] > 1:
        notice(f"All the rows answer one item, so there is nothing to resample. {remedy}")
    elif 1 < len(sizes) < FEW_ITEMS:
        notice(
            f"With fewer than {FEW_ITEMS} independent items, intervals are too rough to rely on."
        )
    elif len(sizes) > 1 and effective_items(sizes) < FEW_ITEMS / 2:
        notice(f"A few items hold most of the rows, so intervals are unreliable. {remedy}")


class _Units:
    """What each system's interval resamples: its clusters, merged at random if they are many.

    Rows are summed by unit a block at a time, so that few numbers are held for each.
    """

    def __init__(self, layout: Layout, resampling: Resampling) -> None:
        self._of_row, starts = np.empty(len(layout), np.int32), [0]
        self.rows: list[NDArray[Any]] = []
        """Each system's."""
        ends = np.bincount(layout.systems).cumsum()[:-1]
        for rows in np.split(np.argsort(layout.systems, kind="stable").astype(np.int32), ends):
            units = ranked(layout.clusters[rows])
            self.rows.append(rows)
            if (count := int(units.max()) + 1) > _MOST_UNITS:
                merged = np.resize(np.arange(_MOST_UNITS, dtype=np.int16), count)
                resampling.generator(1).shuffle(merged)
                units, count = merged[units].astype(np.int32), _MOST_UNITS
            units += starts[-1]
            self._of_row[rows] = units
            starts.append(starts[-1] + count)
        self.by_system = [slice(*ends) for ends in pairwise(starts)]

    def sums(self, blocks: Iterable[Floats]) -> Floats:
        """Sum a matrix with a row for each of the table's."""
        totals = np.zeros(0)
        for units, block in zip(in_blocks(self._of_row), blocks, strict=True):
            if not len(totals):
                totals = np.zeros((self.by_system[-1].stop, block.shape[1]))
            np.add.at(totals, units, block)
        return totals


def _tallies(measure: Measure) -> Iterator[Floats]:
    """Yield each row's value or 0, and whether it is scored, unscored, cut, flagged and failed."""
    columns = measure.values, measure.cut_rows(), measure.flagged(), measure.failed_rows()
    for values, *flags in zip(*map(in_blocks, columns), strict=True):
        missing = np.isnan(values)
        yield np.column_stack([np.where(missing, 0, values), ~missing, missing, *flags])


def summarise(scored: Scored, resampling: Resampling) -> list[Result]:
    layout, measures = scored.layout, scored.measures
    units = _Units(layout, resampling)
    return [
        row
        for index in range(len(measures))
        for row in _by_system(measures[index], units, layout, resampling)
    ]


def _count_items(layout: Layout, rows: NDArray[Any]) -> tuple[int, float]:
    """Count the independent items among some rows, and what they are worth given their sizes."""
    sizes = np.bincount(ranked(layout.clusters[rows])) if len(rows) else np.zeros(0)
    return len(sizes), effective_items(sizes)


def _by_system(
    measure: Measure, units: _Units, layout: Layout, resampling: Resampling
) -> Iterator[Result]:
    sums, corpus = units.sums(_tallies(measure)), measure.corpus_column
    counts = units.sums(measure.statistics_in_blocks()) if corpus else sums[:, :2]
    is_scored = ~np.isnan(measure.values)
    scale = scale_of(measure.values, measure.range) if is_scored.any() else measure.range
    for system, own, every in zip(layout.system_names, units.by_system, units.rows, strict=True):
        total, scored, unscored, cut, _, failed = sums[own].sum(axis=0)
        rows = every[is_scored[every]]
        items, worth = _count_items(layout, rows)
        if measure.per_system and measure.computed:
            cut = measure.computed.by_system[system].cut
        if not scored:
            reason = "no row was scored: " + "; ".join(measure.reasons)
            found = {**figures(Estimate(np.nan)), "aggregate": None, "reason": reason}
        elif measure.per_system:
            value, reason = measure.values[rows[0]], "a system-level score has no interval"
            found = {**figures(Estimate(value)), "aggregate": "system", "reason": reason}
        else:
            sizes = sums[own, 1]
            warn_if_few_items(sizes[sizes > 0])
            clusters = Clusters(np.flatnonzero(sizes), resampling)
            bounded = partial(bounded_mean, sums[own, 0], sizes, scale, worth)
            found = figures(
                _estimate(measure, rows, counts[own][sizes > 0], clusters, bounded, scale)
            )
            found |= (
                {"aggregate": "corpus", "mean": total / scored} if corpus else {"aggregate": "mean"}
            )
            found |= {"reason": "one item gives no interval"} if items < 2 else {}
        if measure.flag_threshold is not None:
            # A row whose call failed is neither flagged nor passed.
            sizes = sums[own, 1] + sums[own, 2] - sums[own, 5]
            judged = every[~measure.failed_rows()[every]] if failed else every
            share = bounded_mean(sums[own, 4], sizes, (0, 1), _count_items(layout, judged)[1])
            found |= side_figures(share, "flagged")
        coverage = {"n": int(scored), "unscored": int(unscored), "cut": int(cut)}
        if measure.computed and measure.computed.failures:
            coverage["failed"] = int(failed)
        basis = {"items": items, "items_from": layout.items_from}
        names = {"metric": measure.label, "system": system}
        yield {**names, **found, **coverage, **basis, "signature": measure.signature}


def _estimate(
    measure: Measure,
    rows: NDArray[Any],
    counts: Floats,
    clusters: Clusters,
    bounded: Callable[[], Estimate],
    scale: Scale,
) -> Estimate:
    """Take the bootstrap's interval, or `bounded` where a rare outcome could be missing."""
    values = measure.values[rows]
    if corpus := measure.corpus_column:
        found = clusters.estimate_from_totals(counts, partial(corpus_scores, corpus.metric))
        if not is_lopsided(values):
            return found
        value, *ends, _ = bounded()
        return stretched(found, *np.clip(np.array(ends) + found.value - value, *measure.range))
    if clusters.count > 1 and measure.is_lopsided(values, scale):
        return bounded()
    return clusters.estimate_from_totals(counts, lambda sums: sums[0] / sums[1])
