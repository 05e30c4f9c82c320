"""Columns of numbers from a table, with errors that name the row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sayso.errors import InputError
from sayso.io.numbers import parse_number, uses_decimal_comma
from sayso.io.table import cell_at
from sayso.scoring.workload import Workload
from sayso.stats.arrays import Floats


def read_cells(workload: Workload, columns: Sequence[str]) -> dict[str, list[Any]]:
    cells: dict[str, list[Any]] = {column: [] for column in columns}
    for entry in workload if columns else ():
        for column, values in cells.items():
            values.append(cell_at(entry.row.cells, column))
    return cells


def numeric_column(workload: Workload, column: str, cells: Sequence[Any]) -> Floats:
    decimal_comma = uses_decimal_comma(cells, likely=workload.table.decimal_comma)
    values = np.empty(len(cells))
    for position, cell in enumerate(cells):
        try:
            values[position] = parse_number(cell, decimal_comma=decimal_comma)
        except ValueError as error:
            place = workload.entries_at([position])[position].row.place
            raise InputError(
                f"{workload.table.name}, {place}, column {column!r}: {error}."
            ) from None
    return values
