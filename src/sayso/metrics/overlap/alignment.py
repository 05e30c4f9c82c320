"""METEOR's one-to-one word alignment, by beam search."""

import heapq
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

_BEAM = 40
# A word that recurs all through a long text is tried only at this many places on each side.
_NEAREST = 6

Link = tuple[int, int]


class Alignment(NamedTuple):
    """Tuples sort best first: most words linked, then fewest chunks, then least displacement."""

    unlinked: int
    chunks: int
    inexactness: float
    displacement: int
    last: int
    """The reference position linked to the previous word, or -2."""
    used: int
    """A bit for each linked reference position."""
    links: "tuple[Link, object] | None"
    """A linked list, newest first, so that the beam's entries share their beginnings."""


def align(candidates: Sequence[Mapping[int, float]]) -> tuple[list[Link], int]:
    """Link response words to reference words, and count the runs that stay in order.

    `candidates[i]` maps the reference positions that word i may take to the weight of that match.
    """
    beam = [Alignment(0, 0, 0.0, 0, -2, 0, None)]
    for word, weights in enumerate(candidates):
        places = _as_bits(weights)
        extended: dict[tuple[int, int], Alignment] = {}
        for state in beam:
            options = [state._replace(unlinked=state.unlinked + 1, last=-2)]
            options += [
                Alignment(
                    state.unlinked,
                    state.chunks + (place != state.last + 1),
                    state.inexactness + 1 - weights[place],
                    state.displacement + abs(place - word),
                    place,
                    state.used | 1 << place,
                    ((word, place), state.links),
                )
                for place in _free_places(state, word, places)
            ]
            for option in options:
                rival = extended.setdefault((option.used, option.last), option)
                if option[:4] < rival[:4]:
                    extended[option.used, option.last] = option
        beam = heapq.nsmallest(_BEAM, extended.values())
    links: list[Link] = []
    node: object = beam[0].links
    while isinstance(node, tuple):
        link, node = node
        links.append(link)
    return links[::-1], beam[0].chunks


def _as_bits(places: Collection[int]) -> int:
    packed = bytearray(max(places, default=0) // 8 + 1)
    for place in places:
        packed[place >> 3] |= 1 << (place & 7)
    return int.from_bytes(packed, "little")


def _free_places(state: Alignment, word: int, places: int) -> set[int]:
    """Work on bits, so that a word which fills both texts costs no walk over its used places."""
    free = places & ~state.used
    found: set[int] = set()
    if not free:
        return found
    after = free >> word << word
    before = free ^ after
    for _ in range(min(after.bit_count(), _NEAREST)):
        found.add((after & -after).bit_length() - 1)
        after &= after - 1
    for _ in range(min(before.bit_count(), _NEAREST)):
        found.add(place := before.bit_length() - 1)
        before ^= 1 << place
    if state.last >= 0 and free >> state.last + 1 & 1:
        found.add(state.last + 1)
    return found
