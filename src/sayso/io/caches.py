"""What sayso keeps on disk to save time. One rule holds for all of it.

Each cache is named here and lies in `cache_folder()`. It holds only what can be computed again, so
one that fails is left out, with a notice, and `sayso cache clear` may delete it.
"""

from pathlib import Path

from sayso.io.atomic import is_disk_full
from sayso.notices import notice

SCORES, VECTORS, MATCHING = "scores.sqlite", "vectors-1.sqlite3", "matching-1"


def cached_paths(folder: Path) -> list[Path]:
    """List by name, since the folder may hold other things, and in an order fit for deleting."""
    # A journal that outlived its database would corrupt the next one.
    databases = [folder / (name + end) for name in (SCORES, VECTORS) for end in ("-journal", "")]
    stages = sorted((folder / MATCHING).rglob("*"), reverse=True)
    return [path for path in (*databases, *stages, folder / MATCHING) if path.exists()]


def remedy_for(error: Exception) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return "Another program holds it. Let that finish, or set SAYSO_CACHE_DIR."
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")) or is_disk_full(error):
        return "Free some space, or set SAYSO_CACHE_DIR to a folder on another disk."
    if isinstance(error, OSError) or name.startswith("SQLITE_CANTOPEN"):
        return "Set SAYSO_CACHE_DIR to a writable folder."
    return "Empty it with `sayso cache clear`, or set SAYSO_CACHE_DIR."


def note_failure(what: str, path: Path | None, error: Exception) -> None:
    notice(f"Going on without the {what} cache {path} ({error}). {remedy_for(error)}")
