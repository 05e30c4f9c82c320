"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Collection
from itertools import repeat, zip_longest
from typing import Any, NamedTuple

from sayso.errors import InputError, quoted, require
from sayso.io import limits
from sayso.io.formats.grid import grid_table
from sayso.io.formats.header import Hints, Line, first_lines, known_names
from sayso.io.numbers import with_decimal_mark
from sayso.io.source import Source
from sayso.io.table import Table
from sayso.notices import counted, notice

_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-Fa-f])_")
_MERGED_DOWN = re.compile(rb"""[<:]mergeCell\s+ref=["']([A-Z]{1,3})(\d+):\1(\d+)["']\s*/?>""")
_FORMULA = re.compile(rb"[<:]f[\s/>]")
_HIDDEN_ROW = re.compile(rb"""[<:]row\s[^<>]*?\bhidden=["'](?:1|true)["']""")
_LAST_ROW = 1 << 20


class _Sheet(NamedTuple):
    lines: list[Line]
    is_hidden: bool
    hidden_rows: int


def read_spreadsheet(source: Source, hints: Hints, sheet: str | None) -> Table:
    require("openpyxl", purpose=f"Reading {source.name}")
    sheets = _load(source)
    title = (
        _named(source, list(sheets), sheet) if sheet else _likeliest(source, sheets, hints.expected)
    )
    name = f"{source.name} [{title}]" if len(sheets) > 1 else source.name
    lines, is_hidden, hidden_rows = sheets[title]
    if is_hidden and not sheet:
        notice(f"{name}: this sheet is hidden, but no visible one has a known column.")
    if hidden_rows:
        notice(f"{name}: also read {counted(hidden_rows, 'row')} that the sheet hides or filters.")
    lines = lines[(hints.header_row or 1) - 1 :]
    _note_bare_percentages(name, lines)
    return with_decimal_mark(grid_table(name, lines.__iter__, hints, unit="row"))


def _note_bare_percentages(name: str, lines: list[Line]) -> None:
    """A sheet stores 50% as 0.5, so a 60 typed without its sign is a hundred times too large."""
    columns = {column for line in lines for column, form in line.formats.items() if "%" in form}
    for line in lines if columns else ():
        for column in columns:
            cell = line.cell(column)
            if isinstance(cell, int | float) and cell > 1 and column not in line.formats:
                notice(
                    f"{name}, row {line.number}: {cell} has no percent sign, but other cells in "
                    "its column have, and there 50% is read as 0.5. Give all the same format."
                )
                return


def _load(source: Source) -> dict[str, _Sheet]:
    import openpyxl

    with source.binary() as first, source.binary() as second, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles and extensions, which are not read.
        try:
            # The declared sizes can be trusted, since zipfile reads no further.
            size = sum(part.file_size for part in zipfile.ZipFile(first).infolist())
            limits.check_unpacked(source.name, source.size, size)
            limits.check_held_whole(source.name, size)
            # openpyxl parses with defusedxml, which refuses XML entities.
            computed = openpyxl.load_workbook(first, read_only=True, data_only=True)
            typed = openpyxl.load_workbook(second, read_only=True)
            reader = _SheetReader(source.name)
            return {
                worksheet.title: reader.read(worksheet, typed[worksheet.title])
                for worksheet in computed.worksheets
            }
        except InputError:
            raise
        except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise.
            cause = " ".join(str(error).split())
            raise InputError(
                f"{source.name}: not a readable xlsx workbook ({cause}). Save it as xlsx or CSV."
            ) from None


