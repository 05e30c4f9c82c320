"""The claims of a response, each made to stand alone. A detector says what claims nothing."""

import re
import zlib
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sayso.metrics.faithfulness import yes_no
from sayso.metrics.faithfulness.evidence import Vectors
from sayso.metrics.faithfulness.sentences import Sentence
from sayso.text.mapped import MappedText
from sayso.text.sentences import Span
from sayso.text.tokens import count_words, word_spans, words

_CLAUSE_BREAK = re.compile(r"(?:[,;]\s+|\s[-–—]\s|—|，)(?:(?:but|so)\s+)?|\s+(?=but\s)")
_BUT_I_KNOW = re.compile(
    r",? but (?:i|we) (?:do |can )?(?:know|say|tell you|confirm) (?:that (?=\w)|(?=it |they ))",
    re.IGNORECASE,
)
_NO_CLAIM = -0.5
"""Under even odds, since a claim that is passed over goes unchecked."""
_SURELY_A_CLAIM = 1.5
_SURELY_NO_CLAIM = -2.5
"""The log odds under which a clause is trimmed from a claim. Trimming too much hides errors."""
_PHRASE_BUCKETS = 4096
_FLAG_SIZE = 4
"""Keeps a few flags from being lost among a thousand other inputs."""
_FEWEST_TRAILING_WORDS = 4
_LONGEST_ITEM_WORDS = 6
_SUBJECT = re.compile(
    r"(?:(?:The|Our|Your) (?:[\w'’-]+ ){1,3}?|(?:[A-Z][\w'’-]+ ){1,3})"
    r"(?=(?:is|was|has|had|can|will|offers|costs|includes|comes|opens|weighs) )"
)
_IT = re.compile(r"It (?!(?:\w+ ){1,4}(?:to|that)\b)")
_NO_NAME = re.compile(r"(?:It|This|That|There|He|She|Here|What|Each|One) ")


class Claim(NamedTuple):
    text: MappedText
    span: Span
    """Where it stands in the response."""
    before: str = ""
    """The claim or heading before it."""
    answers_question: bool = False
    """Whether `text` is the question as a statement, to which the response said yes or no."""
    is_denied: bool = False


def clauses_of(text: str) -> list[Span]:
    edges = [0, *(edge for gap in _CLAUSE_BREAK.finditer(text) for edge in gap.span()), len(text)]
    spans = map(Span, edges[::2], edges[1::2])
    return [span for span in spans if count_words(span.of(text))] or [Span(0, len(text))]


def _hashed_phrases(text: str) -> Vectors:
    """The encoder's states say more of the topic than of turns of phrase like "do not mention"."""
    said, found = ["", *words(text)], np.zeros(_PHRASE_BUCKETS, np.float32)
    for phrase in (*said, *map(" ".join, pairwise(said))):
        found[zlib.crc32(phrase.encode()) % _PHRASE_BUCKETS] = 2
    return found


def detector_inputs(sentence: Sentence, states: Vectors) -> Vectors:
    """A row for the whole sentence, and then one for each of its clauses."""
    text = sentence.text.text
    starts = np.array([start for start, _ in word_spans(text)])
    rows = []
    for position, span in enumerate([Span(0, len(text)), *clauses_of(text)]):
        own, said = states[(starts >= span.start) & (starts < span.end)], span.of(text)
        shape = [
            sentence.kind == "heading",
            sentence.kind == "item",
            *map(text.endswith, ":?!."),
            not position,
        ]
        shape += [
            sentence.is_alone,
            span.start == 0,
            span.end == len(text),
            any(map(str.isdigit, said)),
        ]
        mean = own.mean(0)
        pooled = [mean, own[0], (own - mean).max(0), _hashed_phrases(said)]
        rows.append(np.concatenate([*pooled, _FLAG_SIZE * np.array(shape), [np.log(len(own))]]))
    return np.array(rows, np.float32)


def _asserting_part(sentence: Sentence, log_odds: Sequence[float]) -> MappedText | None:
    """Trim what claims nothing from both ends. What stands between stays, to keep the grammar."""
    if sentence.kind in ("row", "code"):
        return sentence.text
    whole, *parts = log_odds
    if sentence.kind == "heading" and whole < _SURELY_A_CLAIM:
        return None
    clauses = clauses_of(sentence.text.text)
    # A disclaimer colours its whole sentence, and would hide the claim that follows.
    knows = _BUT_I_KNOW.match(sentence.text.text, clauses[0].end)
    if knows and parts[0] < _NO_CLAIM:
        return sentence.text.part(knows.end())
    if whole < _NO_CLAIM and (len(parts) == 1 or max(parts) < _SURELY_A_CLAIM):
        return None
    kept = [clause for clause, odds in zip(clauses, parts, strict=True) if odds > _SURELY_NO_CLAIM]
    if not kept:
        return sentence.text
    # A few words after a comma are more often the end of a list than a courtesy.
    has_tail = count_words(sentence.text.text[kept[-1].end :]) >= _FEWEST_TRAILING_WORDS
    return sentence.text.part(kept[0].start, kept[-1].end if has_tail else None)


def _with_subject(text: MappedText, before: str) -> MappedText:
    subject = _SUBJECT.match(before)
    if not subject or _NO_NAME.match(before) or not _IT.match(text.text):
        return text
    places = (*[text.origins[0]] * (len(subject[0]) - 2), *text.origins[1:3])
    return MappedText.joined([MappedText(subject[0], places), text.part(3)])


def _answer(sentence: Sentence, statement: str | None) -> Claim | None:
    """A yes or no, alone or at the head of a sentence, asserts or denies what was asked."""
    text = sentence.text
    for end in (len(text.text), clauses_of(text.text)[0].end):
        said, span = text.text[:end], text.origin(0, end)
        says_yes = yes_no.polarity(said)
        is_plain = end == len(text.text) or yes_no.is_plain_answer(said)
        if statement and span and says_yes is not None and is_plain:
            return Claim(MappedText.added(statement), span, "", True, not says_yes)
    return None


def claims_of(
    sentences: Sequence[Sentence], log_odds: Sequence[Sequence[float]], question: str
) -> list[Claim]:
    """`log_odds` has the detector's answer to each sentence's `detector_inputs`."""
    claims: list[Claim] = []
    asked, lead_in, before = yes_no.as_statement(question), "", ""
    for position, (sentence, odds) in enumerate(zip(sentences, log_odds, strict=True)):
        said, following = sentence.text.text, sentences[position + 1 : position + 2]
        text = _asserting_part(sentence, odds)
        if answer := _answer(sentence, asked):
            claims.append(answer)
        if yes_no.polarity(said) is not None and (answer or len(sentences) > 1):
            text = None
        elif yes_no.is_plain_answer(said):
            text = sentence.text
        asked = None if claims or text else asked
        is_item = sentence.kind == "item"
        if said.endswith("?") and following and yes_no.polarity(following[0].text.text) is not None:
            asked, text = yes_no.as_statement(said) or said[:-1] + ".", None
        elif said.endswith(":") and following and _is_short_item(following[0]):
            lead_in, text = text.text if text else "", None
        elif not is_item:
            lead_in = ""
        if text and (span := text.origin()):
            if lead_in and _is_short_item(sentence):
                text = MappedText.joined([lead_in, text], " ")
            claims.append(Claim(_with_subject(text, before), span, before))
            before = claims[-1].text.text
    return claims


def _is_short_item(sentence: Sentence) -> bool:
    is_short = count_words(sentence.text.text) <= _LONGEST_ITEM_WORDS
    return sentence.kind == "item" and sentence.opens_block and is_short
