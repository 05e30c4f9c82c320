"""Files at a fixed commit on GitHub, with the checksums recorded in SHA256SUMS."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from sayso.datasets.base import DataFile


@cache
def _checksums() -> dict[str, str]:
    lines = files("sayso.datasets").joinpath("SHA256SUMS").read_text("utf-8").splitlines()
    return {path: checksum for checksum, path in map(str.split, lines)}


@dataclass(frozen=True)
class Pinned:
    repository: str
    commit: str
    folder: str
    """The folder in the repository."""
    local_folder: str

    def file(self, name: str, *, remote_name: str | None = None) -> DataFile:
        path = f"{self.local_folder}/{name}"
        remote = f"{self.folder}/{remote_name or name}".lstrip("/")
        url = f"https://raw.githubusercontent.com/{self.repository}/{self.commit}/{remote}"
        return DataFile(path, url, _checksums().get(path))
