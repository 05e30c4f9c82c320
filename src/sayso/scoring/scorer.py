"""Running one metric over records, a few seconds at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cached_property, partial
from operator import attrgetter
from typing import TypeVar, cast

from sayso.metrics.base import Metric, Score
from sayso.metrics.remote import RemoteMetric, first_stage_of
from sayso.metrics.signature import can_be_cached, signature_of
from sayso.records import ALL_FIELDS, Record, is_given, only_fields, speaker_of
from sayso.scoring.cache import ScoreCache, record_keys
from sayso.scoring.checks import settled_score
from sayso.scoring.column import Spending
from sayso.scoring.compute import Computed
from sayso.scoring.workers.pool import Pool, Submit

_SECONDS_A_KILL_MAY_COST = 5
_SECONDS_WORTH_SENDING = 0.1
_SECONDS_TO_HEED_CTRL_C = 1
_FASTEST_GROWTH = 12
_SIZE_OF_NOTHING = 50
_ROUNDS_HELD_PER_SLICE = 2

T = TypeVar("T")


class View:
    """Some records as a metric sees them: only its fields, and each distinct record once."""

    def __init__(self, records: Sequence[Record], fields: Sequence[str]) -> None:
        names = [name if name in ALL_FIELDS else "columns" for name in fields]
        content = attrgetter(*names) if names else lambda record: ()
        contents: Iterable[object] = map(content, records)
        if "context" in fields:  # Turns compare by their text alone.
            speakers = (tuple(map(speaker_of, record.context)) for record in records)
            contents = zip(contents, speakers, strict=True)
        # A list that is stated to be empty equals a missing one.
        for name in {"source", "expected_tools"}.intersection(fields):
            contents = zip(contents, map(is_given, map(attrgetter(name), records)), strict=True)
        numbers: dict[object, int] = {}
        self.places = [numbers.setdefault(key, len(numbers)) for key in contents]
        firsts = dict(zip(reversed(self.places), reversed(records), strict=True))
        self.distinct = only_fields(map(firsts.__getitem__, range(len(numbers))), fields)
        shared = [sum(map(len, (*r.context, *r.source, *r.references))) for r in self.distinct]
        own = [len(record.response) for record in self.distinct]
        self.sizes = [_SIZE_OF_NOTHING + a + b for a, b in zip(shared, own, strict=True)]
        """Estimates of the work, in characters."""
        # Like lengths together for the models' sake; rows that share their texts together, too.
        self.order = sorted(range(len(own)), key=list(zip(shared, own, strict=True)).__getitem__)

    @cached_property
    def keys(self) -> list[bytes]:
        return record_keys(self.distinct)


class Scorer:
    def __init__(self, metric: Metric, cache: ScoreCache, pool: Pool) -> None:
        self.metric = metric
        self.fields = tuple(sorted({*metric.needs, *metric.uses}))
        self.signature = str(signature := signature_of(metric))
        self.cache = cache if can_be_cached(metric) else ScoreCache(None)
        stage = first_stage_of(metric)
        self.first_stage = (Scorer(stage.metric, cache, pool), stage.decide) if stage else None
        self.cache_signature = str(signature.without(*stage.signed)) if stage else self.signature
        self.spent = Spending()
        self.submit: Submit
        if isinstance(metric, RemoteMetric):
            calls = pool.calls_to(metric, signature)
            self.submit, self.capacity = partial(calls.submit, metric), calls.capacity
        else:
            self.submit, self.capacity = pool.enlist(metric, signature), pool.capacity
        self._slice_size = self._least_size = 0.0

    def score(self, records: Sequence[Record], report: Callable[[float], None]) -> list[Score]:
        """Score in order. `report` is told each further share that is done."""
        only = Round(self, View(records, self.fields), report)
        [(_, scores)] = in_order([(None, only)])
        return scores

    def slice_size(self, left: float) -> float:
        """Shrink towards the end, so that workers finish together."""
        if isinstance(self.metric, RemoteMetric):
            return 0  # One record a call.
        if (capacity := self.capacity()) == 1:
            return self._slice_size
        return min(self._slice_size, max(left / capacity, self._least_size))

    def resize(self, size: int, seconds: float) -> None:
        speed, least = size / max(seconds, 1e-6), self.metric.least_batch_characters
        most = speed * _SECONDS_A_KILL_MAY_COST
        # Aim at half, since the estimate of speed can be off, unless batches that small are slow.
        wanted = max(most / 2, min(most, least))
        self._slice_size = min(wanted, max(self._slice_size, size * _FASTEST_GROWTH))
        self._least_size = max(least, speed * _SECONDS_WORTH_SENDING)


class Round:
    """One metric's work on one chunk of records, which `chunks_to_come` like it will follow."""

    def __init__(
        self, scorer: Scorer, view: View, report: Callable[[float], None], chunks_to_come: float = 0
    ) -> None:
        self.scorer, self._view, self._report = scorer, view, report
        self._scores = [settled_score(scorer.metric, record) for record in view.distinct]
        self.waiting = [index for index in view.order if self._scores[index] is None]
        if scorer.first_stage and self.waiting:
            local, decide = scorer.first_stage
            first = local.score([view.distinct[index] for index in self.waiting], lambda _: None)
            for index, score in zip(self.waiting, first, strict=True):
                self._scores[index] = decide(score)
            self.waiting = [index for index in self.waiting if self._scores[index] is None]
        if scorer.cache.is_open:
            keys = [view.keys[index] for index in self.waiting]
            found = scorer.cache.get(scorer.cache_signature, keys)
            for index in self.waiting if found else ():
                self._scores[index] = found.get(view.keys[index])
            self.waiting = [index for index in self.waiting if self._scores[index] is None]
        self.unfinished = len(self.waiting)
        self._size_left = (1 + chunks_to_come) * sum(view.sizes[index] for index in self.waiting)
        report(1 - self.unfinished / max(1, len(self._scores)))

    def send_slice(self) -> tuple[Future[Computed], list[int]]:
        sizes, most = self._view.sizes, self.scorer.slice_size(self._size_left)
        members, size = [], 0
        while self.waiting and (not size or size + sizes[self.waiting[-1]] <= most):
            members.append(self.waiting.pop())
            size += sizes[members[-1]]
        self._size_left -= size
        return self.scorer.submit([self._view.distinct[index] for index in members]), members

    def receive(self, members: Sequence[int], computed: Computed) -> None:
        scorer, view = self.scorer, self._view
        for index, score in zip(members, computed.scores, strict=True):
            self._scores[index] = score
        if scorer.cache.is_open:
            keys = (view.keys[index] for index in members)
            scorer.cache.put(scorer.cache_signature, dict(zip(keys, computed.scores, strict=True)))
        scorer.resize(sum(view.sizes[index] for index in members), computed.seconds)
        scorer.spent.add(computed.scores)
        self.unfinished -= len(members)
        self._report(len(members) / len(self._scores))

    def scores(self) -> list[Score]:
        return cast(list[Score], [self._scores[index] for index in self._view.places])


