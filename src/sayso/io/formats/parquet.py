"""Parquet files."""

from collections.abc import Iterator

from sayso.errors import InputError, require
from sayso.io.source import Source
from sayso.io.table import Row, Table


def read_parquet(source: Source) -> Table:
    require("pyarrow", purpose=f"Reading {source.name}")
    import pyarrow
    import pyarrow.parquet

    def read() -> Iterator[Row]:
        with source.binary() as stream:
            try:
                batches = pyarrow.parquet.ParquetFile(stream).iter_batches(batch_size=2048)
                rows = (cells for batch in batches for cells in batch.to_pylist())
                for number, cells in enumerate(rows, 1):
                    yield Row(f"row {number}", cells)
            except pyarrow.ArrowException as error:
                raise InputError(f"{source.name}: not a readable Parquet file ({error}).") from None

    return Table.scan(source.name, read)
