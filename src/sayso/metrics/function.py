"""A plain function as a metric."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from sayso.errors import InputError
from sayso.metrics.base import Metric, Score
from sayso.metrics.remote import RemoteMetric
from sayso.records import ALL_FIELDS, FIELDS, TEXT_FIELDS, Record, is_given, value_of


class FunctionMetric(Metric):
    """Calls a function with the fields and columns that its parameters name, or with the record."""

    cacheable = False

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.name = getattr(function, "__name__", type(function).__name__).strip("<>")
        self.description = (inspect.getdoc(function) or "").partition("\n")[0]
        parameters = inspect.signature(function).parameters
        required = [
            name
            for name, parameter in parameters.items()
            if parameter.default is parameter.empty
            and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        ]
        self._takes_record = len(required) == 1 and required[0] not in ALL_FIELDS
        if not self._takes_record and set(required).isdisjoint(ALL_FIELDS):
            raise InputError(
                f"The function {self.name} must take one record, or parameters named after "
                f"fields: {', '.join(ALL_FIELDS)}."
            )
        further = [] if self._takes_record else [key for key in required if key not in ALL_FIELDS]
        named = [name for name in parameters if name in ALL_FIELDS or name in further]
        self.uses = ALL_FIELDS if self._takes_record else tuple(named)
        self.needs = (*(name for name in TEXT_FIELDS if name in ("response", *required)), *further)
        # Another parameter keeps its default where the row has nothing for it.
        self._always_passed = {*FIELDS, *required}

    def score(self, records: Sequence[Record]) -> list[Score | float | None]:
        return list(map(self.score_record, records))

    def score_record(self, record: Record) -> Any:
        if self._takes_record:
            return self._function(record)
        values = ((name, value_of(record, name)) for name in self.uses)
        return self._function(
            **{key: value for key, value in values if key in self._always_passed or is_given(value)}
        )


class AsyncFunctionMetric(FunctionMetric, RemoteMetric):
    async def score_record(self, record: Record) -> Any:
        return await super().score_record(record)


def metric_from_function(function: Callable[..., Any]) -> FunctionMetric:
    is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
    return (AsyncFunctionMetric if is_async else FunctionMetric)(function)