def in_order(rounds: Iterable[tuple[T, Round]]) -> Iterator[tuple[T, list[Score]]]:
    """Keep the executors busy, reading only a few rounds ahead, and yield each round's scores."""
    held: deque[tuple[T, Round]] = deque()
    under_way: dict[Future[Computed], tuple[Round, list[int]]] = {}

    def receive() -> None:
        # A wait with no end would miss a Ctrl-C that arrives just as it begins.
        done = wait(under_way, _SECONDS_TO_HEED_CTRL_C, FIRST_COMPLETED).done
        # Failures last, so that finished work reaches the cache.
        for future in sorted(done, key=lambda future: future.exception() is not None):
            owner, members = under_way.pop(future)
            owner.receive(members, future.result())

    def finished(most_held: int) -> Iterator[tuple[T, list[Score]]]:
        while held and (not held[0][1].unfinished or len(held) > most_held):
            if held[0][1].unfinished:
                receive()
            else:
                tag, oldest = held.popleft()
                yield tag, oldest.scores()

    try:
        for tag, current in rounds:
            held.append((tag, current))
            while current.waiting:
                future, members = current.send_slice()
                under_way[future] = current, members
                while len(under_way) >= current.scorer.capacity():
                    receive()
            yield from finished(_ROUNDS_HELD_PER_SLICE * current.scorer.capacity())
        yield from finished(0)
    finally:
        for future in under_way:
            future.cancel()
