"""Progress on standard error: bars in a terminal, and an occasional line in a log."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Protocol

from sayso.notices import inform, printable

_SECONDS_BETWEEN_LINES = 30


class Progress(Protocol):
    def __call__(self, label: str, done: float, total: int, unit: str = "rows") -> None: ...


_current: ContextVar[Progress | None] = ContextVar("progress", default=None)


class _Lines:
    def __init__(self) -> None:
        self._shown = time.monotonic()

    def __call__(self, label: str, done: float, total: int, unit: str = "rows") -> None:
        if time.monotonic() - self._shown > _SECONDS_BETWEEN_LINES:
            self._shown = time.monotonic()
            inform(f"{label}: {int(done):,} of {total:,} {unit}")


def _display(stack: ExitStack) -> Progress:
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_terminal:
        return _Lines()
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[unit]}", markup=False),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    stack.enter_context(bars)
    tasks: dict[str, progress.TaskID] = {}

    def show(label: str, done: float, total: int, unit: str = "rows") -> None:
        if label not in tasks:
            tasks[label] = bars.add_task(printable(label), unit=unit)
        if not done:
            bars.reset(tasks[label], total=total, unit=unit)
        bars.update(tasks[label], completed=done, total=total, unit=unit)

    return show


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Open the display, or join the one that a caller has opened."""
    with ExitStack() as stack:
        display = _current.get() or _display(stack)
        stack.callback(_current.reset, _current.set(display))
        yield display


def batch_slices(label: str, total: int, size: int, unit: str = "rows") -> Iterator[slice]:
    """Go through `total` things, `size` at a time, and show how far that has come."""
    with showing_progress() as progress:
        for start in range(0, total, size):
            progress(label, start, total, unit)
            yield slice(start, start + size)
        progress(label, total, total, unit)
