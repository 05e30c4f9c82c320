"""Matching a response against all of its references at once: the counting behind every ROUGE.

The references' tokens lie in a row as the bits of one integer, with a spare bit (a guard) on each
side of every sentence. A set of positions is then an integer. Carries stop at the guards, so one
addition or subtraction advances every sentence of every reference.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

Tokens = Sequence[str]
Sentences = Sequence[Tokens]

_MIRRORED_BYTES = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class _OnDemand(dict[str, int]):
    def __init__(self, compute: Callable[[str], int]) -> None:
        self._compute = compute

    def __missing__(self, token: str) -> int:
        value = self[token] = self._compute(token)
        return value


def _mirror(bits: int, width: int) -> int:
    return int.from_bytes(bits.to_bytes(width, "little").translate(_MIRRORED_BYTES))


class References:
    """An index of some references. No n-gram or subsequence crosses the end of a sentence."""

    def __init__(self, references: Iterable[Sentences]) -> None:
        places: defaultdict[str, list[int]] = defaultdict(list)
        self.sizes: list[int] = []
        self._extents: list[int] = []
        guard, guards, self._reference_ends = 0, 1, 0
        for sentences in references:
            first = guard + 1
            for sentence in sentences or [()]:
                for position, token in enumerate(sentence, guard + 1):
                    places[token].append(position)
                guard += len(sentence) + 1
                guards |= 1 << guard
            self.sizes.append(sum(map(len, sentences)))
            self._extents.append((1 << guard) - (1 << first))
            self._reference_ends |= 1 << guard
        self._everywhere = ((2 << guard) - 1) ^ guards
        self._width = width = guard // 8 + 1
        # Below each guard lies a sentence's last token or, if it has none, the guard before.
        self._mirrored_ends = _mirror(guards >> 1, width)

        def locate(token: str) -> int:
            bits = 0
            for position in places.get(token, ()):
                bits |= 1 << position
            return bits

        self._where = where = _OnDemand(locate)
        self._mirrored = _OnDemand(lambda token: _mirror(where[token], width))

    def _count(self, positions: int) -> list[int]:
        """Count some positions, reference by reference."""
        return [(positions & extent).bit_count() for extent in self._extents]

    def _claim(self, free: int, wanted: Iterable[int]) -> int:
        """Let each of `wanted` take the first position that it can in each reference."""
        offered, ends = free, self._reference_ends
        for positions in filter(None, wanted):
            if candidates := free & positions:
                free ^= candidates & (ends - candidates)
        return offered ^ free

    def ngram_hits(self, tokens: Tokens, n: int) -> list[int]:
        """Count the n-grams shared with each reference, each at most as often as both have it."""
        ends = singles = list(map(self._where.__getitem__, tokens))
        for start in range(1, min(n, len(singles) + 1)):
            ends = [before << 1 & here for before, here in zip(ends, singles[start:], strict=False)]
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
        """Mark one longest common subsequence in each sentence: the one that ROUGE picks.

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
            elif not after_miss:  # A second column without a match would move nothing.
                steps.append((column, 0))
            after_miss = not positions
        marks, cursors, from_bytes = 0, self._mirrored_ends, int.from_bytes
        for passable, positions in reversed(steps):
            passable = from_bytes(passable.to_bytes(width, "little").translate(_MIRRORED_BYTES))
            cursors = ((passable + cursors) | passable) ^ passable
            if matches := cursors & positions:
                marks |= matches
                cursors += matches
        return _mirror(marks, width)

    def union_lcs_hits(self, sentences: Sentences, allowed: Tokens | None = None) -> list[int]:
        """Count the hits of summary-level ROUGE-L. Each `allowed` token pays for one.

        By default those are the tokens of `sentences`.
        """
        marks = 0
        for sentence in sentences:
            marks |= self._lcs_marks(sentence)
        tokens = flattened(sentences) if allowed is None else allowed
        return self._count(self._claim(marks, map(self._where.__getitem__, tokens)))


def flattened(sentences: Sentences) -> list[str]:
    return list(chain.from_iterable(sentences))
