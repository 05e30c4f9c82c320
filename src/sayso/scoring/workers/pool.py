"""Where metrics are computed, as the runner sees it."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future

from sayso.metrics.base import Metric
from sayso.records import Record
from sayso.scoring.compute import Computed, compute

Submit = Callable[[Sequence[Record]], Future[Computed]]


class Pool:
    """Computes in this process, at once. Subclasses hand the work to others."""

    def capacity(self) -> int:
        """How many slices may be under way at once."""
        return 1

    def begin_run(self) -> None:
        """Allow the metrics enlisted so far to be dropped."""

    def enlist(self, metric: Metric, signature: str) -> Submit:
        def submit(records: Sequence[Record]) -> Future[Computed]:
            done: Future[Computed] = Future()
            done.set_result(compute(metric, records))
            return done

        return submit

    def close(self) -> None:
        """Stop whatever is under way."""


def open_pool(workers: int, scheduler: str | None) -> Pool:
    if scheduler is not None:
        from sayso.scoring.workers.cluster import ClusterPool

        return ClusterPool(scheduler)
    if workers > 1:
        from sayso.scoring.workers.local import LocalPool

        return LocalPool(workers)
    return Pool()
