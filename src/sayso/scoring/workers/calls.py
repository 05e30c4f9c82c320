"""A remote metric's calls: side by side in this process, within its limits."""

import asyncio
import inspect
import os
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from functools import cache

from sayso.errors import InputError, SaysoError
from sayso.metrics.base import Score
from sayso.metrics.remote import RemoteMetric
from sayso.records import Record
from sayso.scoring.checks import checked_score
from sayso.scoring.compute import Computed, without_secrets

_ROUNDING = 1 + 1e-9


@cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One loop serves every run, since a user's async client stays tied to its first loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="sayso-calls", daemon=True).start()
    return loop


class RemoteCalls:
    def __init__(self, metric: RemoteMetric) -> None:
        rate, max_cost = 1 if metric.rate is None else metric.rate, metric.max_cost or 0
        if metric.concurrency < 1 or rate <= 0 or max_cost < 0:
            raise InputError(
                f"{metric.name}: concurrency and rate must be above 0, and max_cost not below it."
            )
        self._limits, self._turn = metric, asyncio.Condition()
        self._threads = ThreadPoolExecutor(metric.concurrency, thread_name_prefix="sayso")
        self._in_flight, self._next_start, self._spent = 0, 0.0, 0.0
        self._dearest: float | None = None
        self._fatal: SaysoError | None = None

    def capacity(self) -> int:
        """Some calls queue, so that the next starts as soon as one ends."""
        return 2 * self._limits.concurrency

    def submit(self, metric: RemoteMetric, records: Sequence[Record]) -> Future[Computed]:
        call = self._compute(metric, *records)
        return asyncio.run_coroutine_threadsafe(call, _event_loop(os.getpid()))

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _can_afford_another(self) -> bool:
        """Expect each call to cost as much as the dearest so far. The first goes alone."""
        if (limit := self._limits.max_cost) is None:
            return True
        if self._dearest is None:
            return limit > 0 and not self._in_flight
        return self._spent + (self._in_flight + 1) * self._dearest <= limit * _ROUNDING

    def _can_decide(self) -> bool:
        has_room = self._in_flight < self._limits.concurrency and self._can_afford_another()
        return has_room or not self._in_flight

    async def _compute(self, metric: RemoteMetric, record: Record) -> Computed:
        async with self._turn:
            await self._turn.wait_for(self._can_decide)
            if not self._can_afford_another():
                return Computed([Score(None, reason="max_cost was reached", failed=True)], 0)
            self._in_flight += 1
        try:
            start = max(self._next_start, time.monotonic())
            self._next_start = start + (60 / self._limits.rate if self._limits.rate else 0)
            await asyncio.sleep(start - time.monotonic())
            score = await self._call(metric, record)
            self._spent += score.cost or 0
            if score.cost or not score.failed:
                self._dearest = max(self._dearest or 0, score.cost or 0)
            return Computed([score], 0)
        finally:
            self._in_flight -= 1
            async with self._turn:
                self._turn.notify_all()

    async def _call(self, metric: RemoteMetric, record: Record) -> Score:
        method = metric.score_record
        if self._fatal:
            raise self._fatal
        try:
            if inspect.iscoroutinefunction(method):
                returned = await method(record)
            else:
                call = self._threads.submit(copy_context().run, method, record)
                returned = await asyncio.wrap_future(call)
        except SaysoError as error:
            self._fatal = type(error)(without_secrets(metric, str(error)))
            raise self._fatal from None
        except (Exception, SystemExit) as error:
            returned = Score(None, reason=f"{type(error).__name__}: {error}", failed=True)
        score = checked_score(metric, returned)
        # A service may quote a key back in its error.
        texts = (score.reason, score.warning, score.note)
        reason, warning, note = (text and without_secrets(metric, str(text)) for text in texts)
        return replace(score, reason=reason, warning=warning, note=note)
