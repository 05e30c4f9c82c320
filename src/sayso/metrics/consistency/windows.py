"""Fitting long sources and responses into a model's input."""

from collections.abc import Callable, Sequence

from sayso.text.sentences import sentences
from sayso.text.tokens import words

TokenStarts = Callable[[str], Sequence[int]]


def sliding_windows(text: str, starts: Sequence[int], *, size: int, overlap: int) -> list[str]:
    """Cover a text with windows of `size` tokens. `starts` is where each token begins."""
    if len(starts) <= size:
        return [text]
    bounds = [*starts, len(text)]
    firsts = range(0, len(starts) - overlap, size - overlap)
    return [
        text[bounds[first] : bounds[min(first + size, len(starts))]].strip() for first in firsts
    ]


def sentence_groups(text: str, token_starts: TokenStarts, *, size: int) -> list[str]:
    """Split a text between sentences into pieces of at most `size` tokens."""
    if len(token_starts(text)) <= size:
        return [text]
    groups: list[str] = []
    room = 0
    for sentence in sentences(text):
        for piece in sliding_windows(sentence, token_starts(sentence), size=size, overlap=0):
            cost = len(token_starts(piece))
            if groups and cost <= room:
                groups[-1] += " " + piece
            else:
                groups.append(piece)
                room = size
            room -= cost
    return groups


def gathered_evidence(
    passages: Sequence[str], claim: str, token_starts: TokenStarts, *, size: int
) -> str:
    """Bring together the sentences that cover the claim's words, however far apart they stand."""
    candidates = [sentence for passage in passages for sentence in sentences(passage)]
    uncovered = set(words(claim))
    shared = {at: uncovered.intersection(words(text)) for at, text in enumerate(candidates)}
    chosen: list[int] = []
    while shared:
        # Letters rather than words are counted, since long words say more than "of" and "the".
        best = max(shared, key=lambda at: sum(map(len, shared[at] & uncovered)))
        gained = shared.pop(best) & uncovered
        if not gained:
            break
        cost = len(token_starts(candidates[best]))
        if cost <= size:
            chosen.append(best)
            uncovered -= gained
            size -= cost
    return " ".join(candidates[at] for at in sorted(chosen))
