"""What a metric costs to run, read from the progress that the runner reports."""

import time

from sayso.progress import Progress

_CLOCKS = {"seconds_per_row": time.perf_counter, "cpu_seconds_per_row": time.process_time}


class Stopwatch:
    """Stands in for a `Progress`, and adds up the time between one metric's reports.

    It cannot tell a cached score from a computed one, so it means something only with no cache.
    """

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._spent: dict[str, dict[str, float]] = {}
        self._last: tuple[str | None, dict[str, float]] = (None, {})

    def __call__(self, label: str, done: float, total: int, unit: str = "rows") -> None:
        now = {name: clock() for name, clock in _CLOCKS.items()}
        spent = self._spent.setdefault(label, dict.fromkeys(now, 0.0))
        previous, then = self._last
        if previous == label:
            for name in now:
                spent[name] += (now[name] - then[name]) / total
        self._last = label, now
        self._progress(label, done, total)

    def per_row(self, label: str) -> dict[str, float]:
        return self._spent.get(label, {})
