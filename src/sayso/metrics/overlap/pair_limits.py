"""Limits for the metrics whose work grows with the product of two texts' lengths.

They count pairs of tokens, one from the response and one from any of its references.
"""

from collections.abc import Callable, Sequence

from sayso.metrics.base import Score
from sayso.records import Record

MOST_PAIRS_IN_BITS = 4_000_000_000
"""For longest common subsequences, which take 64 pairs in one step."""
MOST_PAIRS = 100_000_000


def too_long(most: int) -> Score:
    return Score(None, reason=f"over the limit of {most:,} pairs of tokens")


def apart_from_too_long(
    score: Callable[[Sequence[Record]], Sequence[Score]],
    records: Sequence[Record],
    pairs: Sequence[int],
    most: int,
) -> list[Score]:
    """Score the records whose `pairs` are within the limit, and give the others the reason."""
    within = [record for record, count in zip(records, pairs, strict=True) if count <= most]
    scores = iter(score(within) if within else ())
    return [next(scores) if count <= most else too_long(most) for count in pairs]
