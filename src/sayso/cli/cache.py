"""`sayso cache`."""

from pathlib import Path

from typer import Context

from sayso.cli.output import print_json
from sayso.cli.shared import AsJson
from sayso.errors import SaysoError
from sayso.io.caches import SCORES, cached_paths, remedy_for
from sayso.io.folders import cache_folder
from sayso.notices import counted, inform, notice


def _summary(paths: list[Path]) -> tuple[str, int]:
    sizes = [path.stat().st_size for path in paths if path.is_file()]
    return f"{counted(len(sizes), 'file')}, {sum(sizes) / 1e6:,.1f} MB", sum(sizes)


def _scores(folder: Path) -> dict[str, int]:
    import sqlite3

    from sayso.scoring.cache import count_scores

    try:
        return count_scores(folder / SCORES) if (folder / SCORES).is_file() else {}
    except sqlite3.Error as error:
        notice(f"{folder / SCORES} cannot be read ({error}). {remedy_for(error)}")
        return {}


def show(context: Context, as_json: AsJson = False) -> None:
    """Show where the cache is and what it holds, or clear it."""
    from sayso.report.document import Grid
    from sayso.report.terminal import print_grid, standard_output

    if context.invoked_subcommand:
        return
    folder = cache_folder()
    counts, (summary, size) = _scores(folder), _summary(cached_paths(folder))
    if as_json:
        results = [{"signature": text, "n": count} for text, count in counts.items()]
        print_json("cache", {"results": results, "folder": folder, "bytes": size})
        return
    print(f"{folder}: {summary}.")
    if counts:
        rows = [[text, f"{count:,}"] for text, count in counts.items()]
        print_grid(standard_output(), Grid("Cached scores", ["signature", "scores"], rows))


def clear() -> None:
    """Delete the cached scores, and what training keeps. Models and data sets stay."""
    folder = cache_folder()
    paths = cached_paths(folder)
    summary, _ = _summary(paths)
    for path in paths:
        try:
            if path.is_dir() and not path.is_symlink():
                path.rmdir()
            else:
                path.unlink(missing_ok=True)
        except OSError as error:
            raise SaysoError(f"{path} could not be deleted ({error.strerror}).") from None
    inform(f"Cleared {folder}: {summary}.")
