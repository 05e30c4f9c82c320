"""Numbers and records for every row of a table, kept out of memory."""

import pickle
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import NDArray

from sayso.io.atomic import no_temporary_room
from sayso.records import Record

BLOCK_ROWS = 8192
_NUMBERS_HELD = 1 << 15
_NUMBER_BYTES = 8
_RECORDS_HELD = 2048


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):
        file.close()


class _Scratch:
    """A temporary file, made once it is to hold over `held` bytes.

    It has no name, so it does not outlive a killed run.
    """

    def __init__(self, purpose: str = "", held: int = 1) -> None:
        self._file = tempfile.SpooledTemporaryFile(held, prefix="sayso-")  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        self._purpose, self.size = purpose, 0

    def append(self, data: bytes) -> None:
        try:
            self._file.seek(self.size)
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise no_temporary_room(self._purpose, error.strerror or error) from error
        self.size += len(data)

    def read(self, start: int, stop: int) -> bytes:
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


class BatchSpool:
    """Lists of objects, pickled. Only this run can have written them."""

    def __init__(self, purpose: str = "", held: int = 1) -> None:
        self._pickles, self._ends = _Scratch(purpose, held), [0]

    def __len__(self) -> int:
        return len(self._ends) - 1

    def append(self, batch: list[Any]) -> None:
        self._pickles.append(pickle.dumps(batch, pickle.HIGHEST_PROTOCOL))
        self._ends.append(self._pickles.size)

    def get(self, number: int) -> Any:
        return pickle.loads(self._pickles.read(*self._ends[number : number + 2]))

    def __iter__(self) -> Iterator[Any]:
        return map(self.get, range(len(self)))


class RecordSpool(Sequence[Record]):
    """Records that wait for a system-level metric, all but the newest of them on disk."""

    def __init__(self) -> None:
        self._older = BatchSpool()
        self._newest: list[Record] = []
        self._last_read: tuple[int, list[Record]] = (-1, [])

    def __len__(self) -> int:
        return len(self._older) * _RECORDS_HELD + len(self._newest)

    def append(self, record: Record) -> None:
        self._newest.append(record)
        if len(self._newest) == _RECORDS_HELD:
            self._older.append(self._newest)
            self._newest = []

    def __getitem__(self, index: Any) -> Any:
        if isinstance(positions := range(len(self))[index], range):
            return [self[position] for position in positions]
        number, within = divmod(positions, _RECORDS_HELD)
        if number == len(self._older):
            return self._newest[within]
        if number != self._last_read[0]:
            self._last_read = number, self._older.get(number)
        return self._last_read[1][within]


def in_blocks(values: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (values[start : start + BLOCK_ROWS] for start in range(0, len(values), BLOCK_ROWS))
