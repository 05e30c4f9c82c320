"""A response's citation marks, and the passages that they point to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sayso.records import Record
from sayso.text.sentences import Span

_NOUN = r"(?:doc(?:ument)?|source|passage|ref(?:erence)?|chunk|context|cite|citation)s?"
_LABEL = rf"(?:\^|{_NOUN}[ _:#-]{{0,2}})"
_NUMBERS = rf"\d{{1,3}}(?:(?: ?[,;–&-]|,? and) ?{_LABEL}?\d{{1,3}})*"
_PAGE = r"(?:,? (?:pp?\.|pages?|section|§) ?[\d.–-]+)?"
_MARK = re.compile(
    rf"""\[\[?{_LABEL}?(?P<square>{_NUMBERS}){_PAGE}\]\]?(?:\([^()\s]*\))?
    |【(?:\d+:)?(?P<lens>\d{{1,3}})(?:†[^【】]*)?】
    |\((?:see[ ]|from[ ]|per[ ])?{_LABEL}(?P<round>{_NUMBERS}){_PAGE}\)
    |(?<=[.!?])(?P<raised>[⁰¹²³⁴-⁹]+)
    |\b(?:passage|document|source)s?[ ](?P<prose>{_NUMBERS})\b(?![.,]\d)
    |[\[(](?:{_NOUN}:[ ]?)?(?P<named>[^\[\]()\n]{{1,120}})[\])]""".replace("\n    ", ""),
    re.IGNORECASE,
)
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`|\b[a-z_]\w*\[\d+\](?= ?[=\[(.]\w| =)", re.DOTALL)
_RANGE = re.compile(r"(\d+)(?: ?[–-] ?\D{0,10}?(\d+))?")
_PASSAGE_LABEL = re.compile(
    rf"^[ \t]*(?:\[{_LABEL}?(\d{{1,3}})\]|{_NOUN} ?(\d{{1,3}}):)", re.IGNORECASE | re.MULTILINE
)
_SOURCES_HEADING = re.compile(
    r"^[#*_ ]*(?:sources?|references?|citations?)[*_: ]*$", re.IGNORECASE | re.MULTILINE
)
_LINE_OPENING = re.compile(r"[ \t]*(?:[-*•] +|\d{1,2}[.)] +)?")
_RAISED_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_LONGEST_RANGE = 20


class Mark(NamedTuple):
    span: Span
    label: str
    passage: str | None
    """None if there is no such passage."""
    is_prose: bool = False
    """As in "Passage 2 says". The span is then that of the number alone."""


def _numbered(source: Sequence[str], first: int) -> dict[str, str]:
    """Passages that carry their own numbers keep them, also where one text holds them all."""
    if not all(map(_PASSAGE_LABEL.match, source)):
        return {str(number): text for number, text in enumerate(source, first)}
    found: dict[str, str] = {}
    for text in source:
        labels = list(_PASSAGE_LABEL.finditer(text))
        for label, end in zip(
            labels, [*(label.start() for label in labels[1:]), None], strict=True
        ):
            number = str(int(label[1] or label[2]))
            found[number] = f"{found.get(number, '')}\n{text[label.end() : end]}".strip()
    return found


def _by_id(record: Record) -> dict[str, str]:
    found: dict[str, str] = {}
    if len(record.retrieved_ids) == len(record.source):
        for key, text in zip(record.retrieved_ids, record.source, strict=True):
            found[key.casefold()] = f"{found.get(key.casefold(), '')}\n{text}".strip()
    return found


def _numbers_in(text: str) -> Iterator[str]:
    for low, high in _RANGE.findall(text.translate(_RAISED_DIGITS)):
        if high and 0 < int(high) - int(low) <= _LONGEST_RANGE:
            yield from map(str, range(int(low), int(high) + 1))
        else:
            yield from (str(int(end)) for end in (low, high) if end)


def _shape(key: str) -> str:
    """What ids of one family share: a file's ending, or all but their digits."""
    ending = re.search(r"\.[a-z]{2,4}$", key)
    return ending[0] if ending else re.sub(r"\d+", "0", key)


def _ids_in(text: str, by_id: Mapping[str, str], *, is_square: bool) -> list[str]:
    keys = [key.strip().casefold() for key in re.split("[,;]", text)]
    shapes = set(map(_shape, by_id))
    is_cited = all(_shape(key) in shapes and (is_square or not key.isdigit()) for key in keys)
    return keys if is_cited else []


def marks_in(record: Record, first: int) -> list[Mark]:
    """`first` is the number of the source's first passage."""
    text = _CODE.sub(lambda code: " " * len(code[0]), record.response)
    numbered, by_id, marks = _numbered(record.source, first), _by_id(record), []
    for found in _MARK.finditer(text):
        span, kind = Span(*found.span()), found.lastgroup or ""
        span = Span(*found.span(kind)) if kind == "prose" else span
        inside = found["named"] or found[0].strip("[]()")
        keys = _ids_in(inside, by_id, is_square=found[0][0] == "[")
        if keys and (kind == "named" or not any(map(str.isdigit, keys))):
            marks += [Mark(span, key, by_id.get(key)) for key in keys]
        elif kind != "named":
            marks += [
                Mark(span, number, numbered.get(number, by_id.get(number)), kind == "prose")
                for number in _numbers_in(found[kind])
            ]
    return marks


def bibliography_of(response: str, marks: Sequence[Mark]) -> list[Span]:
    """The lines that only spell out a mark: under a heading, or after the mark has been used."""
    heading = _SOURCES_HEADING.search(response)
    lines = []
    for mark in marks:
        start = response.rfind("\n", 0, mark.span.start) + 1
        is_used = any(other.label == mark.label and other.span.end < start for other in marks)
        is_last_part = not any(
            _is_inline(response, other) and other.span > mark.span for other in marks
        )
        is_listed = (heading and heading.end() < start) or (is_used and is_last_part)
        if is_listed and not _is_inline(response, mark) and not mark.is_prose:
            end = response.find("\n", start)
            lines.append(Span(start, len(response) if end < 0 else end))
    return lines if any(_is_inline(response, mark) for mark in marks) or heading else []


def _is_inline(response: str, mark: Mark) -> bool:
    start = response.rfind("\n", 0, mark.span.start) + 1
    return not _LINE_OPENING.fullmatch(response, start, mark.span.start)
