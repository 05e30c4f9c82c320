"""Rows from any origin, readable more than once."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from sayso.errors import InputError, did_you_mean, quoted
from sayso.io.limits import MOST_COLUMNS, check_columns
from sayso.io.printed import decode_structure


class Row(NamedTuple):
    place: str
    """Where a person finds the row, such as "line 7"."""
    cells: Mapping[str, Any]


row_from_tuple = partial(tuple.__new__, Row)
"""Twice as fast as calling the class, which tells over a million rows."""


@lru_cache(maxsize=4096)
def normal_name(name: str) -> str:
    """Ignore letter case, and whether words are joined by spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]+", "_", name.lstrip("\ufeff").strip()).casefold()


def cell_at(cells: Mapping[str, Any], column: str) -> Any:
    """Read a column, or a dotted path into nested objects and lists. What is absent is None."""
    if column in cells:
        return cells[column]
    for dot in re.finditer(r"\.", column):
        inner = cells.get(column[: dot.start()])
        if isinstance(inner, str) and inner.startswith(("{", "[")):
            inner = decode_structure(inner)
        if isinstance(inner, list | tuple):
            inner = {str(position): value for position, value in enumerate(inner)}
        if isinstance(inner, Mapping):
            return cell_at(inner, column[dot.end() :])
    return None


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[str, ...]
    size: int
    read: Callable[[], Iterator[Row]]
    paths: tuple[Path, ...] = ()
    """The files behind the table, which no output may replace."""
    decimal_comma: bool = False
    """Whether the file as a whole suggests that 1,234 is a little over one."""

    @classmethod
    def scan(cls, name: str, read: Callable[[], Iterator[Row]]) -> "Table":
        """Read once to count the rows and to find every column, which JSON does not declare."""
        columns: dict[str, Any] = {}
        size = 0
        for row in read():
            columns.update(row.cells)
            size += 1
            if len(columns) > MOST_COLUMNS:
                check_columns(f"{name}, {row.place}", len(columns))
        return cls(name, tuple(columns), size, read)

    @classmethod
    def of(cls, name: str, rows: Iterable[Mapping[str, Any]]) -> "Table":
        numbered = [Row(f"row {number}", cells) for number, cells in enumerate(rows, 1)]
        return cls.scan(name, numbered.__iter__)

    def __iter__(self) -> Iterator[Row]:
        return self.read()

    def find(self, name: str) -> str | None:
        """Return the column or dotted path that a user means by `name`, if there is one."""
        if name in self.columns:
            return name
        alike = [column for column in self.columns if normal_name(column) == normal_name(name)]
        if len(alike) > 1:
            raise InputError(f"{self.name}: {name!r} could be {quoted(alike)}. Type one exactly.")
        if alike:
            return alike[0]
        if any(name.startswith(column + ".") for column in self.columns):
            return name if any(cell_at(row.cells, name) is not None for row in self) else None
        return None

    def require(self, name: str, purpose: str) -> str:
        column = self.find(name)
        if column is None:
            raise InputError(
                f"{self.name}: no column {name!r} for {purpose}.{did_you_mean(name, self.columns)} "
                f"The columns are {quoted(self.columns)}."
            )
        return column
