"""Running one metric over records, a few seconds at a time."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from sayso.errors import SaysoError
from sayso.metrics.base import Metric, Score
from sayso.metrics.signature import can_be_cached, signature_of
from sayso.records import Record
from sayso.scoring.cache import ScoreCache, record_key
from sayso.scoring.checks import checked_score, settled_score

_SECONDS_A_KILL_MAY_COST = 5
_FASTEST_GROWTH = 4


def _shared_size(record: Record) -> int:
    return sum(map(len, (*record.context, *record.source, *record.references)))


def _size(record: Record) -> int:
    """Estimate the work in characters. Even an empty record takes some."""
    return 50 + len(record.response) + _shared_size(record)


@contextmanager
def blaming(metric: Metric) -> Iterator[None]:
    try:
        yield
    except SaysoError:
        raise
    except Exception as error:
        raise SaysoError(
            f"The metric {metric.name} failed: {type(error).__name__}: {error}"
        ) from error


class Scorer:
    def __init__(self, metric: Metric, cache: ScoreCache) -> None:
        self.metric = metric
        self.fields = tuple(dict.fromkeys((*metric.needs, *metric.uses)))
        self.signature = signature_of(metric)
        self._cache = cache if can_be_cached(metric) else ScoreCache(None)
        self._slice_size = 0.0

    def score(self, records: Sequence[Record], report: Callable[[float], None]) -> list[Score]:
        """Score in order. `report` is told the share that is done."""
        visible = [record.only(self.fields) for record in records]
        keys = [record_key(record) for record in visible]
        distinct = dict(zip(keys, visible, strict=True))
        known = {
            key: score
            for key, record in distinct.items()
            if (score := settled_score(self.metric, record))
        }
        known |= self._cache.get(self.signature, [key for key in distinct if key not in known])
        # Like lengths together for the models' sake; rows that share their texts together, too.
        waiting = sorted(
            (key for key in distinct if key not in known),
            key=lambda key: (_shared_size(distinct[key]), len(distinct[key].response)),
        )
        while waiting:
            batch: dict[bytes, Record] = {}
            size = 0
            while waiting and (
                not batch or size + _size(distinct[waiting[-1]]) <= self._slice_size
            ):
                key = waiting.pop()
                batch[key] = distinct[key]
                size += _size(batch[key])
            scores = dict(zip(batch, self._compute(list(batch.values()), size), strict=True))
            self._cache.put(self.signature, scores)
            known |= scores
            report(len(known) / len(distinct))
        return [known[key] for key in keys]

    def _compute(self, records: list[Record], size: int) -> list[Score]:
        started = time.monotonic()
        with blaming(self.metric):
            returned = list(self.metric.score(records))
        if len(returned) != len(records):
            raise SaysoError(
                f"The metric {self.metric.name} returned {len(returned)} scores for "
                f"{len(records)} records."
            )
        self._resize(size, time.monotonic() - started)
        return [checked_score(self.metric, score) for score in returned]

    def _resize(self, size: int, seconds: float) -> None:
        most = size * _SECONDS_A_KILL_MAY_COST / max(seconds, 1e-6)
        # Aim at half, since the estimate of speed can be off, unless batches that small are slow.
        wanted = max(most / 2, min(most, getattr(self.metric, "least_batch_characters", 0)))
        self._slice_size = min(wanted, max(self._slice_size, size * _FASTEST_GROWTH))
