"""CSV and TSV, with whichever separator the file uses."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from sayso.errors import InputError
from sayso.io import limits
from sayso.io.formats.grid import HEADER_SEARCH_ROWS, Line, find_header, grid_table, known_names
from sayso.io.numbers import with_decimal_mark
from sayso.io.source import Source
from sayso.io.table import Table

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_LARGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class _Dialect:
    source: Source
    separator: str
    declared: bool = False
    """Whether the first line is Excel's `sep=`."""
    padded: bool = False
    """Whether a space follows each separator."""
    quoted: bool = True
    strict: bool = True

    def lines(self) -> Iterator[Line]:
        number = offset = 2 if self.declared else 1
        size = 0

        def counted_lines() -> Iterator[str]:
            nonlocal size
            for line in islice(self.source.lines(newline=""), offset - 1, None):
                size += len(line)
                if size > limits.LONGEST_ROW:
                    raise limits.row_too_long(f"{self.source.name}, line {number}")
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
                yield Line(number, cells)
                number, size = reader.line_num + offset, 0
        except csv.Error as error:
            raise InputError(
                f"{self.source.name}, line {number}: a double quote is unclosed or out of "
                f'place ({error}). Inside a quoted cell, write each quote twice ("").'
            ) from None


def read_delimited(source: Source, expected: Collection[str]) -> Table:
    allow_long_cells()
    with source.text() as stream:
        declared = _SEPARATOR_LINE.fullmatch(stream.readline(limits.MOST_COLUMNS))
    if declared:
        separators = declared[1]
    else:
        separators = "\t,;|" if source.suffix in (".tsv", ".tab") else ",\t;|"
    candidates = [_Dialect(source, separator, bool(declared)) for separator in separators]
    dialect = _with_padding(max(candidates, key=lambda one: _fit(one, expected)), expected)
    if dialect.separator == "\t" and _quotes_are_text(dialect):
        dialect = replace(dialect, quoted=False)
    table = grid_table(source.name, dialect.lines, expected, unit="line")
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


def _fit(dialect: _Dialect, expected: Collection[str]) -> tuple[int, float]:
    """Rank a separator by the known names in its header, then by how even its rows are."""
    head = _head(dialect)
    if not head:
        return 0, 0.0
    header = find_header(head, expected)
    width = len(header.cells)
    even = sum(len(line.cells) == width for line in head) / len(head) if width > 1 else 0.0
    return known_names(header, expected), even


def _with_padding(dialect: _Dialect, expected: Collection[str]) -> _Dialect:
    head = _head(dialect)
    names = find_header(head, expected).cells[1:] if head else []
    return replace(dialect, padded=bool(names) and all(name.startswith(" ") for name in names))


def _quotes_are_text(dialect: _Dialect) -> bool:
    """Many TSV writers never quote. Read as quoted, a stray quote would swallow rows."""
    plain = replace(dialect, quoted=False)
    widths = [len(line.cells) for line in plain.lines() if not line.is_empty]
    if len(set(widths)) != 1 or widths[0] == 1:
        return False
    with suppress(InputError):
        return widths != [len(line.cells) for line in dialect.lines() if not line.is_empty]
    return True


def allow_long_cells() -> None:
    csv.field_size_limit(max(csv.field_size_limit(), _LARGEST_CELL))
