"""Finding the header in a grid of cells."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from types import MappingProxyType
from typing import Any, NamedTuple

from sayso.io.cells import is_blank
from sayso.io.table import normal_name

HEADER_SEARCH_ROWS = 30


class Line(NamedTuple):
    number: int
    cells: Sequence[Any]
    formats: Mapping[int, str] = MappingProxyType({})
    """By position, the formats under which a workbook shows a cell otherwise than it is stored."""

    @property
    def filled(self) -> list[Any]:
        return [cell for cell in self.cells if not is_blank(cell)]

    @property
    def is_empty(self) -> bool:
        return all(map(is_blank, self.cells))

    def cell(self, position: int) -> Any:
        return self.cells[position] if position < len(self.cells) else None


@dataclass(frozen=True)
class Hints:
    """What a run knows about a table before reading it. Names are in their normal form."""

    expected: Collection[str]
    responses: Collection[str]
    """The names that the column of responses can have."""
    header_row: int | None = None


def first_lines(lines: Iterable[Line]) -> list[Line]:
    return list(islice((line for line in lines if not line.is_empty), HEADER_SEARCH_ROWS))


def name_in(cell: Any) -> str:
    """Return the name that a cell would give its column, or "" if it could give none."""
    if not isinstance(cell, str) or len(cell) >= 200:
        return ""
    # Files joined with `cat` keep their byte-order marks, which hide an opening quote.
    return normal_name(cell.lstrip("\ufeff").strip('"'))


def known_names(line: Line, expected: Collection[str]) -> int:
    """Count the distinct column names on a line that the run is looking for."""
    names = {normal_name(cell) for cell in line.cells if isinstance(cell, str) and len(cell) < 200}
    return len(names.intersection(expected))


def _width(line: Line) -> int:
    """Count the distinct names that a line would give, with pandas' unnamed first column."""
    return len({str(cell) for cell in line.filled}) + is_blank(line.cells[0])


def find_header(lines: Sequence[Line], hints: Hints) -> Line:
    """Pick the header among the first lines, which may begin with titles or export details."""
    if hints.header_row:
        return lines[0]
    best = max(lines, key=lambda line: (known_names(line, hints.expected), _width(line)))
    known = known_names(best, hints.expected)
    above = lines[: lines.index(best)]
    # A data row can hold words such as "question" and "answer", too. A header then stands above
    # it, as wide as it is, and with no gap as there is below export details.
    for line in above:
        if known_names(line, hints.expected) and _width(line) >= _width(best):
            below = lines[lines.index(line) + 1]
            if _width(line) > 2 or below.number == line.number + 1:
                return line
    if known >= 2 or (known and all(len(line.filled) < len(best.filled) for line in above)):
        return best
    widest = max(len(line.filled) for line in lines)
    return next(line for line in lines if 2 * len(line.filled) > widest)


def rival_header(lines: Sequence[Line], header: Line, expected: Collection[str]) -> Line | None:
    """Return a line above `header` that could head a table in which `header` is a record."""
    position = lines.index(header)
    if not position or known_names(header, expected) == len(header.filled):
        return None
    if _width(header) <= 2 and lines[position - 1].number < header.number - 1:
        return None
    as_wide = list(
        takewhile(lambda line: _width(line) >= _width(header), lines[position - 1 :: -1])
    )
    # One line of other names above the header is common. Below it, names are then no values.
    names_are_values = any(
        known_names(line, expected) and line.cells[1:] != header.cells[1:]
        for line in lines[position + 1 :]
    )
    return as_wide[-1] if len(as_wide) > 1 or (as_wide and names_are_values) else None
