"""Whether an agent made the calls that it should have."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from sayso.metrics.base import Metric, Score
from sayso.records import Record, ToolCall

_NO_ARGUMENTS = "a call has only its tool's name, so it cannot match the expected arguments"


def same_value(made: Any, expected: Any) -> bool:
    """Compare JSON values: 2 is 2.0, but neither "2" nor, for 1, true."""
    if isinstance(made, dict) and isinstance(expected, dict):
        return made.keys() == expected.keys() and all(
            same_value(value, expected[key]) for key, value in made.items()
        )
    if isinstance(made, list) and isinstance(expected, list):
        return len(made) == len(expected) and all(map(same_value, made, expected))
    return isinstance(made, bool) == isinstance(expected, bool) and bool(made == expected)


def _pairs_in_any_order(fits: NDArray[np.bool_]) -> list[tuple[int, int]]:
    from scipy.optimize import linear_sum_assignment

    pairs = zip(*linear_sum_assignment(fits, maximize=True), strict=True)
    return [pair for pair in pairs if fits[pair]]


def _pairs_in_order(fits: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The longest common subsequence."""
    longest: list[list[tuple[int, int]]] = [[]] * (fits.shape[1] + 1)
    for made, row in enumerate(fits):
        above, longest = longest, [[]]
        for expected, fit in enumerate(row):
            extended = [*above[expected], (made, expected)] if fit else []
            longest.append(max(extended, above[expected + 1], longest[-1], key=len))
    return longest[-1]


def _unpaired(label: str, calls: Sequence[ToolCall], paired: Collection[int]) -> list[str]:
    written = [
        call.name + f"({json.dumps(call.arguments, ensure_ascii=False)})" * bool(call.arguments)
        for index, call in enumerate(calls)
        if index not in paired
    ]
    return [f"{label}: {', '.join(written)}."] if written else []


class ToolCalls(Metric):
    name = "tool-calls"
    description = "F1 of the tool calls made against the expected ones, by name and arguments."
    needs: tuple[str, ...] = ("tool_calls", "expected_tools")
    range = (0.0, 1.0)
    typical = "1 if the calls are the expected ones, also where none was expected and none made."
    parts = ("names",)

    ordered: Annotated[bool, "Count only the calls that come in the expected order."] = False
    extra_arguments: Annotated[bool, "Allow arguments that the expected call lacks."] = False

    def configure(self, fields: Collection[str]) -> None:
        if "tool_calls" in fields:  # A reply that made no call must stay in the mean.
            self.needs, self.uses = ("expected_tools",), ("tool_calls",)

    def score(self, records: Sequence[Record]) -> list[Score]:
        return [self._score(record.tool_calls, record.expected_tools) for record in records]

    def _arguments_fit(self, made: Any, expected: Any) -> bool:
        if expected is None:
            return True
        if self.extra_arguments and isinstance(made, Mapping) and isinstance(expected, Mapping):
            made = {key: value for key, value in made.items() if key in expected}
        return same_value({} if made is None else made, expected)

    def _score(self, made: Sequence[ToolCall], expected: Sequence[ToolCall]) -> Score:
        if not made and not expected:
            return Score(1.0, {"names": 1.0})
        named, whole = np.zeros((2, len(made), len(expected)), bool)
        is_bare = False
        for row, column in np.ndindex(named.shape):
            ours, theirs = made[row], expected[column]
            if ours.name == theirs.name:
                named[row, column] = True
                whole[row, column] = self._arguments_fit(ours.arguments, theirs.arguments)
                is_bare |= ours.arguments is None and bool(theirs.arguments)
        pair = _pairs_in_order if self.ordered else _pairs_in_any_order
        pairs, mean_count = pair(whole), (len(made) + len(expected)) / 2
        faults = _unpaired("Missing", expected, {column for _, column in pairs})
        faults += _unpaired("Unexpected", made, {row for row, _ in pairs})
        return Score(
            len(pairs) / mean_count,
            {"names": len(pair(named)) / mean_count},
            warning=_NO_ARGUMENTS if is_bare else None,
            note=" ".join(faults) or None,
        )
