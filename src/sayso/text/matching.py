"""Matching a response against all of its references at once: the counting behind every ROUGE.

The references' tokens lie in a row as the bits of one integer, with a spare bit (a guard) on each
side of every sentence. A set of positions is then an integer. Carries stop at the guards, so one
addition or subtraction advances every sentence of every reference.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

Tokens = Sequence[str]
Sentences = Sequence[Tokens]

_GUARD: Any = None  # Not a string, since even the empty one can be a token.
_REMEMBERED_SENTENCES = 128
_BITS = [1 << position for position in range(2048)]
_MIRRORED_BYTES = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class _OnDemand(dict[str, int]):
    def __init__(self, compute: Callable[[str], int]) -> None:
        self._compute = compute

    def __missing__(self, token: str) -> int:
        value = self[token] = self._compute(token)
        return value


def _positions(row: Tokens) -> Mapping[str, int]:
    """Locate each token. A long row goes in blocks, or time and memory would grow as its square."""
    if len(row) > len(_BITS):
        blocks = {
            at: _positions(row[at : at + len(_BITS)]) for at in range(0, len(row), len(_BITS))
        }
        return _OnDemand(
            lambda token: sum(b[token] << at for at, b in blocks.items() if token in b)
        )
    found: dict[str, int] = {}
    for token, bit in zip(row, _BITS, strict=False):
        found[token] = found[token] | bit if token in found else bit
    return defaultdict(int, found)


def _mirror(bits: int, width: int) -> int:
    return int.from_bytes(bits.to_bytes(width, "little").translate(_MIRRORED_BYTES))


def flattened(sentences: Sentences) -> list[str]:
    return list(chain.from_iterable(sentences))


class References:
    """An index of some references, each a list of sentences."""

    def __init__(self, references: Iterable[Sentences]) -> None:
        self.sizes: list[int] = []
        self._extents: list[int] = []
        self._reference_ends = 0
        row = [_GUARD]
        for sentences in references:
            first = len(row)
            for sentence in filter(None, sentences):
                row += sentence
                row.append(_GUARD)
            self.sizes.append(sum(map(len, sentences)))
            end = 1 << len(row) - 1
            self._extents.append(max(end - (1 << first), 0))
            self._reference_ends |= end
        self._where = where = _positions(row)
        self._width = width = len(row) // 8 + 1
        self._mirrored = _OnDemand(lambda token: _mirror(where[token], width))
        self._everywhere = ((1 << len(row)) - 1) ^ where[_GUARD]
        self._marks: dict[tuple[str, ...], int] = {}

    def _count(self, positions: int) -> list[int]:
        return [(positions & extent).bit_count() for extent in self._extents]

    def _claim(self, free: int, wanted: Iterable[int]) -> int:
        """Let each of `wanted` take the first free position that it can in each reference."""
        offered, ends = free, self._reference_ends
        for positions in filter(None, wanted):
            if candidates := free & positions:
                free ^= candidates & (ends - candidates)
        return offered ^ free

    def ngram_hits(self, tokens: Tokens, n: int) -> list[int]:
        """Count the n-grams shared with each reference, each at most as often as both have it.

        An n-gram may cross the end of a sentence, but not that of a reference.
        """
        ends = singles = list(map(self._where.__getitem__, tokens))
        joints = self._where[_GUARD] & ~self._reference_ends
        for start in range(1, min(n, len(singles) + 1)):
            # Step each match on by one position, and by another if it lands between sentences.
            ends = [
                before and here and ((moved := before << 1) + (moved & joints)) & here
                for before, here in zip(ends, singles[start:], strict=False)
            ]
        return self._count(self._claim(self._everywhere, ends))

    def lcs_lengths(self, tokens: Tokens) -> list[int]:
        """Sum, for each reference, its sentences' longest common subsequences with `tokens`.

        This is Hyyrö's method (2004). A column of the usual table is an integer whose bit i is
        clear where the table grows at row i.
        """
        column = everywhere = self._everywhere
        for positions in map(self._where.__getitem__, tokens):
            if matches := column & positions:
                column = ((column + matches) | (column ^ matches)) & everywhere
        return self._count(column ^ everywhere)

    def _lcs_marks(self, tokens: Tokens) -> int:
        """Mark in each sentence, in mirror image, the common subsequence that ROUGE picks.

        ROUGE walks back from the table's far corner, and in each column climbs until it meets a
        match or a row where the table grows. In the mirror image that climb is a carry.
        """
        where, mirrored, width = self._where, self._mirrored, self._width
        column = everywhere = self._everywhere
        steps, after_miss = [], True
        for token in tokens:
            if positions := where[token]:
                matches = column & positions
                column = ((column + matches) | (column ^ matches)) & everywhere
                steps.append(((column | positions) ^ positions, mirrored[token]))
                after_miss = False
            elif not after_miss:  # A second column without a match would move nothing.
                steps.append((column, 0))
                after_miss = True
        # A cursor on each sentence's last token. One more stays idle beyond the first guard.
        cursors, marks, from_bytes = mirrored[_GUARD] << 1, 0, int.from_bytes
        for passable, positions in reversed(steps):
            passable = from_bytes(passable.to_bytes(width, "little").translate(_MIRRORED_BYTES))
            cursors = ((passable + cursors) | passable) ^ passable
            if positions and (matches := cursors & positions):
                marks |= matches
                cursors += matches
        return marks

    def union_lcs_hits(self, sentences: Sentences, allowed: Tokens) -> list[int]:
        """Count the hits of summary-level ROUGE-L. Each of the `allowed` tokens pays for one."""
        if len(self._marks) > _REMEMBERED_SENTENCES:
            self._marks = {}
        union, known = 0, self._marks
        for sentence in map(tuple, sentences):  # Systems often copy the same source sentence.
            if (marks := known.get(sentence)) is None:
                marks = known[sentence] = self._lcs_marks(sentence)
            union |= marks
        wanted = map(self._where.__getitem__, allowed)
        return self._count(self._claim(_mirror(union, self._width), wanted))
