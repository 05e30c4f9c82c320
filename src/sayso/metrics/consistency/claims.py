"""The checkable claims of a response: its sentences, without the small talk in and around them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sayso.metrics.consistency import answers, small_talk
from sayso.metrics.consistency.layout import lines_of, plain_text
from sayso.text.sentences import Span, sentence_spans
from sayso.text.tokens import count_words, word_runs

_CLAUSE_BREAK = re.compile(r"\s*(?:[,;](?!\s?\d{3})|\s[-–—]\s|—)\s*|\s+(?=(?:but|because)\s)")
_LONGEST_CLAIM_WORDS = 80
_LONGEST_FRAGMENT_WORDS = 3


class Claim(NamedTuple):
    span: Span
    """Where it stands in the response."""
    text: str
    """What the model is asked about."""
    denied: bool = False
    """Whether the response says no to `text`."""


def _clauses(text: str, sentence: Span) -> Iterator[Span]:
    start = sentence.start
    for gap in _CLAUSE_BREAK.finditer(text, sentence.start, sentence.end):
        yield Span(start, gap.start())
        start = gap.end()
    yield Span(start, sentence.end)


def _without_lead_in(text: str, clause: Span) -> Span:
    start = clause.start
    while lead_in := small_talk.LEAD_IN.match(text, start, clause.end):
        start = lead_in.end()
    return Span(start, clause.end)


def _checkable_part(text: str, sentence: Span) -> Span | None:
    """Trim small talk from both ends. What stands between two claims stays, to keep the grammar."""
    in_question = sentence.of(text).endswith("?")
    if greeting := small_talk.GREETING.match(text, *sentence):
        sentence = Span(greeting.end(), sentence.end)
    clauses = [_without_lead_in(text, whole) for whole in _clauses(text, sentence)]
    kept: list[int] = []
    for at, clause in enumerate(clauses):
        follows_claim = kept[-1:] == [at - 1]
        said = plain_text(clause.of(text))
        if not small_talk.is_small_talk(said, in_question=in_question, follows_claim=follows_claim):
            kept.append(at)
    if not kept:
        return None
    first = kept[0]
    if first and small_talk.describes_a_taste(clauses[first].of(text), clauses[first - 1].of(text)):
        first -= 1
    return Span(clauses[first].start, clauses[kept[-1]].end)


def _stated(response: str, part: Span, lead_in: str = "") -> Iterator[Claim]:
    for start, end in word_runs(response, *part, most=_LONGEST_CLAIM_WORDS):
        text = plain_text(response[start:end])
        if count_words(text):
            text = text[:-1] + "." if text.endswith("?") else text
            yield Claim(Span(start, end), f"{lead_in} {text}".strip())


def _sentences(response: str, line: Span) -> list[Span]:
    own = sentence_spans(line.of(response))
    return [Span(line.start + start, line.start + end) for start, end in own]


def _in_prose(response: str, sentences: list[Span], asked: str | None) -> Iterator[Claim]:
    """`asked` is the statement that a yes or no at the start would be about."""
    texts = [plain_text(sentence.of(response)) for sentence in sentences]
    for sentence, text, following in zip(sentences, texts, [*texts[1:], ""], strict=False):
        says_yes = answers.polarity(text)
        if asked and says_yes is not None:
            yield Claim(sentence, asked, denied=not says_yes)
            asked = None
        elif text.endswith("?") and answers.polarity(following) is not None:
            asked = answers.as_statement(text) or text[:-1] + "."
        elif part := _checkable_part(response, sentence):
            yield from _stated(response, part)
            asked = None


def claims_of(response: str, last_turn: str = "") -> list[Claim]:
    """Find the claims. A lone "Yes." or "Paris." is one too, read together with the question."""
    question = answers.question_in(last_turn)
    claims: list[Claim] = []
    for line in lines_of(response):
        sentences = _sentences(response, line.span)
        if line.statement:
            claims.append(Claim(line.span, line.statement))
        elif sentences and not small_talk.is_small_talk(line.lead_in):
            claims += _stated(response, sentences[0], line.lead_in)
            claims += _in_prose(response, sentences[1:], None)
        else:
            asked = None if claims else answers.as_statement(question)
            claims += _in_prose(response, sentences, asked)
    whole = plain_text(response)
    if not claims and answers.is_plain_answer(whole):
        claims = list(_stated(response, Span(0, len(response))))
    is_fragment = count_words(whole) <= _LONGEST_FRAGMENT_WORDS
    if question and is_fragment and len(claims) == 1 and answers.polarity(whole) is None:
        return [claims[0]._replace(text=f"{question} {claims[0].text}")]
    return claims
