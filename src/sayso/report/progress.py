"""Progress on standard error: bars in a terminal, and an occasional line in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from sayso.notices import inform, printable
from sayso.scoring.runner import Progress

_SECONDS_BETWEEN_LINES = 30


class _Lines:
    def __init__(self) -> None:
        self._last = time.monotonic()

    def __call__(self, label: str, done: float, total: int) -> None:
        if time.monotonic() - self._last > _SECONDS_BETWEEN_LINES:
            self._last = time.monotonic()
            inform(f"{label}: {int(done):,} of {total:,} rows")


@contextmanager
def showing_progress() -> Iterator[Progress]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _Lines()
        return
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    tasks: dict[str, progress.TaskID] = {}

    def show(label: str, done: float, total: int) -> None:
        if label not in tasks:
            tasks[label] = bars.add_task(printable(label))
        if not done:
            bars.reset(tasks[label], total=total)
        bars.update(tasks[label], completed=done, total=total)

    with bars:
        yield show
