"""The rows of an input as records, each parsed once however often a run passes over them."""

import copy
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np

from sayso.io.columns import FieldMapping
from sayso.io.entries import Entry, RecordReader, entry_from_tuple
from sayso.io.numbers import parse_column
from sayso.io.readers import open_table
from sayso.io.table import Row, Table, cell_at, row_from_tuple
from sayso.notices import counted, inform
from sayso.options import FileOptions, ReadOptions, flags_of
from sayso.records import record_fields, record_from_fields
from sayso.scoring.layout import Layout, survey
from sayso.scoring.spool import BatchSpool
from sayso.stats.arrays import Codes, Flags, Floats

HELD_OUT_ROWS = 200
"""No built-in metric is fitted on a set's `--sample` of this size, which holds all smaller ones."""
_BATCH_ROWS = 64
_BYTES_HELD = 1 << 23


def open_input(data: Any, options: ReadOptions, expected: Iterable[object] = ()) -> Table:
    """Open a file or rows. The `expected` and the mapped columns help to find the header."""
    mapped = {
        field: [value] if isinstance(value, str) else list(value or ())
        for field, value in options.get("map", {}).items()
    }
    wanted = [*expected, *(name for names in mapped.values() for name in names)]
    names = [part for name in wanted if isinstance(name, str) for part in (name, *name.split(","))]
    about_file: Any = {name: options.get(name) for name in flags_of(FileOptions)}
    responses = list(filter(None, mapped.get("response", ())))
    return open_table(data, expected=names, responses=responses, **about_file)


def sample_of(size: int, sample: int | None) -> Codes:
    """Return the rows that --sample picks. The seed is fixed, so that figures compare."""
    if sample is None:
        return np.arange(size)
    return np.sort(np.random.RandomState(0).permutation(size)[:sample])


class _ParsedFile:
    """Keeps the entries of its first whole pass, on disk if they are many, for the later ones."""

    def __init__(self, reader: RecordReader) -> None:
        self._reader = reader
        self._batches: BatchSpool | None = None

    def __iter__(self) -> Iterator[Entry]:
        if self._batches is None:
            return self._first_pass()
        return (
            entry_from_tuple((row_from_tuple(row), record_from_fields(*fields), *others))
            for batch in self._batches
            for row, fields, others in batch
        )

    def rows(self) -> Iterator[Row]:
        if self._batches is None:
            return (entry.row for entry in self)
        return (row_from_tuple(kept[0]) for batch in self._batches for kept in batch)

    def _first_pass(self) -> Iterator[Entry]:
        batches, batch, previous = BatchSpool("the input's rows", _BYTES_HELD), list[Any](), None
        for entry in self._reader:
            chat = entry.chat
            # The turns of one log stay in one batch, where they share its texts.
            if len(batch) >= _BATCH_ROWS and not (chat and chat is previous):
                batches.append(batch)
                batch = []
            # Plain tuples pickle several times as fast as classes.
            batch.append((entry.row[:], record_fields(entry.record), entry[2:]))
            previous = chat
            yield entry
        batches.append(batch)
        self._batches = batches


class _ParsedObjects:
    """The same for rows that came from Python, which are in memory already."""

    def __init__(self, reader: RecordReader) -> None:
        self._reader = reader

    @cached_property
    def _entries(self) -> list[Entry]:
        return list(self._reader)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def rows(self) -> Iterator[Row]:
        return (entry.row for entry in self._entries)


class InputRows:
    """Iterates over the selected entries of a table: at first all of them."""

    def __init__(self, reader: RecordReader) -> None:
        self.reader = reader
        self.whole = _ParsedFile(reader) if reader.table.paths else _ParsedObjects(reader)
        self._selected: Flags | None = None

    @property
    def table(self) -> Table:
        return self.reader.table

    @property
    def mapping(self) -> FieldMapping:
        return self.reader.mapping

    def has(self, column: str) -> bool:
        """With --unit turns, the reader adds columns to the table's own."""
        return column in self.reader.columns or self.table.find(column) is not None

    def announce(self) -> None:
        pairs = ", ".join(f"{field}={column}" for field, column in self.mapping.to_dict().items())
        rows = counted(self.table.size, "row")
        inform(f"{self.table.name}: {rows}. Mapping: {pairs or 'no text fields'}.")

    @cached_property
    def _size(self) -> int:
        if self._selected is not None:
            return int(self._selected.sum())
        return sum(1 for _ in self.whole.rows()) if self.reader.unit == "turns" else self.table.size

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.whole) if self._selected is None else compress(self.whole, self._selected)

    def rows(self) -> Iterator[Row]:
        """Give the entries' rows, which is quicker than the entries."""
        every = self.whole.rows()
        return every if self._selected is None else compress(every, self._selected)

    @property
    def positions(self) -> Codes:
        """Where the selected entries stand among all of the table's."""
        return np.arange(len(self)) if self._selected is None else np.flatnonzero(self._selected)

    def take(self, positions: Codes) -> Self:
        """Narrow down to some of the entries that are selected now. Their order stays."""
        if len(positions) == len(self):
            return self
        narrowed = copy.copy(self)
        narrowed._selected = np.zeros(len(self if self._selected is None else self._selected), bool)
        narrowed._selected[self.positions[positions]] = True
        for stale in ("_size", "layout"):
            vars(narrowed).pop(stale, None)
        return narrowed

    def entries_at(self, positions: Collection[int]) -> dict[int, Entry]:
        wanted = set(positions)
        last = max(wanted, default=-1)
        return {
            position: entry
            for position, entry in zip(range(last + 1), self, strict=False)
            if position in wanted
        }

    def cells(self, column: str) -> list[Any]:
        return [cell_at(row.cells, column) for row in self.rows()]

    def numbers(self, column: str) -> Floats:
        """Read a column of numbers, with NaN for a blank. An error names the row."""
        cells = self.cells(column)
        parsed = parse_column(
            self.table, column, cells, lambda index: self.entries_at([index])[index].row.place
        )
        return np.fromiter(parsed, float, len(cells))

    @cached_property
    def layout(self) -> Layout:
        expected = "response" in self.reader.needed
        return survey(self, self.table.name, self.mapping.to_dict(), expect_responses=expected)
