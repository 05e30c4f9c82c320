"""People's labels on some rows, with the chance that each of those rows had of being chosen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sayso.analysis.labels import RatingReader
from sayso.errors import InputError
from sayso.io.cells import join_key
from sayso.io.numbers import parse_number
from sayso.io.sample_file import ASKED, PROBABILITY, SCALE, parse_scale
from sayso.io.table import Table, cell_at
from sayso.notices import counted, notice
from sayso.scoring.rows import InputRows
from sayso.stats.arrays import Codes, Flags, Floats
from sayso.stats.bounds import Scale
from sayso.stats.raters import Singles

_STARS, _LONGEST_RATING_SCALE = 5, 10


@dataclass(frozen=True)
class Labels:
    name: str
    values: Floats
    """One per row, NaN where there is none. Several raters' labels are averaged."""
    probabilities: Floats | None
    """NaN outside the sample. None if the labelled rows are taken for a simple random sample."""
    scale: Scale
    singles: Singles
    asked: str = ""
    """The question that the sample put to people."""
    warning: str | None = None

    @property
    def is_labelled(self) -> Flags:
        return ~np.isnan(self.values)

    @property
    def is_sampled(self) -> Flags:
        return self.is_labelled if self.probabilities is None else ~np.isnan(self.probabilities)

    @property
    def is_pass_fail(self) -> bool:
        return self.scale == (0, 1) and bool(np.isin(self.singles.values, (0, 1)).all())

    def take(self, rows: Codes) -> "Labels":
        """Keep some rows, in any order. `singles` stays that of all the rows."""
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return replace(self, values=self.values[rows], probabilities=probabilities)


def _probabilities(reader: RatingReader, is_labelled: Flags) -> Floats:
    """Read each row's probability. A top-up raises those of the earlier rows, so take the most."""
    found = np.full(len(is_labelled), np.nan)
    for position, places in enumerate(reader.places(PROBABILITY)):
        for table, row, column in places:
            try:
                value = parse_number(cell_at(row.cells, column), decimal_comma=table.decimal_comma)
            except ValueError:
                value = math.inf
            if value < 0 or value > 1 or (value == 0 and is_labelled[position]):
                raise InputError(
                    f"{table.name}, {row.place}, column {column!r}: {cell_at(row.cells, column)!r} "
                    "is not above 0 and at most 1. Restore it from the file that `sayso sample` "
                    "wrote."
                )
            found[position] = np.fmax(found[position], value or math.nan)
    return found


def _recorded(reader: RatingReader, name: str) -> list[str]:
    """Collect the distinct values that a sample's files hold in one of its own columns."""
    places = (place for found in reader.places(name) for place in found)
    cells = (join_key(cell_at(row.cells, column)) for _, row, column in places)
    return list(dict.fromkeys(filter(None, cells))) if reader.is_in_files(name) else []


def _scale(values: Floats, given: Scale | None, name: str) -> Scale:
    lowest, highest = float(values.min()), float(values.max())
    if given and not given[0] <= lowest <= highest <= given[1]:
        raise InputError(
            f"{name!r} has labels from {lowest:g} to {highest:g}, but its scale is {given[0]:g} to "
            f"{given[1]:g}. Correct the labels, or give the right --scale."
        )
    if given or 0 <= lowest <= highest <= 1:
        return given or (0, 1)
    if lowest >= 1 and highest <= _LONGEST_RATING_SCALE:
        lowest, highest = 1, max(highest, _STARS)
    elif lowest == highest:
        lowest, highest = sorted((0, highest))
    notice(f"{name} is taken to run from {lowest:g} to {highest:g}. If not, give --scale.")
    return lowest, highest


def _mismatch(data: InputRows, probabilities: Floats, is_labelled: Flags) -> str | None:
    """The rows of a sample, each counted by its weight, should add up to about the file."""
    weights, name = 1 / probabilities[~np.isnan(probabilities)], data.table.name
    if is_labelled.mean() > 0.5 and weights.sum() > 3 * len(data):
        raise InputError(
            f"{name} seems to hold only the sample. Give the whole log, and the sample as --labels."
        )
    if abs(weights.sum() - len(data)) <= 2 * math.sqrt(float(weights @ (weights - 1)) + 1):
        return None
    return (
        f"the sample's rows stand for about {weights.sum():,.0f} rows, but {name} has "
        f"{len(data):,}. If that file has changed since, draw a new sample"
    )


def collect_labels(
    reader: RatingReader, data: InputRows, human: str, positive: object, scale: object = None
) -> Labels:
    [rating] = reader.read([human], (), positive)
    values, is_labelled = rating.values, ~np.isnan(rating.values)
    stated = _recorded(reader, SCALE)[:1] if scale is None and positive is None else []
    ends = None if scale is None else parse_scale(scale)
    ends = parse_scale(stated[0], SCALE) if stated else ends
    asked = _recorded(reader, ASKED)
    if len(asked) > 1:
        notice(f"The labels answer different questions: {asked[0]!r} and {asked[1]!r}.")
    known = _scale(rating.singles.values, ends, human)
    labels = Labels(human, values, None, known, rating.singles, asked[0] if asked else "")

    probabilities = _probabilities(reader, is_labelled)
    if np.isnan(probabilities[is_labelled]).all():
        if not is_labelled.all():
            notice(
                f"{data.table.name}: there is no {PROBABILITY}, so the "
                f"{counted(int(is_labelled.sum()), 'labelled row')} are taken for a simple random "
                "sample. If they were picked in any other way, the estimate is biased: use "
                "`sayso sample`."
            )
        return labels
    if not reader.is_in_files(PROBABILITY) and np.mean(~np.isnan(probabilities)) > 0.5:
        # The data records every row's chance, whether or not the row was drawn.
        probabilities[~is_labelled] = np.nan
    is_sampled = ~np.isnan(probabilities)
    if stray := int((is_labelled & ~is_sampled).sum()):
        notice(f"Left out {counted(stray, 'labelled row')} with no {PROBABILITY}.")
    if blank := int((is_sampled & ~is_labelled).sum()):
        notice(
            f"No label yet in {blank:,} of the sample's {counted(int(is_sampled.sum()), 'row')}. "
            "The estimate takes them to be like labelled rows with the same score."
        )
    values = np.where(is_sampled, values, np.nan)
    warning = _mismatch(data, probabilities, is_labelled)
    return replace(labels, values=values, probabilities=probabilities, warning=warning)


def read_labels(
    data: InputRows,
    human: str,
    labels: Sequence[Table],
    on: Sequence[str],
    positive: object,
    scale: object = None,
) -> Labels:
    return collect_labels(RatingReader(data, labels, on, [human]), data, human, positive, scale)
