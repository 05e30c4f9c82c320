"""Opening any input as a table."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

from sayso.errors import InputError
from sayso.io.columns import KNOWN_NAMES
from sayso.io.formats.aligned import AlignedFiles, read_aligned
from sayso.io.formats.delimited import read_delimited
from sayso.io.formats.json_rows import read_json
from sayso.io.formats.objects import read_objects
from sayso.io.formats.parquet import read_parquet
from sayso.io.formats.spreadsheet import read_spreadsheet
from sayso.io.source import Source
from sayso.io.table import Table, normal_name

_PACKED = "compressed, but not with gzip. Unpack it first"
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook. Save it as xlsx or CSV",
    b"BZh91AY&SY": _PACKED,
    b"\xfd7zXZ": _PACKED,
    b"\x28\xb5\x2f\xfd": _PACKED,
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
}


def open_table(
    data: Any,
    *,
    expected: Iterable[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Open a path, "-" for standard input, aligned files, or rows in Python.

    `expected` names the columns that the caller will ask for, which helps to find the header.
    """
    if isinstance(data, Table):
        table = data
    elif isinstance(data, AlignedFiles):
        table = read_aligned(data, encoding)
    elif isinstance(data, str | PathLike | Source):
        source = data if isinstance(data, Source) else Source(str(data), encoding=encoding)
        names = KNOWN_NAMES | set(map(normal_name, expected))
        table = replace(_read_file(source, names, sheet), paths=(source.path,))
    else:
        table = read_objects(data)
    if not table.size:
        raise InputError(f"{table.name}: there are no rows of data.")
    return table


def _read_file(source: Source, expected: frozenset[str], sheet: str | None) -> Table:
    """Go by the content, since pipes have no extension and files are often misnamed."""
    magic = source.head(4)
    if not magic:
        raise InputError(f"{source.name}: the file is empty.")
    for start_bytes, what in _UNREADABLE.items():
        if source.head(len(start_bytes)) == start_bytes:
            raise InputError(f"{source.name}: {what}.")
    if magic == b"PK\x03\x04":
        return read_spreadsheet(source, expected, sheet)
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
    if source.suffix in (".json", ".jsonl", ".ndjson") or (
        start.startswith(("{", "[")) and source.suffix not in (".csv", ".tsv")
    ):
        return read_json(source)
    return read_delimited(source, expected)
