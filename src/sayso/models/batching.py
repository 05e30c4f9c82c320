"""Batches of similar length under a token budget, made smaller if they do not fit in memory."""

import re
import sys
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import takewhile
from typing import TypeVar

from sayso.errors import SaysoError
from sayso.notices import notice

Input = TypeVar("Input", bound=Hashable)
Output = TypeVar("Output")

# As CUDA, MPS and torch's CPU allocator (on Linux, on Windows, in oneDNN) put it.
_NO_MEMORY = re.compile(
    "out of memory|can't allocate memory|not enough memory|bad_alloc|ALLOC_FAILED", re.IGNORECASE
)
_ALIKE_SHARE = 0.95


def is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and bool(_NO_MEMORY.search(str(error)))
    )


def if_it_fits(
    function: Callable[[list[Input]], Iterable[Output]], batch: list[Input]
) -> list[Output] | None:
    """Return the batch's results, or None if it ran out of memory and could be smaller."""
    try:
        return list(function(batch))
    except Exception as error:
        if not is_out_of_memory(error):
            raise
    # Only here is the traceback gone, and with it the failed batch's tensors.
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    if len(batch) == 1:
        raise SaysoError(
            "Memory ran out on a single input. Free some, or use fewer --workers, a smaller model "
            "or another --device."
        )
    notice("A batch ran out of memory, and was retried smaller. Lower --batch-tokens to avoid it.")
    return None


def _next_batch(
    ordered: list[Input],
    start: int,
    length: Callable[[Input], int],
    budget: int,
    less_padding: bool,
) -> list[Input]:
    longest = max(1, length(ordered[start]))
    batch = ordered[start : start + max(1, budget // longest)]
    if not less_padding:
        return batch
    alike = list(takewhile(lambda item: length(item) >= _ALIKE_SHARE * longest, batch))
    return batch[: max(1, len(alike), len(batch) // 4)]


def map_in_batches(
    function: Callable[[list[Input]], Iterable[Output]],
    inputs: Sequence[Input],
    *,
    length: Callable[[Input], int],
    budget: int,
    less_padding: bool = False,
) -> list[Output]:
    """Apply `function` once to each distinct input, and return the results in the given order.

    Inputs go longest first, and a padded batch holds at most `budget` tokens, or one input. With
    `less_padding`, a batch may end at a quarter of the budget, to save padding.
    """
    ordered = sorted(dict.fromkeys(inputs), key=length, reverse=True)
    results: dict[Input, Output] = {}
    while len(results) < len(ordered):
        batch = _next_batch(ordered, len(results), length, budget, less_padding)
        if (found := if_it_fits(function, batch)) is None:
            budget = len(batch) // 2 * max(1, length(batch[0]))
        else:
            results.update(zip(batch, found, strict=True))
    return [results[item] for item in inputs]
