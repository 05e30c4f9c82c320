"""Batches of similar length under a token budget."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

Input = TypeVar("Input", bound=Hashable)
Output = TypeVar("Output")


def batches(
    inputs: Iterable[Input], *, length: Callable[[Input], int], budget: int
) -> Iterator[list[Input]]:
    """Group inputs, longest first, so that each padded batch holds at most `budget` tokens.

    An input longer than the budget goes alone.
    """
    ordered = sorted(inputs, key=length, reverse=True)
    start = 0
    while start < len(ordered):
        size = max(1, budget // max(1, length(ordered[start])))
        yield ordered[start : start + size]
        start += size


def map_in_batches(
    function: Callable[[list[Input]], Iterable[Output]],
    inputs: Sequence[Input],
    *,
    length: Callable[[Input], int],
    budget: int,
) -> list[Output]:
    """Apply `function` once to each distinct input, and return the results in the given order."""
    results: dict[Input, Output] = {}
    for batch in batches(dict.fromkeys(inputs), length=length, budget=budget):
        results.update(zip(batch, function(batch), strict=True))
    return [results[one] for one in inputs]
