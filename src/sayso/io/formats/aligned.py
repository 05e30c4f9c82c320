"""Plain text files whose lines correspond."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike

from sayso.errors import InputError
from sayso.io.source import Source
from sayso.io.table import Row, Table
from sayso.notices import counted


@dataclass(frozen=True)
class AlignedFiles:
    """One file of responses, and any number of files of references."""

    responses: str | PathLike[str]
    references: Sequence[str | PathLike[str]] = ()


def lines_of(source: Source) -> Iterator[str]:
    # Not str.splitlines, which also breaks at form feeds and Unicode separators.
    for line in source.lines(newline="\n" if b"\n" in source.head(1 << 20) else None):
        yield line.rstrip("\r\n")


def _extent(source: Source) -> tuple[int, int]:
    """Count the lines up to the last one with text, and all of them."""
    filled = total = 0
    for total, line in enumerate(lines_of(source), 1):
        filled = total if line.strip() else filled
    return filled, total


def read_aligned(files: AlignedFiles, encoding: str | None) -> Table:
    sources = [
        Source(str(path), encoding=encoding) for path in (files.responses, *files.references)
    ]
    extents = [_extent(source) for source in sources]
    # Blank lines at the end are rows only as far as another file has text beside them.
    size = max(filled for filled, _ in extents)
    if any(total < size for _, total in extents):
        counts = ", ".join(
            f"{source.name} has {counted(min(total, size), 'line')}"
            for source, (_, total) in zip(sources, extents, strict=True)
        )
        raise InputError(f"The files must have one line per row, but {counts}.")
    columns = ["response"]
    if len(files.references) == 1:
        columns.append("reference")
    else:
        columns += [f"reference_{number}" for number in range(1, len(sources))]

    def read() -> Iterator[Row]:
        streams = [islice(lines_of(source), size) for source in sources]
        for number, cells in enumerate(zip(*streams, strict=True), 1):
            yield Row(f"line {number}", dict(zip(columns, cells, strict=True)))

    paths = tuple(source.path for source in sources)
    return Table(sources[0].name, tuple(columns), size, read, paths)
