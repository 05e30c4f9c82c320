"""A file or standard input as bytes or text that can be read more than once."""

import codecs
import gzip
import io
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import IO, cast

from sayso.errors import InputError
from sayso.io import limits
from sayso.io.atomic import no_temporary_room
from sayso.notices import notice

_BLOCK = 1 << 20
_SAMPLE_BYTES = 16_384
_UTF8_NAMES = (None, "ascii", "utf-8", "utf-8-sig")
# A terminal's escape codes in UTF-8 can pass for ISO-2022, and a Western "naïve" for Baltic text.
_NEVER_GUESSED = ("iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "cp1257")


class Source:
    def __init__(self, path: str | Path, *, encoding: str | None = None) -> None:
        self._given_encoding = encoding
        self.name = "standard input" if str(path) == "-" else str(path)
        self.path = Path(path).expanduser()
        if str(path) == "-":
            # Under this name, a file that the shell redirected is known as an input.
            self.path = Path("/dev/stdin")
            self._stored = self._spool(sys.stdin.buffer)
        else:
            with self._explaining(), self.path.open("rb") as stream:
                self._stored = self.path if self.path.is_file() else self._spool(stream)
        self._stamp = self._current_stamp()
        with self._stored.open("rb") as stream:
            self._gzipped = stream.read(2) == b"\x1f\x8b"
        if self._gzipped:
            self._check_unpacked_size()

    def _check_unpacked_size(self) -> None:
        """Count, since the size that a gzip file declares can be false."""
        size = 0
        with self.binary() as stream:
            while block := stream.read(_BLOCK):
                size += len(block)
                limits.check_unpacked(self.name, self.size, size)

    @property
    def size(self) -> int:
        """In bytes, as stored."""
        return self._stamp[0]

    def _spool(self, pipe: IO[bytes]) -> Path:
        try:
            with tempfile.NamedTemporaryFile(prefix="sayso-", delete=False) as copy:
                weakref.finalize(self, Path(copy.name).unlink, missing_ok=True)
                shutil.copyfileobj(pipe, copy)
        except OSError as error:
            raise no_temporary_room(self.name, error.strerror or error) from error
        return Path(copy.name)

    def _current_stamp(self) -> tuple[int, int]:
        with self._explaining():
            status = self._stored.stat()
        return status.st_size, status.st_mtime_ns

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise InputError(f"{self.name}: no such file.") from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self.name}: the gzip file is damaged ({error}).") from None
        except OSError as error:
            raise InputError(f"{self.name}: cannot be read ({error.strerror or error}).") from None

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        self._check_unchanged()
        opener = gzip.open if self._gzipped else open
        with self._explaining(), opener(self._stored, "rb") as stream:
            yield cast(IO[bytes], stream)
        self._check_unchanged()

    def _check_unchanged(self) -> None:
        if self._current_stamp() != self._stamp:
            raise InputError(f"{self.name}: the file changed while it was in use. Work on a copy.")

    def head(self, size: int) -> bytes:
        with self.binary() as stream:
            return stream.read(size)

    @contextmanager
    def text(self, *, newline: str | None = None) -> Iterator[IO[str]]:
        encoding = self.encoding
        with self.binary() as stream:
            try:
                with io.TextIOWrapper(stream, encoding=encoding, newline=newline) as text:
                    yield text
            except UnicodeError:
                raise self._undecodable(encoding) from None

    def lines(self, *, newline: str | None = None) -> Iterator[str]:
        """Yield the lines with their ends, without ever holding more than a row may have."""
        with self.text(newline=newline) as stream:
            pieces = iter(partial(stream.readline, limits.LONGEST_ROW + 1), "")
            for number, line in enumerate(pieces, 1):
                if len(line) > limits.LONGEST_ROW:
                    raise limits.row_too_long(f"{self.name}, line {number}")
                yield line

    @cached_property
    def encoding(self) -> str:
        name = self._given_encoding or self._detect_encoding()
        try:
            "".encode(name)
        except LookupError:
            raise InputError(f"Unknown encoding {name!r}. Try utf-8, utf-16 or cp1252.") from None
        name = codecs.lookup(name).name
        # These codecs would keep a byte-order mark as text.
        if name.endswith(("-le", "-be")) and self.head(4).startswith("\ufeff".encode(name)):
            return name[:-3]
        return "utf-8-sig" if name == "utf-8" else name

    def _detect_encoding(self) -> str:
        import chardet

        name = chardet.detect(
            self._sample(),
            max_bytes=_SAMPLE_BYTES,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            exclude_encodings=_NEVER_GUESSED,
            compat_names=False,
        )["encoding"]
        if name in _UTF8_NAMES:
            return "utf-8"
        notice(f"{self.name} is not UTF-8; read as {name}. If that is wrong, name its --encoding.")
        return str(name)

    def _sample(self) -> bytes:
        """Take the lines beyond ASCII, wherever they stand, since a file may not fit in memory."""
        with self.binary() as stream:
            sample = stream.readline(1024)
            keep_all = b"\0" in sample  # UTF-16's lines do not end at the byte 10.
            while len(sample) < _SAMPLE_BYTES and (line := stream.readline(1024)):
                if keep_all or not line.isascii():
                    sample += line
        return sample

    def _first_bad_line(self, encoding: str) -> int | None:
        decoder = codecs.getincrementaldecoder(encoding)()
        line = 1
        with self.binary() as stream:
            try:
                while block := stream.read(_BLOCK):
                    line += decoder.decode(block).count("\n")
                decoder.decode(b"", final=True)
            except UnicodeDecodeError as error:
                return line + error.object[: error.start].count(b"\n")
            except UnicodeError:
                return line
        return None

    def _undecodable(self, encoding: str) -> InputError:
        return InputError(
            f"{self.name}, line {self._first_bad_line(encoding)}: these bytes are not valid "
            f"{encoding.removesuffix('-sig')}. Save the file as UTF-8, or name its --encoding."
        )
