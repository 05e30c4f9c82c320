"""Collecting ratings, from the scored file or from others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from sayso.analysis.label_join import joined_rows
from sayso.analysis.ratings import Answer, Rating, RatingCells
from sayso.errors import InputError
from sayso.io.cells import is_blank, join_key
from sayso.io.label_studio import by_annotation
from sayso.io.sample_file import RATER
from sayso.io.table import Row, Table, cell_at
from sayso.notices import notice
from sayso.scoring.rows import InputRows

Found = list[tuple[Table, Row, str]]
"""Where a column's cells for one row are."""


def rater_of(table: Table, row: Row) -> str:
    return join_key(row.cells.get(RATER)) or table.name


def _latest(found: Found) -> Found:
    """Where one rater's answer is in several files, as after saving twice, keep the last file's."""
    given = [
        (table, row, column)
        for table, row, column in found
        if not is_blank(cell_at(row.cells, column))
    ]
    last = {rater_of(table, row): table for table, row, _ in given}
    return [
        (table, row, column)
        for table, row, column in given
        # Rows from Python have no name to tell their raters apart.
        if last[rater_of(table, row)] is table or not (row.cells.get(RATER) or table.paths)
    ]


class RatingReader:
    def __init__(
        self, data: InputRows, labels: Sequence[Table], on: Sequence[str], ratings: Sequence[str]
    ) -> None:
        self._data, self._files = data, list(map(by_annotation, labels))
        if on and not self._files:
            raise InputError("--on names the column that joins --labels. Give --labels too.")
        self._joined = [joined_rows(data, table, on, ratings) for table in self._files]

    def _tables_with(self, name: str) -> list[Table]:
        """Return the label files that have a column, or else the data if it has."""
        found = [table for table in self._files if table.find(name) is not None]
        return found or [self._data.table] * (self._data.table.find(name) is not None)

    def is_in_files(self, name: str) -> bool:
        return any(table.find(name) is not None for table in self._files)

    def places(self, name: str) -> Iterator[Found]:
        """For each row of the data, find its cells in a column. There may be no such column."""
        if not self.is_in_files(name):
            table, column = self._data.table, self._data.table.find(name)
            return ([(table, row, column)] if column else [] for row in self._data.rows())
        columns = [table.find(name) for table in self._files]
        return (
            [
                (table, row, column)
                for table, rows, column in zip(self._files, each, columns, strict=True)
                if column is not None
                for row in rows
            ]
            for each in zip(*self._joined, strict=True)
        )

    def answered(self, name: str) -> Iterator[Found]:
        return map(_latest, self.places(name))

    def _answers(self, name: str, flag: str) -> Iterable[list[Answer]]:
        data = self._data.table
        if not self._tables_with(name):
            (self._files or [data])[0].require(name, flag)
        if self.is_in_files(name):
            if data.find(name) is not None:
                names = " and ".join(table.name for table in self._tables_with(name))
                notice(f"Both files have a column {name!r}; the one in {names} is used.")
            for table in self._files:
                if flag == "--human" and table.find(name) is None:
                    notice(f"{table.name} has no column {name!r}, so it adds no ratings to it.")
        return (
            [
                Answer(f"{table.name}, {row.place}", cell_at(row.cells, column))
                for table, row, column in found
            ]
            for found in self.answered(name)
        )

    def _cells(self, name: str, columns: Sequence[str], flag: str, positive: object) -> RatingCells:
        by_column = [self._answers(column, flag) for column in columns]
        rows = [
            [answer for found in each for answer in found] for each in zip(*by_column, strict=True)
        ]
        if self.is_in_files(columns[0]) and any(len(row) > len(columns) for row in rows):
            names = " and ".join(table.name for table in self._tables_with(columns[0]))
            notice(f"{names}: rows with the same key are taken as different raters, and averaged.")
        decimal_comma = any(table.decimal_comma for table in self._tables_with(columns[0]))
        return RatingCells(name, rows, positive, decimal_comma=decimal_comma)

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
        return [column] if any(table.find(column) for table in self._tables_with(name)) else []
