"""Downloading a file whole and verified, or not at all."""

import hashlib
import http.client
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from sayso.errors import SaysoError
from sayso.io.atomic import atomic_writer
from sayso.version import __version__

RETRY_PAUSES = (0.5, 2.0)
_TIMEOUT_SECONDS = 30
_PASSING_STATUSES = (408, 429)


class _Failure(Exception):
    def __init__(self, cause: object, *, may_pass: bool = True) -> None:
        super().__init__(str(cause))
        self.may_pass = may_pass


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _blocks(url: str) -> Iterator[bytes]:
    request = urllib.request.Request(url, headers={"User-Agent": f"sayso/{__version__}"})
    try:
        with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            while block := response.read(1 << 16):
                yield block
            if response.length:
                raise _Failure(f"the connection closed {response.length} bytes early")
    except urllib.error.HTTPError as error:
        may_pass = error.code >= 500 or error.code in _PASSING_STATUSES
        raise _Failure(f"HTTP status {error.code}", may_pass=may_pass) from None
    except (OSError, http.client.HTTPException) as error:
        raise _Failure(getattr(error, "reason", error)) from None


def _attempt(url: str, target: Path, sha256: str | None) -> None:
    digest = hashlib.sha256()
    with atomic_writer(target) as stream:
        for block in _blocks(url):
            digest.update(block)
            stream.write(block)
        if sha256 and digest.hexdigest() != sha256:
            raise _Failure(f"its SHA-256 checksum is {digest.hexdigest()}, not {sha256}")


def download(url: str, target: Path, sha256: str | None) -> None:
    if not url.startswith(("https://", "http://")):
        raise SaysoError(f"Could not download {url}: only http and https addresses are fetched.")
    for pause in (*RETRY_PAUSES, None):
        try:
            return _attempt(url, target, sha256)
        except _Failure as failure:
            if pause is None or not failure.may_pass:
                raise SaysoError(
                    f"Could not download {url}: {failure}. Try again, or save it as {target}."
                ) from None
            time.sleep(pause)
    return None
