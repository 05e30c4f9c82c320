"""A plain function as a metric."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from sayso.errors import InputError
from sayso.metrics.base import Metric, Score
from sayso.records import FIELDS, TEXT_FIELDS, Record


class FunctionMetric(Metric):
    """Calls a function with the fields that its parameters name, or else with the record."""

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
        self._takes_record = len(required) == 1 and required[0] not in FIELDS
        if not self._takes_record and not (required and set(required) <= set(FIELDS)):
            raise InputError(
                f"The function {self.name} must take one record, or parameters named after "
                f"fields: {', '.join(FIELDS)}."
            )
        self.uses = FIELDS if self._takes_record else tuple(set(parameters).intersection(FIELDS))
        self.needs = tuple(name for name in TEXT_FIELDS if name in ("response", *required))

    def score(self, records: Sequence[Record]) -> list[Score | float | None]:
        if self._takes_record:
            return [self._function(record) for record in records]
        return [
            self._function(**{name: getattr(record, name) for name in self.uses})
            for record in records
        ]
