"""Writing a table in the format that a file's extension names."""

import csv
import datetime
import gzip
import io
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from encodings import utf_8
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, cast

from sayso.errors import InputError, require
from sayso.io import strict_json
from sayso.io.atomic import atomic_writer, no_temporary_room
from sayso.io.table import Table
from sayso.notices import counted, notice

# A sign may only start a plain number: a spreadsheet computes "-2+3".
FORMULA_START = re.compile(r"\s*(=|@|[+-](?!([\d.,]+([eE][+-]?\d+)?)?\s*$))")
_EXCEL_CELL_LIMIT = 32_767
_EXCEL_ROW_LIMIT = 1_048_575
_EXCEL_ILLEGAL = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff\ud800-\udfff]")
# Half a surrogate pair becomes the escape that JSON read it from.
_as_utf8 = partial(utf_8.StreamWriter, errors="backslashreplace")

Writer = Callable[[IO[bytes], Table], None]


def cell_text(value: Any) -> str:
    value = strict_json.plain(value)
    if value is None:
        return ""
    return value if isinstance(value, str) else strict_json.dumps(value)


def _delimited(separator: str, stream: IO[bytes], table: Table) -> None:
    writer = csv.writer(_as_utf8(stream), delimiter=separator)
    writer.writerow(table.columns)
    formulas = 0
    for row in table:
        cells = [cell_text(row.cells.get(column)) for column in table.columns]
        formulas += sum(1 for cell in cells if FORMULA_START.match(cell))
        writer.writerow(cells)
    if formulas:
        notice(
            f"The output has {counted(formulas, 'cell')} that a spreadsheet would run as a "
            "formula. For a spreadsheet, write .xlsx, where text stays text."
        )


def _json_batches(table: Table) -> Iterator[list[str]]:
    rows = (row.cells for row in table)
    while batch := list(islice(rows, 64)):
        try:
            # Most rows hold JSON's own types already, and need no conversion.
            lines = strict_json.dumps_each(batch, ensure_ascii=False, allow_nan=False)
        except (TypeError, ValueError):
            lines = strict_json.dumps_each(strict_json.plain(batch), ensure_ascii=False)
        yield lines


def _json_lines(stream: IO[bytes], table: Table) -> None:
    text = _as_utf8(stream)
    for lines in _json_batches(table):
        text.write("\n".join(lines) + "\n")


def _json_array(stream: IO[bytes], table: Table) -> None:
    text = _as_utf8(stream)
    text.write("[")
    for position, lines in enumerate(_json_batches(table)):
        text.write((",\n" if position else "\n") + ",\n".join(lines))
    text.write("\n]\n")


def _column_batches(table: Table) -> Iterator[dict[str, list[Any]]]:
    rows = iter(table)
    while batch := list(islice(rows, 8192)):
        yield {column: [row.cells.get(column) for row in batch] for column in table.columns}


def _parquet(stream: IO[bytes], table: Table) -> None:
    import pyarrow as arrow
    import pyarrow.parquet

    # A first pass finds each column's type. One that mixes types is written as text.
    types = dict.fromkeys(table.columns, arrow.null())
    mixed: set[str] = set()
    for batch in _column_batches(table):
        for column in batch.keys() - mixed:
            try:
                found = arrow.array(batch[column], from_pandas=True).type
                pair = [arrow.schema([("cell", kind)]) for kind in (types[column], found)]
                # Arrow would turn true into 1.0 beside a float.
                if arrow.types.is_floating(found) and bool in map(type, batch[column]):
                    mixed.add(column)
                types[column] = arrow.unify_schemas(pair, promote_options="permissive").types[0]
            except (arrow.ArrowException, OverflowError, UnicodeError):
                mixed.add(column)
    mixed |= {column for column, kind in types.items() if "struct<>" in str(kind)}
    schema = arrow.schema({**types, **dict.fromkeys(mixed, arrow.string())})
    with pyarrow.parquet.ParquetWriter(stream, schema) as writer:
        for batch in _column_batches(table):
            for column in mixed:
                batch[column] = [
                    None if cell is None else cell_text(cell).encode("utf-8", "backslashreplace")
                    for cell in batch[column]
                ]
            arrays = [
                arrow.array(batch[field.name], field.type, from_pandas=True) for field in schema
            ]
            writer.write_table(arrow.table(arrays, schema=schema))


