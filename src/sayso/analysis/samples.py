"""Pairing the rows of one key, where a system has several: turns, or samples of one input."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple


class RowKeys(NamedTuple):
    position: int
    place: str
    system: str | None
    item: str | None
    id: str | None
    derived: int | None
    """A hash of the question, else of the references."""
    inputs: tuple[int | None, ...]
    """Hashes of the user's turns, source and references, to catch a key that pairs unlike rows."""


Samples = tuple[Sequence[RowKeys], Sequence[RowKeys]]
"""The old and the new rows that answer one input."""

_FINER_KEYS = (lambda row: row.id, lambda row: row.inputs[0], lambda row: row.inputs[1:])


def grouped(rows: Sequence[RowKeys], keys: Sequence[Hashable]) -> dict[Hashable, list[RowKeys]]:
    groups: dict[Hashable, list[RowKeys]] = {}
    for row, key in zip(rows, keys, strict=True):
        groups.setdefault(key, []).append(row)
    return groups


def by_input(old: Sequence[RowKeys], new: Sequence[RowKeys], level: int = 0) -> Iterator[Samples]:
    """Tell rows apart by each finer key that the two sides mostly share. The rest are samples."""
    if level == len(_FINER_KEYS) or len(old) == len(new) == 1:
        yield old, new
        return
    olds, news = (grouped(side, list(map(_FINER_KEYS[level], side))) for side in (old, new))
    shared, fewest = [key for key in olds if key in news], min(len(olds), len(news))
    # Samples of one question may each retrieve other passages.
    is_retrieval = level == len(_FINER_KEYS) - 1 and fewest == 1
    if 2 * len(shared) <= fewest or is_retrieval:
        yield from by_input(old, new, level + 1)
    else:
        for key in shared:
            yield from by_input(olds[key], news[key], level + 1)
