"""Excel workbooks."""

import re
import warnings
from collections.abc import Collection
from typing import Any

from sayso.errors import InputError, quoted, require
from sayso.io.formats.grid import Line, first_lines, grid_table, known_names
from sayso.io.numbers import with_decimal_mark
from sayso.io.source import Source
from sayso.io.table import Table
from sayso.notices import notice

_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")


def read_spreadsheet(source: Source, expected: Collection[str], sheet: str | None) -> Table:
    require("openpyxl", purpose=f"Reading {source.name}")
    sheets = _load(source)
    title = _named(source, list(sheets), sheet) if sheet else _likeliest(source, sheets, expected)
    name = f"{source.name} [{title}]" if len(sheets) > 1 else source.name
    return with_decimal_mark(grid_table(name, sheets[title].__iter__, expected, unit="row"))


def _load(source: Source) -> dict[str, list[Line]]:
    import openpyxl

    with source.binary() as first, source.binary() as second, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and extensions, which are not read.
        try:
            computed = openpyxl.load_workbook(first, read_only=True, data_only=True)
            # Only a workbook that is loaded whole knows its merged cells.
            typed = openpyxl.load_workbook(second, keep_links=False)
            return {sheet.title: _lines(sheet, typed[sheet.title]) for sheet in computed.worksheets}
        except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
            raise InputError(
                f"{source.name}: not a readable xlsx workbook ({error}). Save it as xlsx or CSV."
            ) from None


def _lines(computed: Any, typed: Any) -> list[Line]:
    # Some exporters declare a wrong size, which would hide rows.
    computed.reset_dimensions()
    rows = [[_value(cell, typed) for cell in row] for row in computed.iter_rows()]
    width = max(map(len, rows), default=0)
    rows = [row + [None] * (width - len(row)) for row in rows]
    # A question merged down over its answers belongs to each of them.
    for merged in typed.merged_cells.ranges:
        at, covered = merged.min_col - 1, rows[merged.min_row - 1 : merged.max_row]
        if at < width and merged.min_col == merged.max_col:
            for row in covered:
                row[at] = covered[0][at]
    return [Line(number, row) for number, row in enumerate(rows, 1)]


def _value(computed: Any, typed: Any) -> Any:
    value = computed.value
    # Exporters store a reply that starts with "=" as a formula that was never computed.
    if value is None and computed.data_type != "str" and hasattr(computed, "coordinate"):
        value = typed[computed.coordinate].value
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
    return value


def _named(source: Source, titles: list[str], sheet: str) -> str:
    for title in titles:
        if title.casefold() == sheet.casefold():
            return title
    if sheet.isdecimal() and 1 <= int(sheet) <= len(titles):
        return titles[int(sheet) - 1]
    raise InputError(f"{source.name}: no sheet {sheet!r}. Its sheets are {quoted(titles)}.")


def _likeliest(source: Source, sheets: dict[str, list[Line]], expected: Collection[str]) -> str:
    """Take the first sheet whose header has the most of the expected names."""
    known = {
        title: max(known_names(line, expected) for line in head)
        for title, lines in sheets.items()
        if (head := first_lines(iter(lines)))
    }
    if not known:
        raise InputError(f"{source.name}: the workbook is empty.")
    title = max(known, key=known.__getitem__)
    if len(known) > 1:
        notice(
            f"{source.name}: read the sheet {title!r} of {quoted(known)}. --sheet picks another."
        )
    return title
