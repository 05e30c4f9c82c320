"""Any analysis, repeated for the rows of each value of a column."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from sayso.errors import InputError
from sayso.io.cells import as_list, join_key, tidy
from sayso.io.names import alike_names
from sayso.io.table import cell_at
from sayso.notices import notice, silenced
from sayso.scoring.rows import InputRows
from sayso.stats.arrays import Codes

SMALL_SLICE = 30
"""A slice with fewer independent items than this is marked."""
_MOST_VALUES = 100

T = TypeVar("T")


@dataclass(frozen=True)
class Slice:
    column: str
    value: str | None
    """None for the rows where the column is blank."""
    rows: Codes

    def labelled(self, results: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        return [
            row
            | {"slice": {self.column: self.value}}
            | {"small_slice": row.get("items", len(self.rows)) < SMALL_SLICE}
            for row in results
        ]


def slice_name(row: dict[str, Any]) -> str:
    """Name the slice that a result is about, as in language=de. Empty for all the rows."""
    named = row.get("slice") or {}
    return ", ".join(f"{column}={value or '(blank)'}" for column, value in named.items())


def _values_in(cell: Any) -> set[str]:
    """A list of tags puts its row in the slice of each."""
    try:
        listed = as_list(cell)
    except ValueError:
        listed = None
    texts = map(tidy, map(join_key, [cell] if listed is None else listed))
    # JSON, Python and Excel each spell these in their own way.
    return {text.lower() if text.lower() in ("true", "false") else text for text in texts if text}


def slices_of(rows: InputRows, columns: Iterable[str], flag: str = "--slice") -> list[Slice]:
    slices, table = [], rows.table
    for name in columns:
        column = name if name in rows.reader.columns else table.require(name, flag)
        members: dict[str, list[int]] = {}
        for position, row in enumerate(rows.rows()):
            for value in _values_in(cell_at(row.cells, column)) or ("",):
                members.setdefault(value, []).append(position)
            if len(members) > _MOST_VALUES:
                raise InputError(
                    f"{table.name}: {column!r} has more than {_MOST_VALUES} values, which is too "
                    f"many for {flag}. Add a column that puts them in a few groups."
                )
        if alike := alike_names(members):
            notice(
                f"{table.name}: {alike[0]!r} and {alike[1]!r} count as two values of {column!r}. "
                "If they are one, spell them alike."
            )
        ordered = sorted(members, key=lambda value: (not value, _as_number(value), value))
        slices += [Slice(name, value or None, np.array(members[value])) for value in ordered]
    return slices


def _as_number(value: str) -> int:
    return int(value) if value.isdecimal() and len(value) < 20 else -1


def each_slice(slices: Sequence[Slice], analyse: Callable[[Codes], T]) -> Iterator[tuple[Slice, T]]:
    """Analyse each slice's rows, without repeating the notices that all the rows gave."""
    for part in slices:
        with silenced():
            found = analyse(part.rows)
        yield part, found


def by_slice(
    slices: Sequence[Slice], analyse: Callable[[Codes], Iterable[dict[str, Any]]]
) -> list[dict[str, Any]]:
    """Give the flat results of each slice, with its name and whether it is small."""
    analysed = each_slice(slices, lambda rows: list(analyse(rows)))
    return [row for part, results in analysed for row in part.labelled(results)]
