"""Parquet files."""

from collections.abc import Iterator
from typing import Any

from sayso.errors import InputError, require
from sayso.io import limits
from sayso.io.source import Source
from sayso.io.table import Row, Table

_MOST_ROWS_AT_ONCE = 2048
_BYTES_AT_ONCE = 1 << 28


def read_parquet(source: Source) -> Table:
    require("pyarrow", purpose=f"Reading {source.name}")
    import pyarrow
    import pyarrow.parquet

    def read() -> Iterator[Row]:
        with source.binary() as stream:
            try:
                yield from _rows(source, pyarrow.parquet.ParquetFile(stream))
            except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
                cause = " ".join(str(error).split())
                raise InputError(f"{source.name}: not a readable Parquet file ({cause}).") from None

    return Table.scan(source.name, read)


def _rows(source: Source, file: Any) -> Iterator[Row]:
    # Looking at a damaged column's description aborts the process. Reading no rows of it raises.
    for group_number in range(file.num_row_groups):
        next(file.reader.iter_batches(0, [group_number]), None)
    groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
    chunks = [[group.column(column) for column in range(group.num_columns)] for group in groups]
    # A run of equal values takes almost no room in the file, so each counts as a byte at least.
    size = sum(
        max(chunk.total_uncompressed_size, chunk.num_values) for own in chunks for chunk in own
    )
    limits.check_unpacked(source.name, source.size, size)
    done = 0
    for group_number, (group, own) in enumerate(zip(groups, chunks, strict=True)):
        rows = max(group.num_rows, 1)
        if sum(chunk.num_values for chunk in own) > rows * limits.LONGEST_ROW:
            raise limits.row_too_long(f"{source.name}, row {done + 1} or one after it")
        worst_row = sum(_dictionary_size(chunk) * chunk.num_values / rows for chunk in own)
        at_once = min(int(_BYTES_AT_ONCE / (worst_row + 1)) + 1, _MOST_ROWS_AT_ONCE)
        for batch in file.iter_batches(batch_size=at_once, row_groups=[group_number]):
            for row in range(len(batch) if batch.nbytes > limits.LONGEST_ROW else 0):
                if batch.slice(row, 1).nbytes > limits.LONGEST_ROW:
                    raise limits.row_too_long(f"{source.name}, row {done + row + 1}")
            for cells in batch.to_pylist():
                done += 1
                yield Row(f"row {done}", cells)


def _dictionary_size(chunk: Any) -> float:
    """Estimate the most that one value takes. A text is stored once, but unpacked for each row."""
    if chunk.physical_type != "BYTE_ARRAY" or not chunk.has_dictionary_page:
        return 0
    packed = max(chunk.data_page_offset - chunk.dictionary_page_offset, 0)
    return float(packed * chunk.total_uncompressed_size / max(chunk.total_compressed_size, 1))