class _SheetReader:
    """Counts cells before making them, since a tiny file can span the whole of a sheet."""

    def __init__(self, name: str) -> None:
        self._name, self._cells = name, 0

    def _count(self, cells: int) -> None:
        self._cells += cells
        if self._cells > limits.MOST_WORKBOOK_CELLS:
            raise InputError(
                f"{self._name}: over the limit of {limits.MOST_WORKBOOK_CELLS:,} cells, counting "
                "the empty ones. Delete the unused rows and columns, or save it as CSV."
            )

    def read(self, computed: Any, typed: Any) -> _Sheet:
        # openpyxl knows merged cells only in a workbook loaded whole, where it builds each one.
        with computed._get_source() as stream:
            markup = stream.read()
        merged, has_formulas = _MERGED_DOWN.findall(markup), bool(_FORMULA.search(markup))
        hidden_rows = len(_HIDDEN_ROW.findall(markup))
        del markup
        rows, formats = self._rows(computed, typed if has_formulas else None)
        for column, top, bottom in merged:
            self._fill_merged(rows[int(top) - 1 : int(bottom)], column.decode())
        width = max(map(len, rows), default=0)
        self._count(sum(width - len(row) for row in rows if row))
        for row in filter(None, rows):
            row += [None] * (width - len(row))
        lines = [Line(number, row) for number, row in enumerate(rows, 1)]
        for index, own in formats.items():
            lines[index] = lines[index]._replace(formats=own)
        return _Sheet(lines, computed.sheet_state != "visible", hidden_rows)

    def _rows(self, computed: Any, typed: Any) -> tuple[list[list[Any]], dict[int, dict[int, str]]]:
        for sheet in filter(None, (computed, typed)):
            sheet.reset_dimensions()  # Some exporters declare a wrong size, which would hide rows.
        formulas = typed.iter_rows(values_only=True) if typed else repeat(())
        rows, formats = [], {}
        for number, (cells, written) in enumerate(zip(computed.rows, formulas, strict=False), 1):
            if number > _LAST_ROW:
                raise ValueError(f"a sheet has more than {_LAST_ROW:,} rows")
            self._count(len(cells))
            row = [_value(*pair) for pair in zip_longest(cells, written)]
            while row and row[-1] is None:
                row.pop()
            if limits.text_size(row) > limits.LONGEST_ROW:
                raise limits.row_too_long(f"{self._name}, row {number}")
            rows.append(row)
            if own := {
                column: form for column, cell in enumerate(cells) if (form := _format(cell))
            }:
                formats[number - 1] = own
        return rows, formats

    def _fill_merged(self, covered: list[list[Any]], column: str) -> None:
        """A question merged down over its answers belongs to each of them."""
        from openpyxl.utils import column_index_from_string

        column_index = column_index_from_string(column) - 1
        self._count(sum(max(column_index + 1 - len(row), 1) for row in covered))
        if covered and column_index < len(covered[0]):
            for row in covered:
                row += [None] * (column_index + 1 - len(row))
                row[column_index] = covered[0][column_index]


def _format(cell: Any) -> str | None:
    """Return the format of a cell that is shown otherwise than Python prints its value."""
    if cell.value is None or isinstance(cell.value, str):
        return None
    if isinstance(cell.value, bool):
        return "TRUE/FALSE"
    plain = ("General", "@", "0") if isinstance(cell.value, int) else ("General", "@")
    return None if cell.number_format in plain else str(cell.number_format)


def _value(computed: Any, written: Any) -> Any:
    value = computed.value
    # Exporters store a reply that starts with "=" as a formula that was never computed.
    if value is None and computed.data_type != "str":
        value = written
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


def _likeliest(source: Source, sheets: dict[str, _Sheet], expected: Collection[str]) -> str:
    """Take the first visible sheet whose header has the most of the expected names."""
    known = {
        title: max(known_names(line, expected) for line in head)
        for title, sheet in sheets.items()
        if (head := first_lines(sheet.lines))
    }
    if not known:
        raise InputError(f"{source.name}: the workbook is empty.")
    title = max(
        known, key=lambda title: (bool(known[title]), not sheets[title].is_hidden, known[title])
    )
    if len(known) > 1:
        notice(
            f"{source.name}: read the sheet {title!r} of {quoted(known)}. --sheet picks another."
        )
    return title
