"""Columns of numbers from a table, with errors that name the row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sayso.io.numbers import parse_column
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
    def place_of(position: int) -> str:
        return workload.entries_at([position])[position].row.place

    return np.fromiter(parse_column(workload.table, column, cells, place_of), float, len(cells))
