"""Metrics that ask a service about each record."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from sayso.metrics.base import Metric, Score
from sayso.metrics.options import Setting
from sayso.records import Record


class FirstStage(NamedTuple):
    """In a cascade, the local metric that spares the service the clear records."""

    metric: Metric
    decide: Callable[[Score], Score | None]
    """Turns the local score into the final one, or into None to ask the service."""
    signed: tuple[str, ...]
    """Its fields in the signature. The service's answers are cached without them."""


class RemoteMetric(Metric):
    """Subclass this and write `score_record`. Its calls run side by side, in this process."""

    concurrency: Annotated[Setting[int], "How many calls may be in flight at once."] = 8
    rate: Annotated[Setting[float | None], "How many calls may start in a minute."] = None
    max_cost: Annotated[
        Setting[float | None], "Stop calling before the run costs more. The next run resumes."
    ] = None

    _first_stage: FirstStage | None = None

    def score_record(self, record: Record) -> Any:
        """Return a number, None or a `Score`. The method may be async.

        An exception fails this row alone, which the next run asks about again. A `SaysoError`
        stops the run.
        """
        raise NotImplementedError(f"{type(self).__name__} has no score_record method")

    def estimate_call(self, record: Record) -> Score:
        """For a dry run, give the `usage` and `cost` that a call is likely to have."""
        return Score(None)


def first_stage_of(metric: Metric) -> FirstStage | None:
    return metric._first_stage if isinstance(metric, RemoteMetric) else None
