"""Progress on standard error: bars in a terminal, and an occasional line in a log."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from sayso.notices import ProgressLog, printable
from sayso.scoring.runner import Progress


@contextmanager
def showing_progress() -> Iterator[Progress]:
    console = Console(stderr=True)
    if not console.is_terminal:
        log = ProgressLog()
        yield lambda label, done, total: log.offer(f"{label}: {int(done):,} of {total:,} rows")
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
