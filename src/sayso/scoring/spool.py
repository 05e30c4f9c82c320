"""Numbers for every row of a table, kept out of memory."""

import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import NDArray

from sayso.errors import SaysoError

BLOCK_ROWS = 8192
_NUMBERS_HELD = 1 << 15
_NUMBER_BYTES = 8


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):
        file.close()


class Spool:
    """A matrix that grows by rows. All but the newest are in a temporary file, which has no name
    and so does not outlive a killed run."""

    def __init__(self, kind: Literal["d", "q"], width: int) -> None:
        self.width = width
        self._newest: array[Any] = array(kind)
        self._file: IO[bytes] | None = None
        self._rows_in_file = 0

    def __len__(self) -> int:
        return self._rows_in_file + len(self._newest) // self.width

    def append(self, row: Iterable[float]) -> None:
        self._newest.extend(row)
        if len(self._newest) > _NUMBERS_HELD:
            self._spill()

    def _spill(self) -> None:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(prefix="sayso-")  # noqa: SIM115
                weakref.finalize(self, _discard, self._file)
            self._file.seek(self._rows_in_file * self.width * _NUMBER_BYTES)
            self._file.write(self._newest)
            self._file.flush()
        except OSError as error:
            raise SaysoError(
                f"A temporary file could not be written ({error.strerror or error}). Free some "
                "space, or set TMPDIR to a folder on another disk."
            ) from error
        self._rows_in_file = len(self)
        del self._newest[:]

    def block(self, start: int) -> NDArray[Any]:
        """Read up to `BLOCK_ROWS` rows."""
        row_bytes, stop = self.width * _NUMBER_BYTES, start + BLOCK_ROWS
        data = b""
        if self._file and start < self._rows_in_file:
            self._file.seek(start * row_bytes)
            data = self._file.read((min(stop, self._rows_in_file) - start) * row_bytes)
        first, last = (max(0, row - self._rows_in_file) * self.width for row in (start, stop))
        data += self._newest[first:last].tobytes()
        return np.frombuffer(data, self._newest.typecode).reshape(-1, self.width)

    def blocks(self) -> Iterator[NDArray[Any]]:
        return map(self.block, range(0, len(self), BLOCK_ROWS))

    def column(self, at: int, dtype: Any = None) -> NDArray[Any]:
        values = np.empty(len(self), dtype or self._newest.typecode)
        for start in range(0, len(self), BLOCK_ROWS):
            values[start : start + BLOCK_ROWS] = self.block(start)[:, at]
        return values


def in_blocks(values: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (values[start : start + BLOCK_ROWS] for start in range(0, len(values), BLOCK_ROWS))
