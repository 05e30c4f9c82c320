"""Whether a metric puts simulated systems in the order of their consistency."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sayso.analysis.ratings import Rating
from sayso.analysis.summary import Result
from sayso.errors import InputError
from sayso.io.formats.q2_pairs import holds_pairs, unfolded
from sayso.io.table import Row, Table
from sayso.notices import counted, inform, notice
from sayso.scoring.measure import Measure, warn_if_direction_assumed
from sayso.scoring.rows import InputRows, sample_of
from sayso.scoring.scored import Scored
from sayso.stats.arrays import Codes, Floats, dense_codes
from sayso.stats.correlation import correlate_rows
from sayso.stats.resampling import Resampling
from sayso.stats.simulation import RATES, simulated_means

_FEW_ITEMS = 30


@dataclass(frozen=True)
class Simulation:
    scored: Scored
    draws: int
    results: list[Result]
    systems: list[Result]


def with_a_row_per_reply(table: Table) -> Table:
    if not holds_pairs(table.columns):
        return table
    inform(f"{table.name} has Q²'s layout: two replies a row, and the label 1 for inconsistent.")

    def read() -> Iterator[Row]:
        for number, (place, cells) in enumerate(table):
            try:
                for reply in unfolded(cells):
                    yield Row(f"{place}, {reply['system']}", reply | {"item": number})
            except ValueError as error:
                raise InputError(f"{table.name}, {place}: {error}.") from None

    return replace(Table.scan(table.name, read), paths=table.paths)


def usable_rows(rows: InputRows, labels: Floats, sample: int | None) -> Codes:
    """Find the labelled rows of the items that have replies of both kinds."""
    items = rows.layout.items
    usable = np.intersect1d(items[labels == 1], items[labels == 0])
    if not len(usable):
        raise InputError(
            f"{rows.table.name}: no item has both a consistent and an inconsistent reply. "
            "Name the column that says which rows answer the same input: --map item=COLUMN."
        )
    inform(f"{len(usable):,} of {counted(items.max() + 1, 'item')} have replies of both kinds.")
    usable = usable[sample_of(len(usable), sample)]
    if len(usable) < _FEW_ITEMS:
        notice(f"The simulation draws on only {counted(len(usable), 'item')}, so it says little.")
    return np.flatnonzero(np.isin(items, usable) & ~np.isnan(labels))


def simulate(scored: Scored, rating: Rating, items: Codes, resampling: Resampling) -> Simulation:
    (items, item_count), measures = dense_codes(items), list(scored.measures)
    scores = np.array([measure.values for measure in measures])
    means = simulated_means(scores, items, rating.values == 1, resampling)
    results, systems = [], []
    for measure, own in zip(measures, means, strict=True):
        warn_if_direction_assumed(measure)
        results.append(
            {
                "metric": measure.label,
                "origin": measure.origin,
                "human": rating.name,
                "level": "system",
                "statistic": "spearman",
                **_ranking(measure, -own if measure.higher_is_better is False else own),
                "n": item_count,
                "unscored": int(np.isnan(measure.values).sum()),
            }
        )
        systems += [
            {"metric": measure.label, "inconsistent": rate, "value": value}
            for rate, value in zip(RATES, own.mean(axis=0), strict=True)
        ]
    return Simulation(scored, resampling.resamples, results, systems)


def _ranking(measure: Measure, means: Floats) -> Result:
    correlations = correlate_rows("spearman", means, -np.array([RATES]))
    undefined = np.isnan(correlations)
    if undefined.all():
        reason = "the simulated systems' scores are all the same, or missing"
        return {"value": None, "low": None, "high": None, "reason": reason}
    if undefined.any():
        notice(
            f"{measure.label} does not tell the systems apart in "
            f"{counted(int(undefined.sum()), 'draw')}, which count as 0."
        )
    correlations[undefined] = 0
    low, high = np.percentile(correlations, [2.5, 97.5])
    return {"value": correlations.mean(), "low": low, "high": high}
