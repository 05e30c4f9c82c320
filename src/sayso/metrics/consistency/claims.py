"""The checkable claims of a response: its sentences, without the small talk in and around them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sayso.metrics.consistency.small_talk import (
    GREETING,
    LEAD_IN,
    describes_a_taste,
    is_small_talk,
    is_yes_or_no,
)
from sayso.text.english import detokenised
from sayso.text.sentences import Span, sentence_spans
from sayso.text.tokens import count_words, word_runs

_CLAUSE_BREAK = re.compile(r"\s*(?:[,;](?!\s?\d{3})|\s[-–—]\s|—)\s*|\s+(?=(?:but|because)\s)")
_MARKUP = re.compile(r"\s?\[\d{1,2}(?:, ?\d{1,2})*\]|\*\*|__")
_LONGEST_CLAIM_WORDS = 80
_LONGEST_FRAGMENT_WORDS = 3


class Claim(NamedTuple):
    span: Span
    """Where it stands in the response."""
    text: str
    """What the model is asked about."""


def _clauses(text: str, sentence: Span) -> Iterator[Span]:
    start = sentence.start
    for gap in _CLAUSE_BREAK.finditer(text, sentence.start, sentence.end):
        yield Span(start, gap.start())
        start = gap.end()
    yield Span(start, sentence.end)


def _without_lead_in(text: str, clause: Span) -> Span:
    start = clause.start
    while lead_in := LEAD_IN.match(text, start, clause.end):
        start = lead_in.end()
    return Span(start, clause.end)


def _checkable_part(text: str, sentence: Span) -> Span | None:
    """Trim small talk from both ends. What stands between two claims stays, to keep the grammar."""
    in_question = sentence.of(text).endswith("?")
    if greeting := GREETING.match(text, *sentence):
        sentence = Span(greeting.end(), sentence.end)
    clauses = [_without_lead_in(text, whole) for whole in _clauses(text, sentence)]
    kept = [
        at
        for at, clause in enumerate(clauses)
        if not is_small_talk(clause.of(text), in_question=in_question)
    ]
    if not kept:
        return None
    first = kept[0]
    if first and describes_a_taste(clauses[first].of(text), clauses[first - 1].of(text)):
        first -= 1
    return Span(clauses[first].start, clauses[kept[-1]].end)


def claims_of(response: str, question: str = "") -> list[Claim]:
    """Find the claims. A lone "Yes." or "Paris." is one too, read together with the question."""
    spans = sentence_spans(response)
    parts = [part for sentence in spans if (part := _checkable_part(response, sentence))]
    parts = parts or [span for span in spans if is_yes_or_no(span.of(response))][:1]
    claims = []
    for part in parts:
        for start, end in word_runs(response, part.start, part.end, most=_LONGEST_CLAIM_WORDS):
            text = detokenised(_MARKUP.sub("", response[start:end]))
            text = text[:-1] + "." if text.endswith("?") else text
            claims.append(Claim(Span(start, end), text))
    claims = [claim for claim in claims if count_words(claim.text)]
    if len(claims) == 1 and question.endswith("?") and count_words(question) < _LONGEST_CLAIM_WORDS:
        [(span, text)] = claims
        if count_words(response) <= _LONGEST_FRAGMENT_WORDS or is_yes_or_no(text):
            asked = sentence_spans(question)[-1].of(question)
            return [Claim(span, f"{detokenised(asked)} {text}")]
    return claims
