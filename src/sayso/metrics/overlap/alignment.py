"""METEOR's one-to-one word alignment, by beam search."""

import heapq
from bisect import bisect_left
from collections.abc import Mapping, Sequence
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
        places = sorted(weights)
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
                for place in _free_places(state, word, places, weights)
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


def _free_places(
    state: Alignment, word: int, places: Sequence[int], weights: Mapping[int, float]
) -> set[int]:
    middle = bisect_left(places, word)
    found = set()
    for side in (range(middle, len(places)), range(middle - 1, -1, -1)):
        wanted = _NEAREST
        for index in side:
            if not state.used >> places[index] & 1:
                found.add(places[index])
                wanted -= 1
                if not wanted:
                    break
    following = state.last + 1
    if following in weights and not state.used >> following & 1:
        found.add(following)
    return found
