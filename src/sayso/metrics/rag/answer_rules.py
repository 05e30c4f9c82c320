"""The rows of `correctness` that need no model, and what a model is to read of the others."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from sayso.metrics.faithfulness import yes_no
from sayso.metrics.faithfulness.claims import clauses_of
from sayso.metrics.rag.answer_match import (
    Match,
    is_stated_in,
    plain_sentences,
    readings_of,
    terms_of,
)
from sayso.metrics.rag.refusals import packaged_detector
from sayso.text.tokens import words

Verdict = Literal[
    "states the reference",
    "gives the same yes or no",
    "declines, as the reference does",
    "gives the opposite yes or no",
    "declines to answer",
    "answers where the reference declines",
    "gives another number or date",
    "denies the reference",
    "has no words to compare",
]
RIGHT: tuple[Verdict, ...] = (
    "states the reference",
    "gives the same yes or no",
    "declines, as the reference does",
)
_TRUTH_WORDS = {"true": True, "correct": True, "false": False, "incorrect": False}
_SURELY_DECLINES = 0.2


class ReadAnswer(NamedTuple):
    """A response or a reference."""

    sentences: Sequence[str]
    says_yes: bool | None
    is_bare: bool
    """Whether a yes or no is all that it says."""
    declines: bool

    @property
    def text(self) -> str:
        return " ".join(self.sentences)


def _polarity(text: str) -> bool | None:
    return _TRUTH_WORDS.get(" ".join(words(text)), yes_no.polarity(text))


def read_answer(text: str, question: str) -> ReadAnswer:
    sentences = plain_sentences(text)
    first = sentences[0]
    opening = clauses_of(first)[0].of(first)
    says_yes = _polarity(first)
    is_bare = says_yes is not None and len(sentences) == 1
    if not is_bare and not yes_no.is_plain_answer(first):
        is_plain = yes_no.is_plain_answer(opening) or opening.lower().strip(".") in _TRUTH_WORDS
        says_yes = _polarity(opening) if is_plain else None
    declines = says_yes is None and packaged_detector().answers(text, question) < _SURELY_DECLINES
    return ReadAnswer(sentences, says_yes, is_bare, declines)


def verdict_on(response: ReadAnswer, reference: ReadAnswer, question: str) -> Verdict | None:
    """Compare with one reference. None leaves the pair to the models."""
    if response.says_yes is not None and reference.says_yes is not None:
        if response.says_yes != reference.says_yes:
            return "gives the opposite yes or no"
        if response.is_bare or reference.is_bare:
            return "gives the same yes or no"
    asked, readings = terms_of(question), readings_of(reference.text)
    is_copy = words(response.text) == words(reference.text)
    matches = [Match(reading, terms_of(response.text), asked) for reading in readings]
    has_other_value = all(match.has_other_value for match in matches)
    if is_copy and any(match.is_whole for match in matches):
        return "states the reference"
    if response.declines:
        return "declines, as the reference does" if reference.declines else "declines to answer"
    if reference.is_bare:
        return None
    if any(is_stated_in(response.sentences, reading, asked) for reading in readings):
        # An answer named in passing may be overruled by another sentence.
        is_overruled = any(match.is_in_doubt for match in matches)
        return None if is_overruled else "states the reference"
    if reference.declines:
        return "answers where the reference declines"
    if readings[0].is_short and has_other_value:
        return "gives another number or date"
    if readings[0].is_short and all(match.is_whole and match.is_denied for match in matches):
        return "denies the reference"
    return None
