"""Whether a metric puts simulated systems in the order of their consistency."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sayso.analysis.labels import RatingReader
from sayso.analysis.measures import (
    Measure,
    Request,
    choices_of,
    columns_of,
    gather,
    warn_if_direction_assumed,
)
from sayso.analysis.meta import Question
from sayso.analysis.summary import Result
from sayso.errors import InputError
from sayso.io.columns import map_fields
from sayso.io.formats.q2_pairs import holds_pairs, unfolded
from sayso.io.table import Row, Table
from sayso.notices import counted, inform, notice
from sayso.scoring.settings import Settings
from sayso.scoring.workload import Workload
from sayso.stats.arrays import Codes, Floats, dense_codes
from sayso.stats.correlation import correlate_rows
from sayso.stats.simulation import RATES, simulated_means

_FEW_ITEMS = 30


@dataclass(frozen=True)
class Simulation:
    workload: Workload
    measures: list[Measure]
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


def _usable_rows(workload: Workload, labels: Floats) -> Codes:
    """Find the labelled rows of the items that have replies of both kinds."""
    items = workload.layout.items
    usable = np.intersect1d(items[labels == 1], items[labels == 0])
    if not len(usable):
        raise InputError(
            f"{workload.table.name}: no item has both a consistent and an inconsistent reply. "
            "Name the column that says which rows answer the same input: --map item=COLUMN."
        )
    inform(f"{len(usable):,} of {counted(items.max() + 1, 'item')} have replies of both kinds.")
    usable = usable[workload.settings.sampled(len(usable))]
    if len(usable) < _FEW_ITEMS:
        notice(f"The simulation draws on only {counted(len(usable), 'item')}, so it says little.")
    return np.flatnonzero(np.isin(items, usable) & ~np.isnan(labels))


def simulate(
    table: Table, requests: Sequence[Request], question: Question, settings: Settings
) -> Simulation:
    for choice in choices_of(requests):
        if choice.metric.level == "system":
            raise InputError(f"{choice.label} gives no score to a row, which simulate needs.")
    taken = [*(table.find(name) or name for name in question.humans), *columns_of(requests)]
    mapping = map_fields(table, settings.map, taken=taken)
    workload = Workload(table, mapping, choices_of(requests), settings)
    workload.announce()
    [rating] = RatingReader(workload, None, ()).read(question.humans, (), question.positive)
    if not rating.is_binary:
        raise InputError(
            f"{table.name}: {rating.name!r} must hold two labels, with 1 for consistent. For other "
            "labels, name the good one with --positive."
        )
    rows = _usable_rows(workload, rating.values)
    items, item_count = dense_codes(workload.layout.items[rows])
    workload = workload.select(rows)
    measures = gather(workload, requests, question.lower_is_better)
    scores = np.array([measure.values for measure in measures])
    means = simulated_means(scores, items, rating.values[rows] == 1, settings.resampling)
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
    return Simulation(workload, measures, results, systems)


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
