"""`sayso cache`."""

import shutil
from pathlib import Path

from typer import Context

from sayso.cli.output import print_json
from sayso.cli.shared import AsJson
from sayso.errors import SaysoError
from sayso.io.folders import cache_folder
from sayso.notices import counted, inform, notice

# By name, never the whole folder: SAYSO_CACHE_DIR may be one that holds other things.
_DATABASES = ("scores.sqlite", "vectors-[0-9].sqlite3")
_TRAINING_STAGES = "matching-[0-9]"


def _sizes(folder: Path) -> dict[Path, int]:
    """List each database after its journal, which would corrupt a new one if left behind."""
    patterns = [name + suffix for name in _DATABASES for suffix in ("-journal", "")]
    paths = [path for one in (*patterns, f"{_TRAINING_STAGES}/**/*") for path in folder.glob(one)]
    return {path: path.stat().st_size for path in paths if path.is_file()}


def _summary(sizes: dict[Path, int]) -> str:
    return f"{counted(len(sizes), 'file')}, {sum(sizes.values()) / 1e6:,.1f} MB"


def _scores(folder: Path) -> dict[str, int]:
    import sqlite3

    from sayso.scoring.cache import FILE_NAME, count_scores, remedy_for

    try:
        return count_scores(folder / FILE_NAME) if (folder / FILE_NAME).is_file() else {}
    except sqlite3.Error as error:
        notice(f"{folder / FILE_NAME} cannot be read ({error}). {remedy_for(error)}")
        return {}


def show(context: Context, as_json: AsJson = False) -> None:
    """Show where the cache is and what it holds, or clear it."""
    from sayso.report.document import Grid
    from sayso.report.terminal import print_grid, standard_output

    if context.invoked_subcommand:
        return
    folder = cache_folder()
    counts, sizes = _scores(folder), _sizes(folder)
    if as_json:
        results = [{"signature": text, "n": count} for text, count in counts.items()]
        print_json("cache", {"results": results, "folder": folder, "bytes": sum(sizes.values())})
        return
    print(f"{folder}: {_summary(sizes)}.")
    if counts:
        rows = [[text, f"{count:,}"] for text, count in counts.items()]
        print_grid(standard_output(), Grid("Cached scores", ["signature", "scores"], rows))


def clear() -> None:
    """Delete the cached scores, and what training keeps. Models and data sets stay."""
    folder = cache_folder()
    sizes = _sizes(folder)
    for path in sizes:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise SaysoError(f"{path} could not be deleted ({error.strerror}).") from None
    for stages in folder.glob(_TRAINING_STAGES):
        shutil.rmtree(stages, ignore_errors=True)
    inform(f"Cleared {folder}: {_summary(sizes)}.")
