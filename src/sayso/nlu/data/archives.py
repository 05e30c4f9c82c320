"""Reading one file out of a zip archive that nobody vouches for."""

import hashlib
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from sayso.errors import InputError
from sayso.io.atomic import atomic_writer

# MultiWOZ's training dialogues, the largest member, are a fifth of this.
SIZE_LIMIT = 1 << 30
_REMEDY = "Delete it, and fetch it again."


def read_member(archive: Path, name: str) -> bytes:
    """Read the file called `name`, in whichever of the archive's folders it lies."""
    try:
        with zipfile.ZipFile(archive) as opened:
            found = [
                member
                for member in opened.infolist()
                if PurePosixPath(member.filename).name == name
            ]
            if not found:
                raise InputError(f"{archive} holds no file called {name}. {_REMEDY}")
            if (size := found[0].file_size) > SIZE_LIMIT:
                raise InputError(
                    f"{archive}: {name} would unpack to {size:,} bytes, "
                    f"over the limit of {SIZE_LIMIT:,}. {_REMEDY}"
                )
            with opened.open(found[0]) as stream:
                # Asking for the declared size bounds memory even if the declaration is false.
                return stream.read(size)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{archive} cannot be unpacked ({error}). {_REMEDY}") from None


def unpack(archive: Path, name: str, sha256: str | None) -> None:
    """Save one member beside the archive. The paths inside the archive are never used."""
    content = read_member(archive, name)
    if sha256 and hashlib.sha256(content).hexdigest() != sha256:
        raise InputError(f"{archive}: {name} does not match its SHA-256 checksum. {_REMEDY}")
    with atomic_writer(archive.with_name(name)) as stream:
        stream.write(content)
