"""Collecting ratings, from the scored file or from a second one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sayso.analysis.label_check import check_same_responses, counterpart
from sayso.analysis.ratings import Answer, Rating, RatingCells
from sayso.errors import InputError, excerpt, quoted
from sayso.io.cells import join_key
from sayso.io.table import Row, Table, cell_at
from sayso.notices import counted, notice
from sayso.scoring.rows import InputRows

Key = tuple[str, ...]


def _key(row: Row, columns: Sequence[str]) -> Key:
    return tuple(join_key(cell_at(row.cells, column)) for column in columns)


def _joined_rows(
    data: InputRows, labels: Table, on: Sequence[str], ratings: Sequence[str]
) -> list[list[Row]]:
    """For each row of the data, find its rows in `labels`. Several are several raters."""
    table, purpose = data.table, "--on, which joins the two files"
    ours = [] if on else list(data.mapping.columns("id"))
    if not on and not ((ours or table.find("id")) and labels.find("id")):
        shared = [name for name in labels.columns if table.find(name)]
        raise InputError(
            f"{table.name} and {labels.name} do not both have a column 'id'. Name the one that "
            "joins them with --on. "
            + (f"They share {quoted(shared)}." if shared else "They share no column's name.")
        )
    # With --unit turns, the reader adds the turn's number as a column.
    ours = ours or [
        name if name in data.reader.columns else table.require(name, purpose)
        for name in on or ["id"]
    ]
    theirs = [labels.require(name, purpose) for name in on or ["id"]]
    by_key: dict[Key, list[Row]] = {}
    for row in labels:
        by_key.setdefault(_key(row, theirs), []).append(row)
    joined: list[list[Row]] = []
    seen: dict[Key, str] = {}
    system = counterpart(data, labels, "system", ratings)
    further = "turn" if data.reader.unit == "turns" else system or "system"
    for entry in data:
        key = _key(entry.row, ours)
        joined.append(by_key.get(key, []) if any(key) else [])
        if joined[-1] and seen.setdefault(key, entry.row.place) != entry.row.place:
            raise InputError(
                f"{table.name}: {seen[key]} and {entry.row.place} share the key "
                f"{excerpt(','.join(key))}, so its rating fits both. Add a column, as in "
                f"--on {','.join(ours)},{further}."
            )
        if system and len({join_key(cell_at(row.cells, system)) for row in joined[-1]} - {""}) > 1:
            raise InputError(
                f"{labels.name}: the key {excerpt(','.join(key))} (first on {joined[-1][0].place}) "
                f"is rated for several systems. Join with --on {','.join(ours)},{system}."
            )
    if not seen:
        example = excerpt(",".join(next(iter(by_key))))
        raise InputError(
            f"{labels.name}: none of its keys, such as {example}, is in {table.name} under "
            f"{', '.join(ours)}. Name the shared column with --on."
        )
    check_same_responses(data, labels, joined, ratings)
    if unmatched := [rows for key, rows in by_key.items() if key not in seen]:
        lost = counted(sum(map(len, unmatched)), "row")
        notice(
            f"{labels.name}: no match in {table.name} for {lost} "
            f"(first on {unmatched[0][0].place})."
        )
    if any(len(rows) > 1 for rows in joined):
        notice(
            f"{labels.name}: rows with the same key are taken as different raters, and averaged."
        )
    return joined


class RatingReader:
    def __init__(
        self,
        data: InputRows,
        labels: Table | None,
        on: Sequence[str],
        ratings: Sequence[str] = (),
    ) -> None:
        self._data, self._labels = data, labels
        if on and labels is None:
            raise InputError("--on names the column that joins --labels. Give --labels too.")
        self._joined = _joined_rows(data, labels, on, ratings) if labels else []

    def _table_with(self, name: str) -> Table:
        table = self._data.table
        if self._labels and (self._labels.find(name) is not None or table.find(name) is None):
            if table.find(name) is not None:
                notice(
                    f"Both files have a column {name!r}; the one in {self._labels.name} is used."
                )
            return self._labels
        return table

    def _cells(self, name: str, columns: Sequence[str], flag: str, positive: object) -> RatingCells:
        table = self._table_with(columns[0])
        found = [table.require(column, flag) for column in columns]
        groups = self._joined if table is self._labels else ([row] for row in self._data.rows())
        rows = [
            [
                Answer(f"{table.name}, {row.place}", cell_at(row.cells, column))
                for row in group
                for column in found
            ]
            for group in groups
        ]
        return RatingCells(name, rows, positive, decimal_comma=table.decimal_comma)

    def read(self, humans: Sequence[str], raters: Sequence[str], positive: object) -> list[Rating]:
        """Read each named rating. With only `raters`, their mean is the rating."""
        if raters and len(humans) > 1:
            raise InputError(
                "--raters are the people behind one rating. Give one --human, or none."
            )
        main = [self._cells(name, [name], "--human", positive) for name in humans]
        main = main or [self._cells("raters", raters, "--raters", positive)]
        if positive is not None and not any(cells.has_positive for cells in main):
            raise InputError(
                f"--positive {positive} must be one of two labels, or one of several in words, but "
                f"{main[0].name!r} holds {main[0].classes()}."
            )
        ratings = []
        for cells in main:
            rating = cells.read(as_labels=cells.has_positive)
            if np.isnan(rating.values).all():
                raise InputError(f"No row has a rating in {cells.name!r}.")
            if humans and (singles := raters or self._beside(cells.name)):
                single = self._cells(cells.name, singles, "--raters", positive)
                rating = replace(rating, singles=single.read(as_labels=single.has_positive).singles)
            ratings.append(rating)
        return ratings

    def _beside(self, name: str) -> list[str]:
        """Find the single ratings that the data sets keep beside a mean."""
        column = f"{name}_raters"
        return [] if self._table_with(name).find(column) is None else [column]
