"""Metrics that ask a service about each record."""

from typing import Annotated, Any

from sayso.metrics.base import Metric
from sayso.metrics.options import Setting
from sayso.records import Record


class RemoteMetric(Metric):
    """Subclass this and write `score_record`. Its calls run side by side, in this process."""

    concurrency: Annotated[Setting[int], "How many calls may be in flight at once."] = 8
    rate: Annotated[Setting[float | None], "How many calls may start in a minute."] = None
    max_cost: Annotated[
        Setting[float | None], "Stop calling before the run costs more. The next run resumes."
    ] = None

    def score_record(self, record: Record) -> Any:
        """Return a number, None or a `Score`. The method may be async.

        An exception fails this row alone, which the next run asks about again. A `SaysoError`
        stops the run.
        """
        raise NotImplementedError(f"{type(self).__name__} has no score_record method")
