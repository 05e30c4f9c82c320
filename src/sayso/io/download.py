"""Downloading a file whole and verified, or not at all."""

import hashlib
from pathlib import Path

from sayso.errors import SaysoError
from sayso.notices import inform

RETRIES = 2


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def download(url: str, target: Path, sha256: str | None) -> None:
    import pooch

    inform(f"Downloading {url}")
    pooch.get_logger().setLevel("WARNING")
    name = target.name
    store = pooch.Pooch(target.parent, "", {name: sha256}, {name: url}, retry_if_failed=RETRIES)
    try:
        store.fetch(name, downloader=pooch.HTTPDownloader(chunk_size=1 << 16))
        target.chmod(target.parent.stat().st_mode & 0o666)  # pooch leaves it to its owner alone.
    except (OSError, ValueError) as error:  # The errors of requests are of the first kind.
        cause = error if isinstance(error, OSError) else f"its SHA-256 checksum is not {sha256}"
        raise SaysoError(
            f"Could not download {url}: {cause}. Try again, or save it as {target}."
        ) from None
