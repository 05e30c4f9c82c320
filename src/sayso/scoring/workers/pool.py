"""Where metrics are computed, as the runner sees it."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING

from sayso.metrics.base import Metric
from sayso.metrics.remote import RemoteMetric
from sayso.metrics.signature import Signature
from sayso.records import Record
from sayso.scoring.compute import Computed, compute

if TYPE_CHECKING:
    from sayso.scoring.workers.calls import RemoteCalls

Submit = Callable[[Sequence[Record]], Future[Computed]]


class Pool:
    """Computes in this process, at once. Subclasses hand the work to others."""

    def __init__(self) -> None:
        self._calls: dict[Signature, RemoteCalls] = {}

    def calls_to(self, metric: RemoteMetric, signature: Signature) -> "RemoteCalls":
        """All of a command's tables share a remote metric's rate and budget."""
        from sayso.scoring.workers.calls import RemoteCalls  # asyncio is slow to import.

        if signature not in self._calls:
            self._calls[signature] = RemoteCalls(metric)
        return self._calls[signature]

    def capacity(self) -> int:
        """How many slices may be under way at once."""
        return 1

    def begin_run(self) -> None:
        """Allow the metrics enlisted so far to be dropped."""

    def enlist(self, metric: Metric, signature: Signature) -> Submit:
        def submit(records: Sequence[Record]) -> Future[Computed]:
            done: Future[Computed] = Future()
            done.set_result(compute(metric, records))
            return done

        return submit

    def close(self) -> None:
        """Stop whatever is under way."""
        for calls in self._calls.values():
            calls.close()
