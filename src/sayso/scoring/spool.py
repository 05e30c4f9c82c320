"""Numbers and records for every row of a table, kept out of memory."""

import json
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import NDArray

from sayso.errors import SaysoError
from sayso.records import OPTIONAL_FIELDS, Record, Turn, as_row, is_given, speaker_of

BLOCK_ROWS = 8192
_NUMBERS_HELD = 1 << 15
_NUMBER_BYTES = 8
_RECORDS_HELD = 2048
_optional_values = attrgetter(*OPTIONAL_FIELDS, "columns")


def discard(file: IO[bytes]) -> None:
    with suppress(OSError):
        file.close()


class _Scratch:
    """A temporary file, made on first use. It has no name, so it does not outlive a killed run."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self.size = 0

    def append(self, data: bytes) -> None:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(prefix="sayso-")  # noqa: SIM115
                weakref.finalize(self, discard, self._file)
            self._file.seek(self.size)
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise SaysoError(
                f"A temporary file could not be written ({error.strerror or error}). Free some "
                "space, or set TMPDIR to a folder on another disk."
            ) from error
        self.size += len(data)

    def read(self, start: int, stop: int) -> bytes:
        if self._file is None or start >= self.size:
            return b""
        self._file.seek(start)
        return self._file.read(stop - start)


class Spool:
    """A matrix that grows by rows, all but the newest of which are on disk."""

    def __init__(self, kind: Literal["d", "q"], width: int) -> None:
        self.width, self._older = width, _Scratch()
        self._newest: array[Any] = array(kind)

    def __len__(self) -> int:
        return (self._older.size // _NUMBER_BYTES + len(self._newest)) // self.width

    def append(self, row: Iterable[float]) -> None:
        """Add a row, or several end to end."""
        self._newest.fromlist(list(row))
        if len(self._newest) > _NUMBERS_HELD:
            self._older.append(self._newest.tobytes())
            del self._newest[:]

    def block(self, start: int) -> NDArray[Any]:
        """Read up to `BLOCK_ROWS` rows."""
        ends = [row * self.width * _NUMBER_BYTES for row in (start, start + BLOCK_ROWS)]
        first, last = (max(0, end - self._older.size) // _NUMBER_BYTES for end in ends)
        data = self._older.read(*ends) + self._newest[first:last].tobytes()
        return np.frombuffer(data, self._newest.typecode).reshape(-1, self.width)

    def blocks(self) -> Iterator[NDArray[Any]]:
        return map(self.block, range(0, len(self), BLOCK_ROWS))

    def column(self, index: int, dtype: Any = None) -> NDArray[Any]:
        values = np.empty(len(self), dtype or self._newest.typecode)
        for start in range(0, len(self), BLOCK_ROWS):
            values[start : start + BLOCK_ROWS] = self.block(start)[:, index]
        return values


class TextSpool:
    """A text for some of a table's rows, on disk."""

    def __init__(self) -> None:
        self._texts, self._ends = _Scratch(), array("q", [0])

    def __bool__(self) -> bool:
        return self._texts.size > 0

    def put(self, position: int, text: str) -> None:
        """Positions must ascend."""
        self._ends.extend([self._texts.size] * (position + 1 - len(self._ends)))
        self._texts.append(text.encode(errors="replace"))
        self._ends.append(self._texts.size)

    def get(self, position: int) -> str | None:
        ends = self._ends[position : position + 2]
        return (self._texts.read(*ends).decode() or None) if len(ends) == 2 else None


class RecordSpool(Sequence[Record]):
    """Records that wait for a system-level metric, all but the newest of them on disk."""

    def __init__(self) -> None:
        self._older, self._ends = _Scratch(), [0]
        self._newest: list[Record] = []
        self._last_read: tuple[int, list[Record]] = (-1, [])

    def __len__(self) -> int:
        return (len(self._ends) - 1) * _RECORDS_HELD + len(self._newest)

    def append(self, record: Record) -> None:
        self._newest.append(record)
        if len(self._newest) == _RECORDS_HELD:
            self._older.append(json.dumps(list(map(as_lists, self._newest))).encode())
            self._ends.append(self._older.size)
            self._newest = []

    def __getitem__(self, index: Any) -> Any:
        if isinstance(positions := range(len(self))[index], range):
            return [self[position] for position in positions]
        number, within = divmod(positions, _RECORDS_HELD)
        if number == len(self._ends) - 1:
            return self._newest[within]
        if number != self._last_read[0]:
            stored = json.loads(self._older.read(*self._ends[number : number + 2]))
            self._last_read = number, [_from_lists(*lists) for lists in stored]
        return self._last_read[1][within]


def as_lists(record: Record) -> list[Any]:
    """Give all that a record holds, for JSON. The cache's keys depend on this form."""
    turns = [(speaker_of(turn), turn) for turn in record.context] if record.context else []
    keys = (record.system, record.item, record.id)
    lists: list[Any] = [record.response, turns, record.source, record.references, *keys]
    # Only a record that has more gets a longer form, so the keys of the others stay valid.
    if any(_optional_values(record)) or is_given(record.expected_tools):
        row = as_row(replace(record, columns={}))
        optional = {name: row[name] for name in OPTIONAL_FIELDS if name in row}
        lists.append({**optional, "columns": dict(sorted(record.columns.items()))})
    return lists


def _from_lists(response: str, turns: list[Any], *rest: Any) -> Record:
    optional = rest[5] if rest[5:] else {}
    return Record(response, [Turn(text, who) for who, text in turns], *rest[:5], **optional)


def in_blocks(values: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (values[start : start + BLOCK_ROWS] for start in range(0, len(values), BLOCK_ROWS))
