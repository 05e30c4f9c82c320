"""From a grid of cells, as CSV and spreadsheets hold them, to a table with a header."""

import math
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile, zip_longest
from typing import Any, NamedTuple

from sayso.errors import InputError, excerpt
from sayso.io.cells import is_blank
from sayso.io.columns import KNOWN_NAMES
from sayso.io.numbers import parse_number
from sayso.io.table import Row, Table, normal_name
from sayso.notices import counted, notice

HEADER_SEARCH_ROWS = 30
_TOTAL_LABEL = re.compile(r"((grand )?totals?|sum|average|mean):?", re.IGNORECASE)
_TOTAL_FORMULA = re.compile(r"=(SUM|AVERAGE|COUNTA?|SUBTOTAL)\(", re.IGNORECASE)
_MOST_TOTALS_ROWS = 4
_MARKDOWN_RULE = re.compile(r"\s*:?-{3,}:?\s*")
_BARE_UNIT = re.compile(r"[-–—%$€£]|\d+ ?(-|–|to) ?\d+|m?s|sec|pts|points|stars|words|tokens")
_UNIT = re.compile(r"\(.{1,20}\)|\[[^\"'{]{1,20}\]")


class Line(NamedTuple):
    number: int
    cells: Sequence[Any]

    @property
    def filled(self) -> list[Any]:
        return [cell for cell in self.cells if not is_blank(cell)]

    @property
    def is_empty(self) -> bool:
        return all(map(is_blank, self.cells))


Grid = Callable[[], Iterator[Line]]


def first_lines(lines: Iterator[Line]) -> list[Line]:
    return list(islice((line for line in lines if not line.is_empty), HEADER_SEARCH_ROWS))


def known_names(line: Line, expected: Collection[str]) -> int:
    """Count the distinct column names on a line that the run is looking for."""
    names = {normal_name(cell) for cell in line.cells if isinstance(cell, str) and len(cell) < 200}
    return len(names.intersection(expected))


def _width(line: Line) -> int:
    """Count the distinct names that a line would give, with pandas' unnamed first column."""
    return len({str(cell) for cell in line.filled}) + is_blank(line.cells[0])


def find_header(lines: Sequence[Line], expected: Collection[str]) -> Line:
    """Pick the header among the first lines, which may begin with titles or export details."""
    best = max(lines, key=lambda line: (known_names(line, expected), _width(line)))
    known = known_names(best, expected)
    above = lines[: lines.index(best)]
    # A data row can hold words such as "question" and "answer", too. A header then stands above
    # it, as wide as it is, and with no gap as there is below export details.
    for line in above:
        if known_names(line, expected) and _width(line) >= _width(best):
            below = lines[lines.index(line) + 1]
            if _width(line) > 2 or below.number == line.number + 1:
                return line
    if known >= 2 or (known and all(len(line.filled) < len(best.filled) for line in above)):
        return best
    widest = max(len(line.filled) for line in lines)
    return next(line for line in lines if 2 * len(line.filled) > widest)


def grid_table(name: str, grid: Grid, expected: Collection[str], *, unit: str) -> Table:
    """Find the header and check the body. `unit` is what places are counted in: line or row."""
    head = first_lines(grid())
    if not head:
        raise InputError(f"{name}: the file is empty.")
    header = find_header(head, expected)
    if header is not head[0]:
        notice(f"{name}: the header is on {unit} {header.number}; skipped what stands above it.")
    body = _Body(name, unit, grid, header)
    columns = body.columns()

    def read() -> Iterator[Row]:
        for line in body:
            cells = [*line.cells, *[None] * (len(header.cells) - len(line.cells))]
            yield Row(f"{unit} {line.number}", {key: cells[at] for at, key in columns.items()})

    return Table(name, tuple(columns.values()), sum(1 for _ in body), read)


