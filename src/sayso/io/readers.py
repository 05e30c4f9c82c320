"""Opening any input as a table."""

import re
from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from os import PathLike
from typing import Any, Unpack

from sayso.errors import InputError
from sayso.io.columns import KNOWN_NAMES
from sayso.io.formats.aligned import AlignedFiles, read_aligned
from sayso.io.formats.delimited import read_delimited
from sayso.io.formats.header import Hints
from sayso.io.formats.json_rows import read_json
from sayso.io.formats.lone_object import RESPONSE_NAMES
from sayso.io.formats.objects import read_objects
from sayso.io.formats.parquet import read_parquet
from sayso.io.formats.spreadsheet import read_spreadsheet
from sayso.io.logs.exports import unpacked
from sayso.io.source import Source
from sayso.io.table import Table, normal_name
from sayso.notices import notice
from sayso.options import FileOptions

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_PACKED = "compressed, but not with gzip. Unpack it first"
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook. Save it as xlsx or CSV",
    b"BZh91AY&SY": _PACKED,
    b"\xfd7zXZ": _PACKED,
    b"\x28\xb5\x2f\xfd": _PACKED,
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
}
_RENAMED_COPY = re.compile(r"(.+?)\.(\.\.)?\d+")


def open_table(
    data: Any,
    *,
    expected: Iterable[str] = (),
    responses: Iterable[str] = (),
    **options: Unpack[FileOptions],
) -> Table:
    """Open a path, "-" for standard input, aligned files, or rows in Python.

    `expected` names the columns that the caller will ask for, which helps to find the header.
    `responses` names the column of the texts to judge, if that has none of the usual names.
    """
    encoding, header_row = options.get("encoding"), options.get("header_row")
    if header_row is not None and not (isinstance(header_row, Integral) and header_row >= 1):
        raise InputError(f"--header-row must be a whole number from 1 up, not {header_row!r}.")
    if isinstance(data, Table):
        table = data
    elif isinstance(data, AlignedFiles):
        table = read_aligned(data, encoding)
    elif isinstance(data, str | PathLike | Source):
        source = data if isinstance(data, Source) else Source(str(data), encoding=encoding)
        asked_for = set(map(normal_name, expected))
        # A `prediction` column that is asked for by name holds scores.
        texts = set(map(normal_name, responses)) or RESPONSE_NAMES - asked_for
        hints = Hints(KNOWN_NAMES | asked_for, texts, header_row)
        table = replace(_read_file(source, hints, options), paths=(source.path,))
        _note_renamed_copies(table, hints)
    else:
        table = read_objects(data)
    # A user who names a span's attribute as the response wants a row for each span.
    if not isinstance(data, Table) and not any(
        name.startswith("attributes.") for name in responses
    ):
        table = unpacked(table)
    if not table.size:
        raise InputError(f"{table.name}: there are no rows of data.")
    return table


def _note_renamed_copies(table: Table, hints: Hints) -> None:
    for column in table.columns:
        copy = _RENAMED_COPY.fullmatch(column)
        if not copy or copy[1] not in table.columns or normal_name(column) in hints.expected:
            continue
        if normal_name(copy[1]) in hints.expected:
            notice(
                f"{table.name}: {column!r} is how pandas and R rename a second column {copy[1]!r}, "
                "and is not read as one. To use it, rename it or name it in --map, as in "
                "--map references=FIRST,SECOND."
            )


def _read_file(source: Source, hints: Hints, options: FileOptions) -> Table:
    """Go by the content, since pipes have no extension and files are often misnamed."""
    magic, given = source.head(4), options.get("sheet")
    sheet = None if given is None else str(given)
    if not magic:
        raise InputError(f"{source.name}: the file is empty.")
    for start_bytes, what in _UNREADABLE.items():
        if source.head(len(start_bytes)) == start_bytes:
            raise InputError(f"{source.name}: {what}.")
    if magic == b"PK\x03\x04":
        return read_spreadsheet(source, hints, sheet)
    if sheet:
        raise InputError(f"{source.name}: --sheet is for xlsx workbooks, and this is not one.")
    if magic == b"PAR1" or source.suffix == ".parquet":
        return read_parquet(source)
    with source.text() as stream:
        start = stream.read(4096).lstrip()
    if start.startswith("```"):
        raise InputError(
            f"{source.name}, line 1: a Markdown code fence. Delete the ``` lines around the data."
        )
    delimiter = options.get("delimiter")
    is_table = source.suffix in (".csv", ".tsv") or delimiter is not None or hints.header_row
    if source.suffix in JSON_SUFFIXES or (start.startswith(("{", "[")) and not is_table):
        return read_json(source)
    return read_delimited(source, hints, delimiter)