def _is_excel_value(value: Any) -> bool:
    """Whether Excel holds the value as it is. It keeps 15 digits, and no time zone."""
    if isinstance(value, int):
        return abs(value) < 10**15
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, datetime.date | datetime.time) and not getattr(value, "tzinfo", None)


@contextmanager
def _spooling(sheet: Any) -> Iterator[None]:
    """Close a sheet, and explain a failure of the temporary file in which openpyxl keeps it."""
    try:
        yield
        sheet.close()
        # lxml says nothing when its last write fails, and the workbook would then not open.
        with Path(sheet._writer.out).open("rb") as spooled:
            spooled.seek(-20, io.SEEK_END)
            if not spooled.read().endswith(b"</worksheet>"):
                raise OSError("it was cut short")
    except BaseException as error:
        # Left open, its generators would fail again when collected, each with a traceback.
        for writer in filter(None, (sheet._rows, sheet._writer)):
            with suppress(Exception):
                writer.close()
        # lxml, which openpyxl uses if it is installed, has an error of its own.
        if isinstance(error, OSError) or type(error).__name__ == "SerialisationError":
            raise no_temporary_room("the workbook", error) from error
        raise


def _xlsx(stream: IO[bytes], table: Table) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    too_long = (
        f"{row.place}, column {column!r}, is longer than the {_EXCEL_CELL_LIMIT:,} characters"
        for row in table
        for column, value in row.cells.items()
        if len(cell_text(value)) > _EXCEL_CELL_LIMIT
    )
    fault = "there are more rows than" if table.size > _EXCEL_ROW_LIMIT else next(too_long, None)
    if fault:
        raise InputError(f"{table.name}: {fault} Excel can hold. Write .csv or .jsonl instead.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("sayso")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if _is_excel_value(value):
            return value
        text = _EXCEL_ILLEGAL.sub(lambda match: f"_x{ord(match[0]):04X}_", cell_text(value))
        if not text:
            return None
        literal = WriteOnlyCell(sheet, text)
        literal.data_type = "s"  # Never a formula or an error code.
        return literal

    body = ([row.cells.get(column) for column in table.columns] for row in table)
    with _spooling(sheet):
        for values in chain([table.columns], body):
            sheet.append([cell(value) for value in values])
    # A save that fails halfway leaves openpyxl's objects to print tracebacks as they go.
    book.save(packed := io.BytesIO())
    stream.write(packed.getbuffer())


_TEXT_WRITERS: dict[str, Writer] = {
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    ".json": _json_array,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
}
_BINARY_WRITERS = {".parquet": (_parquet, "pyarrow"), ".xlsx": (_xlsx, "openpyxl")}


def writer_for(path: Path) -> Writer:
    name = path.name.lower()
    if writer := _TEXT_WRITERS.get(Path(name.removesuffix(".gz")).suffix):
        return writer
    if Path(name).suffix not in _BINARY_WRITERS:
        raise InputError(
            f"{path}: the extension names no format. Use .csv, .tsv, .json or .jsonl (each also "
            "with .gz), .parquet or .xlsx."
        )
    writer, module = _BINARY_WRITERS[Path(name).suffix]
    require(module, purpose=f"Writing {path}")
    return writer


def write_table(path: Path, table: Table, *, as_suffix: str | None = None) -> None:
    writer = _TEXT_WRITERS[as_suffix] if as_suffix else writer_for(path)
    with atomic_writer(path) as file:
        zipped = path.suffix.lower() == ".gz"
        with gzip.GzipFile("", "wb", fileobj=file, mtime=0) if zipped else nullcontext(file) as out:
            writer(cast(IO[bytes], out), table)