class _Body:
    """The data lines below a header."""

    def __init__(self, name: str, unit: str, grid: Grid, header: Line) -> None:
        self._name, self._unit, self._grid, self._header = name, unit, grid, header
        self._used = {at for at, cell in enumerate(header.cells) if not is_blank(cell)}
        self._first, self._last = header.number + 1, header.number
        self._repeats: set[int] = set()
        self._inspect()

    def _filled_lines(self) -> Iterator[Line]:
        # In a single column, "" is how a program writes an empty value.
        return (
            line
            for line in self._grid()
            if line.number >= self._first
            and (not line.is_empty or (line.cells == [""] and len(self._header.cells) == 1))
        )

    def _inspect(self) -> None:
        width = len(self._header.cells)
        unnamed = set(range(width)) - self._used
        short = first_short = 0
        tail: deque[Line] = deque(maxlen=_MOST_TOTALS_ROWS)
        for line in self._filled_lines():
            if not tail and self._belongs_to_header(line):
                notice(f"{self._place(line)}: skipped a row of units or dashes.")
                self._first = line.number + 1
                continue
            if self._repeats_header(line):
                notice(f"{self._place(line)}: skipped a repeat of the header.")
                self._repeats.add(line.number)
                continue
            if len(line.cells) > width and not all(map(is_blank, line.cells[width:])):
                raise InputError(
                    f"{self._place(line)}: {len(line.cells)} cells, but the header has {width}. "
                    "Put double quotes around text that holds the separator."
                )
            if len(line.cells) <= max(self._used):
                short, first_short = short + 1, first_short or line.number
            self._used |= {at for at in unnamed if at < len(line.cells) and line.cells[at]}
            tail.append(line)
        if short:
            notice(
                f"{self._name}: {counted(short, 'row')} with fewer cells than the header (first on "
                f"{self._unit} {first_short}); the missing cells count as blank."
            )
        if tail:
            self._last = tail[-1].number
            self._drop_totals(list(tail))

    def _drop_totals(self, tail: list[Line]) -> None:
        labelled = list(takewhile(_has_total_label, reversed(tail)))[::-1]
        first = next((line for line in labelled if self._is_totals_row(line)), None)
        if first:
            for line in labelled[labelled.index(first) :]:
                notice(f"{self._place(line)}: skipped a totals row.")
            self._last = first.number - 1

    def _place(self, line: Line) -> str:
        return f"{self._name}, {self._unit} {line.number}"

    def _belongs_to_header(self, line: Line) -> bool:
        texts = [str(cell) for cell in line.filled]
        if len(texts) > 1 and all(map(_MARKDOWN_RULE.fullmatch, texts)):
            return True
        # In a narrow file, "(laughs)" is more likely a reply than a unit.
        return len(self._used) > 2 and all(
            _is_unit(str(cell).strip(), str(name))
            for name, cell in zip_longest(self._header.cells, line.cells)
            if not is_blank(cell)
        )

    def _repeats_header(self, line: Line) -> bool:
        """Files joined with `cat` keep their headers, and their byte-order marks."""
        names = self._header.cells
        if len(names) < 2 or line.cells[1:] != names[1:]:
            return False
        return str(line.cells[0]).lstrip("\ufeff").strip('"') == str(names[0])

    def _is_totals_row(self, last: Line) -> bool:
        """Whether a label such as "Total" stands beside a figure that does sum or average."""
        figures = last.filled[1:]
        if figures and all(_TOTAL_FORMULA.match(str(figure)) for figure in figures):
            return True
        if not figures or any(math.isnan(_number(figure)) for figure in figures):
            return not figures and len(self._used) > 2
        sums: dict[int, float] = dict.fromkeys(range(len(self._header.cells)), 0.0)
        counts: Counter[int] = Counter()
        for line in self._filled_lines():
            for at, number in enumerate(map(_number, line.cells)):
                if line.number < last.number and not math.isnan(number):
                    sums[at] += number
                    counts[at] += 1
        return any(
            math.isclose(_number(cell), figure, rel_tol=1e-3, abs_tol=0.051)
            for at, cell in enumerate(last.cells)
            if counts[at] > 1
            for figure in (sums[at], sums[at] / counts[at])
        )

    def columns(self) -> dict[int, str]:
        """Name the columns that have a name or a value. pandas' index column stays unnamed."""
        places: dict[str, int] = {}
        for at in sorted(self._used):
            cell = self._header.cells[at]
            name = "" if is_blank(cell) else str(cell).lstrip("\ufeff").strip()
            if not name and at > 0:
                name = f"column {at + 1}"
            if name in places:
                raise InputError(
                    f"{self._place(self._header)}: two columns are named {excerpt(name)}. "
                    "Rename one, or add a header if this is a row of data."
                )
            places[name] = at
        return {at: name for name, at in places.items()}

    def __iter__(self) -> Iterator[Line]:
        # With a single column, an empty line is an empty value.
        keep_empty = len(self._used) == 1
        for line in self._grid():
            is_data = self._first <= line.number <= self._last and line.number not in self._repeats
            if is_data and (keep_empty or not line.is_empty):
                yield line


def _has_total_label(line: Line) -> bool:
    return any(_TOTAL_LABEL.fullmatch(str(label).strip()) for label in line.filled[:1])


def _is_unit(text: str, column: str) -> bool:
    holds_text = normal_name(column) in KNOWN_NAMES
    return bool(_UNIT.fullmatch(text) or (not holds_text and _BARE_UNIT.fullmatch(text)))


def _number(cell: Any) -> float:
    for decimal_comma in (False, True):
        with suppress(ValueError):
            return parse_number(cell, decimal_comma=decimal_comma)
    return math.nan
