"""CSV and TSV, with whichever separator the file uses."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from sayso.errors import InputError
from sayso.io import limits
from sayso.io.formats.grid import grid_table
from sayso.io.formats.header import HEADER_SEARCH_ROWS, Hints, Line, find_header, known_names
from sayso.io.numbers import with_decimal_mark
from sayso.io.source import Source
from sayso.io.table import Table
from sayso.notices import notice

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_LINE_END = re.compile(r"\r\n?|\n")
_LARGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class _Dialect:
    source: Source
    separator: str
    first_line: int = 1
    padded: bool = False
    """Whether a space follows each separator."""
    quoted: bool = True
    strict: bool = True
    bare_na: bool = False
    """Whether every text is in quotes, as R writes it, so that NA without them is missing."""

    def lines(self) -> Iterator[Line]:
        number = offset = self.first_line
        size = 0
        written: list[str] = []

        def counted_lines() -> Iterator[str]:
            nonlocal size
            for line in islice(self.source.lines(newline=""), offset - 1, None):
                size += len(line)
                if size > limits.LONGEST_ROW:
                    raise limits.row_too_long(f"{self.source.name}, line {number}")
                written.append(line)
                yield line

        reader = csv.reader(
            counted_lines(),
            delimiter=self.separator,
            skipinitialspace=self.padded,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            strict=self.strict,
        )
        try:
            for cells in reader:
                if len(cells) > limits.MOST_COLUMNS:
                    limits.check_columns(f"{self.source.name}, line {number}", len(cells))
                has_na = self.bare_na and "NA" in cells
                yield Line(number, self._without_na(cells, "".join(written)) if has_na else cells)
                number, size = reader.line_num + offset, 0
                written.clear()
        except csv.Error as error:
            raise InputError(
                f"{self.source.name}, line {number}: a double quote is unclosed or out of "
                f'place ({error}). Inside a quoted cell, write each quote twice (""). If '
                f"{self.separator!r} is not what separates the cells, name the --delimiter."
            ) from None

    def as_written(self, text: str) -> list[str]:
        """Split a row into its cells, of which the quoted ones become one double quote."""
        return _QUOTED_CELL.sub('"', text).rstrip("\r\n").split(self.separator)

    def _without_na(self, cells: list[str], text: str) -> list[str | None]:
        bare = {column for column, cell in enumerate(self.as_written(text)) if cell == "NA"}
        return [
            None if column in bare and cell == "NA" else cell for column, cell in enumerate(cells)
        ]


def separator_named(delimiter: object) -> str:
    separator = _SEPARATOR_NAMES.get(str(delimiter).lower(), delimiter)
    if not isinstance(separator, str) or len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"--delimiter must be one character, tab or space, not {delimiter!r}.")
    return separator


def read_delimited(source: Source, hints: Hints, delimiter: str | None = None) -> Table:
    allow_long_cells()
    with source.text() as stream:
        declared = _SEPARATOR_LINE.fullmatch(stream.readline(limits.MOST_COLUMNS))
    if delimiter is not None:
        separators = separator_named(delimiter)
    elif declared:
        separators = declared[1]
    else:
        separators = "\t,;|" if source.suffix in (".tsv", ".tab") else ",\t;|"
    first_line = hints.header_row or (2 if declared else 1)
    candidates = [_Dialect(source, separator, first_line) for separator in separators]
    dialect = max(candidates, key=lambda dialect: _fit(dialect, hints))
    if head := _head(dialect):
        dialect = _with_quoting(dialect, find_header(head, hints))
    table = grid_table(source.name, dialect.lines, hints, unit="line")
    if dialect.separator == ",":
        return table
    return with_decimal_mark(table, semicolons=dialect.separator == ";")


def _head(dialect: _Dialect) -> list[Line]:
    """Stop at a line that is past a limit, as it may be only under this separator."""
    head: list[Line] = []
    with suppress(InputError):
        lines = replace(dialect, strict=False).lines()
        head.extend(islice((line for line in lines if not line.is_empty), HEADER_SEARCH_ROWS))
    return head


def _fit(dialect: _Dialect, hints: Hints) -> tuple[int, float]:
    """Rank a separator by the known names in its header, then by how even its rows are."""
    head = _head(dialect)
    if not head:
        return 0, 0.0
    header = find_header(head, hints)
    width = len(header.cells)
    even = sum(len(line.cells) == width for line in head) / len(head) if width > 1 else 0.0
    return known_names(header, hints.expected), even


def _with_quoting(dialect: _Dialect, header: Line) -> _Dialect:
    names, width = header.cells[1:], len(header.cells)
    dialect = replace(dialect, padded=bool(names) and all(name.startswith(" ") for name in names))
    body = replace(dialect, first_line=header.number)
    if dialect.separator == "\t" and width > 1 and _quotes_are_text(body, width):
        notice(
            f"{dialect.source.name}: double quotes are read as text, since some pair up wrongly."
        )
        return replace(dialect, quoted=False)
    # With two columns, lines of prose would often pass for rows.
    for line in body.lines() if width > 2 else ():
        lines = _lines_of(line, dialect.separator)
        if len(lines) > 2 - (dialect.separator == "\t") and _are_rows(lines, width):
            notice(
                f"{dialect.source.name}, line {line.number}: double quotes join {len(lines)} lines "
                'into one row, though they look like rows. If a quote is text, write it twice ("") '
                "and put its cell in quotes."
            )
            break
    written = next(islice(dialect.source.lines(), header.number - 1, None))
    return replace(dialect, bare_na=set(dialect.as_written(written)) == {'"'})


def _lines_of(row: Line, separator: str) -> list[list[str]]:
    """Split a row that spans several lines as if no quotes joined them. Otherwise, return []."""
    text = separator.join(row.cells)
    if "\n" not in text and "\r" not in text:
        return []
    return [line.split(separator) for line in _LINE_END.split(text) if line.strip()]


def _are_rows(lines: list[list[str]], width: int) -> bool:
    # A line that starts with a tab, where its row does not, is more likely indented code.
    whole = sum(len(cells) == width and bool(cells[0] or not lines[0][0]) for cells in lines)
    return whole > 1 and 2 * whole > len(lines) and max(map(len, lines)) == width


def _quotes_are_text(dialect: _Dialect, width: int) -> bool:
    """Many TSV writers never quote. Read as quoted, a stray quote would swallow rows."""
    plain = replace(dialect, quoted=False)
    widths = [len(line.cells) for line in plain.lines() if not line.is_empty]
    if max(widths, default=0) != width:
        return False
    is_even = min(widths) == width
    quoted_widths, swallows_rows = [], False
    try:
        for row in dialect.lines():
            if lines := _lines_of(row, "\t"):
                if not _are_rows(lines, width):
                    return False
                swallows_rows = True
            if not row.is_empty:
                quoted_widths.append(len(row.cells))
    except InputError:
        return is_even
    return swallows_rows or (is_even and widths != quoted_widths)


def allow_long_cells() -> None:
    csv.field_size_limit(max(csv.field_size_limit(), _LARGEST_CELL))
