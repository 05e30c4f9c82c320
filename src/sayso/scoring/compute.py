"""One call of a metric, checked. It runs in this process or on a worker."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sayso.errors import SaysoError
from sayso.metrics.base import Metric, Score
from sayso.metrics.options import HIDDEN, OptionRole, options_with_role
from sayso.models.batching import if_it_fits
from sayso.records import Record
from sayso.scoring.checks import checked_score


class Computed(NamedTuple):
    scores: list[Score]
    seconds: float


def without_secrets(metric: Metric, text: str) -> str:
    for secret in options_with_role(metric, OptionRole.SECRET).values():
        text = text.replace(secret, HIDDEN)
    return text


@contextmanager
def attribute_errors_to(metric: Metric) -> Iterator[None]:
    try:
        yield
    except SaysoError:
        raise
    except (Exception, SystemExit) as error:
        cause = without_secrets(metric, f"{type(error).__name__}: {error}")
        raise SaysoError(f"The metric {metric.name} failed: {cause}") from error


def _scores(metric: Metric, records: list[Record]) -> list[Score]:
    with attribute_errors_to(metric):
        returned = if_it_fits(metric.score, records)
    if returned is None:
        half = len(records) // 2
        return _scores(metric, records[:half]) + _scores(metric, records[half:])
    if len(returned) != len(records):
        raise SaysoError(
            f"The metric {metric.name} returned {len(returned)} scores for {len(records)} records."
        )
    return [checked_score(metric, score) for score in returned]


def compute(metric: Metric, records: Sequence[Record]) -> Computed:
    started = time.monotonic()
    return Computed(_scores(metric, list(records)), time.monotonic() - started)
