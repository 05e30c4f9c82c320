"""Dividing text so that it fits a model, with nothing left out."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sayso.text.sentences import Span, sentence_spans


class WindowPiece(NamedTuple):
    passage: int
    span: Span
    tokens: int


def count_tokens(tokenizer: Any, text: str) -> int:
    return len(_offsets(tokenizer, text))


def _offsets(tokenizer: Any, text: str) -> Sequence[tuple[int, int]]:
    encoded = tokenizer(
        text,
        add_special_tokens=False,
        split_special_tokens=True,
        return_offsets_mapping=True,
        verbose=False,
    )
    return list(encoded["offset_mapping"])


def sentence_pieces(tokenizer: Any, passages: Sequence[str], most_tokens: int) -> list[WindowPiece]:
    """List the sentences, with any that is too long in equal parts."""
    pieces = []
    for number, text in enumerate(passages):
        for start, end in sentence_spans(text):
            offsets = _offsets(tokenizer, text[start:end])
            if not offsets:
                continue
            parts = -(-len(offsets) // most_tokens)
            size = -(-len(offsets) // parts)
            for first in range(0, len(offsets), size):
                own = offsets[first : first + size]
                span = Span(start + own[0][0], start + own[-1][1])
                pieces.append(WindowPiece(number, span, len(own)))
    return pieces


def packed(
    pieces: Iterable[WindowPiece], most_tokens: int, *, heading: int = 0
) -> list[list[WindowPiece]]:
    """Group neighbours into windows. Each passage in a window costs `heading` more tokens."""
    windows: list[list[WindowPiece]] = []
    used = 0
    for piece in pieces:
        goes_on = bool(windows) and windows[-1][-1].passage == piece.passage
        # One more, for a line break or a list mark between two sentences.
        cost = piece.tokens + 1 + (0 if goes_on else heading)
        if not windows or used + cost > most_tokens:
            windows.append([])
            used, cost = 0, piece.tokens + heading
        windows[-1].append(piece)
        used += cost
    return windows


def texts_of(window: Sequence[WindowPiece], passages: Sequence[str]) -> list[str]:
    """Give what a window holds of each passage, as it was written."""
    first = {piece.passage: piece.span.start for piece in reversed(window)}
    last = {piece.passage: piece.span.end for piece in window}
    return [passages[number][first[number] : end] for number, end in last.items()]
