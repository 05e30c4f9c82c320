"""Pieces of a long response, and the part of a long source that bears on one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sayso.metrics.consistency.evidence import index_of
from sayso.text.sentences import Span, sentence_spans
from sayso.text.tokens import word_runs

_BEST_SENTENCES = 8

Size = Callable[[str], int]
"""Measures a text, in words or in a model's tokens."""


def pieces(text: str, *, most: int, size: Size) -> list[Span]:
    """Split between sentences into pieces of at most `most`. Only a longer sentence is broken."""
    if size(text) <= most:
        return [Span(0, len(text))]
    found: list[Span] = []
    room = 0
    for sentence in sentence_spans(text):
        for run in _broken(text, sentence, most, size):
            cost = size(run.of(text))
            if found and cost <= room:
                found[-1] = Span(found[-1].start, run.end)
            else:
                found.append(run)
                room = most
            room -= cost
    return found or [Span(0, len(text))]


def _broken(text: str, span: Span, most: int, size: Size) -> list[Span]:
    whole = size(span.of(text))
    if whole <= most:
        return [span]
    words = len(word_runs(text, *span, most=1))
    runs = word_runs(text, *span, most=max(1, words * most // whole))
    if len(runs) == 1:
        return [span]
    return [piece for run in runs for piece in _broken(text, Span(*run), most, size)]


class Excerpt(NamedTuple):
    text: str
    origins: Sequence[tuple[int, Span]]
    """The passage and place of each stretch of the text. One space stands between stretches."""

    def evidence(self, start: int, end: int) -> dict[str, int] | None:
        """Trace a span of the text back to its passage, as far as it stays within one stretch."""
        for passage, span in self.origins:
            length = span.end - span.start
            if start < length:
                last = span.start + min(end, length)
                return {"passage": passage, "start": span.start + max(start, 0), "end": last}
            start, end = start - length - 1, end - length - 1
        return None


def excerpt(passages: Sequence[str], about: str, *, most: int, size: Size) -> Excerpt:
    """Take a source whole if it fits, else the sentences that share most with `about`.

    Any room that is left goes to their neighbours, which resolve pronouns.
    """
    if _fits(passages, most, size):
        origins = [(number, Span(0, len(text))) for number, text in enumerate(passages)]
    else:
        index = index_of(tuple(passages))
        best = index.ranked(about, _BEST_SENTENCES)
        near = dict.fromkeys([*best, *(index + step for index in best for step in (-1, 1))])
        taken = index.fitting(
            (position for position in near if 0 <= position < len(index.units)),
            most,
            lambda unit: size(unit.span.of(passages[unit.passage])),
        )
        origins = [(unit.passage, unit.span) for unit in taken]
    return Excerpt(" ".join(span.of(passages[number]) for number, span in origins), origins)


def _fits(passages: Sequence[str], most: int, size: Size) -> bool:
    # No word or token is this long, so a book need not be measured for every question.
    return sum(map(len, passages)) <= 30 * most and sum(map(size, passages)) <= most
