"""A response's sentences, table rows, code and JSON values, without markup or citations."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sayso.metrics.faithfulness.units import grouped_fields
from sayso.text.mapped import MappedText
from sayso.text.markdown import Kind, blocks_of
from sayso.text.structured import Field, records_in
from sayso.text.tokens import count_words, word_runs

_LONGEST_CLAIM_WORDS = 80
_NUMBERED = r"(?:\^|(?:doc(?:ument)?|source|passage|ref|chunk|context|cite)s?[ _:#-]{0,2})"
_NUMBERS = rf"\d{{1,3}}(?:(?:[,;–&-]|,? and| &) ?{_NUMBERED}?\d{{1,3}})*"
_PAGE = r"(?:,? (?:pp?\.|pages?|section|§) ?[\d.–-]+)?"
_FILE = r"[\w./-]+\.(?:pdf|md|docx?|txt|html?|csv|xlsx|json)"
_CITATION = re.compile(
    rf" ?(?:\[{_NUMBERED}?{_NUMBERS}\](?:,(?= ?\[\d))?|【[^【】]*】|\ue200[^\ue201]*\ue201"
    rf"|[(\[](?:see |from |per )?(?:{_NUMBERED}{_NUMBERS}|{_FILE}|https?://[^\s()]+){_PAGE}[)\]]"
    r"|\([A-Z]\w+(?: et al\.| (?:and|&) \w+),? \d{4}\)|(?<=[.!?])[⁰¹²³⁴-⁹]+)",
    re.IGNORECASE,
)
# What follows the label may be a claim in disguise, so it is read as a sentence of its own.
_NAMED_SOURCE = re.compile(r" ?[(\[]((?:sources?|ref(?:erence)?): [^()\[\]]*)[)\]]", re.IGNORECASE)
# Asterisks that CommonMark leaves, as in "**Note:**text".
_STRAY_EMPHASIS = re.compile(r"(?<![\d*])\*\*(?!\*)|(?<!\*)\*\*(?![\d*])")
_SOURCES_HEADING = re.compile(
    r"(?:sources?|references?|citations?|further reading):?", re.IGNORECASE
)
_FENCE = re.compile(r"```(?:json)?", re.IGNORECASE)
_ANSWER_KEY = re.compile(
    r"(?:final )?(?:answer|response|reply|text|output|result|message|content|summary)"
)
_BOOKKEEPING_KEY = re.compile(
    r"confidence\b.*|(?:sources?|citations?|references?|doc(?:ument)?s?)(?: ids?| used)?"
    r"|reasoning|thoughts?|role|language|model|answerable"
)


class Sentence(NamedTuple):
    kind: Kind
    text: MappedText
    opens_block: bool = True
    is_alone: bool = False
    """Whether it is the whole response, as a bare answer can be and a heading is not."""


def _without_citations(text: MappedText) -> Iterator[MappedText]:
    text = text.replaced(_STRAY_EMPHASIS)
    yield text.replaced(_NAMED_SOURCE).replaced(_CITATION).stripped()
    for named in _NAMED_SOURCE.finditer(text.text):
        yield text.part(*named.span(1))


def _in_block(kind: Kind, block: MappedText) -> Iterator[Sentence]:
    for text in [block] if kind == "code" else _without_citations(block):
        if kind in ("row", "code"):
            runs = word_runs(text.text, 0, len(text.text), most=_LONGEST_CLAIM_WORDS)
            pieces = [text.part(*run) for run in runs]
        else:
            pieces = list(text.sentences(most_words=_LONGEST_CLAIM_WORDS))
        yield from (Sentence(kind, piece, not position) for position, piece in enumerate(pieces))


def _in_json(fields: list[Field]) -> Iterator[Sentence]:
    others = []
    for field in fields:
        names = [name.lower() for name in field.names]
        if names and _ANSWER_KEY.fullmatch(names[-1]) and field.state is not None:
            yield from _in_block("paragraph", field.value)
        elif field.state is not None and not any(map(_BOOKKEEPING_KEY.fullmatch, names)):
            others.append(field)
    for text, is_structured in grouped_fields(others):
        yield from _in_block("row" if is_structured else "paragraph", text)


def _found(response: str) -> Iterator[Sentence]:
    prose = response
    for span, fields in records_in(response):
        before, after = response[: span.start], response[span.end :]
        lines = before.rpartition("\n")[2] + after.partition("\n")[0]
        if not _FENCE.sub("", lines).strip():
            yield from _in_json(fields)
            prose = prose[: span.start] + " " * (span.end - span.start) + prose[span.end :]
    is_citing = False
    for kind, text in blocks_of(prose):
        if is_citing and (kind == "item" or _CITATION.match(text.text)):
            # A title looks like a claim, unless it is read whole and with its label.
            entry = text.replaced(_CITATION).stripped()
            if count_words(entry.text) <= _LONGEST_CLAIM_WORDS:
                yield Sentence("paragraph", MappedText.joined(["Source: ", entry]))
            else:
                yield from _in_block(kind, entry)
        else:
            is_citing = bool(_SOURCES_HEADING.fullmatch(text.text))
            yield from _in_block(kind, text)


def sentences_of(response: str) -> list[Sentence]:
    found = [
        sentence
        for sentence in _found(response)
        if count_words(sentence.text.text) and sentence.text.origin()
    ]
    if len(found) == 1:
        return [found[0]._replace(is_alone=True)]
    return sorted(found, key=lambda sentence: sentence.text.origin() or (0, 0))
