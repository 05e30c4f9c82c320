"""Longest common subsequences on long rows of bits, many at once (Hyyrö, 2004).

A reference's tokens are bits, with a clear bit (a guard) on each side of every sentence. A column
of the usual table is then a row of bits, clear where the table grows. Carries stop at the guards,
so one addition advances every sentence of every reference by one token of its response.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]
"""One long number, lowest word first."""

WORD = 64
_FULL = np.uint64(2**WORD - 1)
_MIRRORED_BYTES = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def packed(bits: NDArray[np.bool_]) -> Words:
    return np.packbits(bits, bitorder="little").view("<u8").astype(np.uint64)


def set_bits(words: Words) -> NDArray[np.intp]:
    return np.flatnonzero(
        np.unpackbits(words.astype("<u8").view(np.uint8), bitorder="little").view(bool)
    )


def _mirror(words: Words) -> Words:
    return np.frombuffer(words[::-1].byteswap().tobytes().translate(_MIRRORED_BYTES), np.uint64)


def _add(first: Words, second: Words) -> Words:
    total = first + second
    carries = total < first
    full = total == _FULL
    if np.count_nonzero(full[1:] & carries[:-1]):  # A full word hands on the carry that it gets.
        carries = carries[np.maximum.accumulate(np.where(full, 0, np.arange(len(total))))]
    total[1:] += carries[:-1]
    return total


def _advance(columns: Words, matches: Words, tokens: Words) -> Words:
    """Take one step, in place, in the leading words: those whose responses still have tokens."""
    column = columns[: len(matches)]
    growing = column & matches
    column[:] = (_add(column, growing) | (column ^ growing)) & tokens[: len(matches)]
    return column


def growth_bits(tokens: Words, steps: Iterable[Words]) -> Words:
    """Set as many bits in each sentence as its longest common subsequence is long.

    `tokens` has the bits that are not guards, and each step those that match a response's token.
    """
    columns = tokens.copy()
    for matches in steps:
        _advance(columns, matches, tokens)
    return columns ^ tokens


def subsequence_bits(tokens: Words, steps: Iterable[Words]) -> Words:
    """Set, in each sentence, the bits of the longest common subsequence that ROUGE picks.

    ROUGE walks back from the table's far corner, and in each column climbs until it meets a match
    or a row where the table grows. In the mirror image that climb is a carry.
    """
    columns = tokens.copy()
    trail = [(_advance(columns, matches, tokens) & ~matches, matches) for matches in steps]
    mirrored = _mirror(tokens)
    below = mirrored << np.uint64(1)
    below[1:] |= mirrored[:-1] >> np.uint64(WORD - 1)
    cursors, marks = mirrored & ~below, np.zeros_like(tokens)  # On each sentence's last token.
    for passable, matches in reversed(trail):
        active, passable = slice(len(tokens) - len(matches), None), _mirror(passable)
        stops = _add(passable, cursors[active]) & ~passable
        found = stops & _mirror(matches)
        marks[active] |= found
        cursors[active] = _add(stops, found)
    return _mirror(marks)
