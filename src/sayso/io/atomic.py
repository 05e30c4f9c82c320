"""Writing files so that they are either whole or untouched."""

import errno
import glob
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from sayso.errors import InputError, SaysoError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_group: ContextVar[ExitStack | None] = ContextVar("group", default=None)


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in _NO_ROOM


def no_temporary_room(purpose: str, cause: object) -> SaysoError:
    return SaysoError(
        f"A temporary file{purpose and f' for {purpose}'} could not be written ({cause}). Free "
        "some space, or set TMPDIR to a folder on another disk."
    )


def real_path(path: Path) -> Path:
    """Follow links. At a loop, `Path.resolve` raises or goes on, by Python's version."""
    try:
        path.expanduser().stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise InputError(
                f"{path}: its symbolic links form a loop. Give another path."
            ) from None
    return path.expanduser().resolve()


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any work is done, a path that cannot or must not be written."""
    path = path.expanduser()
    if path.exists():
        if not path.is_file():
            raise InputError(f"{path} is not a regular file. Give a file name for the output.")
        if any(given.exists() and path.samefile(given) for given in inputs):
            raise InputError(f"{path} is an input of this run. Choose another name for the output.")
        if not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only. Choose another name for the output.")
    folder = next(parent for parent in real_path(path).parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path} cannot be written: {folder} is not a writable folder.")


def _lock(stream: IO[bytes]) -> bool:
    """Take a lock that ends with the process, where the system has such locks."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _remove_abandoned(folder: Path, stem: str) -> None:
    """Delete what killed runs left. A live writer locks its file before the first byte."""
    for partial in folder.glob(f"{glob.escape(stem)}.{'[0-9a-f]' * 8}.part"):
        with suppress(OSError), partial.open("r+b") as stream:
            if partial.stat().st_size and _lock(stream):
                partial.unlink()


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = " Free some space, and run again." if is_disk_full(error) else ""
        raise SaysoError(
            f"{path} could not be written ({error.strerror or error}). It was left as it was."
            + remedy
        ) from error


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    target = real_path(path)
    stem = f".{target.name[:100]}"
    partial = target.with_name(f"{stem}.{secrets.token_hex(4)}.part")
    with _explaining(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(target.parent, stem)
        stream = partial.open("xb")
    try:
        locked = _lock(stream)
        yield stream
        with _explaining(path):
            if not locked:
                stream.close()  # Windows renames no open file.
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
    finally:
        with suppress(OSError):
            stream.close()
        with suppress(OSError):
            partial.unlink()


@contextmanager
def atomic_writer(path: Path) -> Iterator[IO[bytes]]:
    """Yield a stream whose content replaces `path` only if the block ends without an error."""
    with ExitStack() as own:
        stream = own.enter_context(_replacing(path))
        with _explaining(path):
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if group := _group.get():
            group.enter_context(own.pop_all())


@contextmanager
def together() -> Iterator[None]:
    """Replace the files written in this block only once all of them are whole."""
    with ExitStack() as group:
        token = _group.set(group)
        try:
            yield
        finally:
            _group.reset(token)


def write_text(path: Path, text: str) -> None:
    with atomic_writer(path) as stream:
        stream.write(text.encode("utf-8", "backslashreplace"))
