"""A record's evidence, cut into sentences, table rows and groups of JSON fields."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from sayso.records import Record, user_turns
from sayso.text.mapped import NOWHERE, MappedText
from sayso.text.markdown import blocks_of
from sayso.text.sentences import Span
from sayso.text.structured import Field, key_words, records_in
from sayso.text.tokens import count_words, word_runs

FIELDS_READ = ("response", "source", "context", "instructions", "tool_calls")
_LONGEST_UNIT_WORDS = 70
_LONGEST_GROUP_WORDS = 45
_LONGEST_VALUE_WORDS = 14
_LONGEST_FRAGMENT_WORDS = 6
_SHORTEST_PASTED_WORDS = 60
_NAME_KEY = re.compile(r"(?:\w+ )?(?:name|title|id)", re.IGNORECASE)
_QUESTION = re.compile(
    r"(?:wh(?:at|o|en|ere|y|ich)|how|do|does|did|is|are|was|can|could|would|will|should)\b|.*\?$",
    re.IGNORECASE,
)
_HEARSAY = re.compile(r"\b(?:heard|read|think|thought|believe|assume|told|guess|want)\b")
_SECOND_PERSON = {"i am": "you are", "i'm": "you are", "i was": "you were", "i": "you"}
_SECOND_PERSON |= {"my": "your", "me": "you", "we": "you", "our": "your"}
_FIRST_PERSON = re.compile(rf"\b(?:{'|'.join(_SECOND_PERSON)})\b", re.IGNORECASE)


class Passage(NamedTuple):
    text: str
    field: Literal["source", "instructions", "tool_calls", "context"] = "source"
    number: int | None = None
    """Its place in the record's `source`."""
    call: str = ""
    """The tool call that it is the result of, spelled out."""


class Unit(NamedTuple):
    text: str
    passage: Passage
    span: Span
    is_structured: bool


def _spelled_call(name: str, arguments: object) -> str:
    given = json.dumps(arguments or {}, ensure_ascii=False)
    fields = (field for _, found in records_in(given) for field in found)
    named = ", ".join(f"{' '.join(field.names[-1:])}: {field.value.text}" for field in fields)
    return key_words(name) + f" ({named[:300]})" * bool(named)


def passages_of(record: Record) -> tuple[Passage, ...]:
    """The source, with the system prompt, the tool calls and the user's own turns."""
    calls = [(call.result, _spelled_call(call.name, call.arguments)) for call in record.tool_calls]
    found = []
    for number, text in enumerate(record.source):
        call = next((other for other in calls if other[0] == text), None)
        found.append(Passage(text, "source", number, call[1] if call else ""))
        calls = [other for other in calls if other is not call]
    # A call with no known result shows nothing about what happened.
    found += [Passage(result, "tool_calls", None, call) for result, call in calls if result]
    found += [Passage(record.instructions, "instructions")] * bool(record.instructions)
    return (*found, *(Passage(str(turn), "context") for turn in user_turns(record.context)))


def _prose(text: str, offset: int = 0) -> Iterator[tuple[MappedText, bool]]:
    lead_in = MappedText()
    for kind, block in blocks_of(text):
        block = MappedText(
            block.text, tuple(origin + offset * (origin != NOWHERE) for origin in block.origins)
        )
        if kind in ("row", "code"):
            for run in word_runs(block.text, 0, len(block.text), most=_LONGEST_UNIT_WORDS):
                yield block.part(*run), kind == "row"
            continue
        sentences = list(block.sentences(most_words=_LONGEST_UNIT_WORDS))
        for sentence in sentences:
            is_fragment = kind == "item" and count_words(block.text) <= _LONGEST_FRAGMENT_WORDS
            yield MappedText.joined([lead_in.text * is_fragment, sentence], " "), False
        if kind != "item":
            is_lead_in = sentences and (kind == "heading" or block.text.endswith(":"))
            lead_in = sentences[-1] if is_lead_in else MappedText()


def grouped_fields(fields: Sequence[Field]) -> Iterator[tuple[MappedText, bool]]:
    """Yield an object's short values together, under its key path, and long ones as prose."""
    owners: dict[tuple[str | int, ...], str] = {}
    short = []
    for field in fields:
        if count_words(field.value.text) > _LONGEST_VALUE_WORDS or not field.names:
            yield from (
                (sentence, False)
                for sentence in field.value.sentences(most_words=_LONGEST_UNIT_WORDS)
            )
            continue
        short.append(field)
        in_list = len(field.path) > 1 and isinstance(field.path[-2], int)
        if in_list and _NAME_KEY.fullmatch(field.names[-1]):
            owners.setdefault(field.path[:-1], field.value.text)
    first = {
        path: position
        for position, path in enumerate(dict.fromkeys(field.path[:-1] for field in short))
    }
    short.sort(key=lambda field: first[field.path[:-1]])
    for parent, members in groupby(short, key=lambda field: field.path[:-1]):
        keys = [key_words(key) for key in parent if isinstance(key, str)]
        owner = [owners[parent[:end]] for end in range(len(parent)) if parent[:end] in owners]
        header = " ".join([*owner[-1:], *keys[-2:]])
        group: list[MappedText] = []
        for field in members:
            group.append(MappedText.joined([field.names[-1], field.value], ": "))
            if sum(count_words(member.text) for member in group) >= _LONGEST_GROUP_WORDS:
                yield MappedText.joined([header, MappedText.joined(group, ", ")], ": "), True
                group, header = [], " ".join([*keys[-2:], owners.get(parent, "")]).strip() or header
        if group:
            yield MappedText.joined([header, MappedText.joined(group, ", ")], ": "), True


def _pieces(text: str) -> Iterator[tuple[MappedText, bool]]:
    done = 0
    for span, fields in records_in(text):
        yield from _prose(text[done : span.start], done)
        yield from grouped_fields(fields)
        done = span.end
    yield from _prose(text[done:], done)


def _as_statement_of_the_user(text: str, is_pasted: bool) -> str:
    """What users say of themselves is evidence, and so is material that they paste."""
    if _QUESTION.match(text):
        return ""
    if is_pasted:
        return text
    if not re.search(r"\b(?:i|my|we|our)\b", text, re.IGNORECASE) or _HEARSAY.search(text):
        return ""
    text = _FIRST_PERSON.sub(lambda word: _SECOND_PERSON.get(word[0].lower(), word[0]), text)
    return text[:1].upper() + text[1:]


def units_of(passage: Passage) -> list[Unit]:
    units, is_pasted = [], count_words(passage.text) >= _SHORTEST_PASTED_WORDS
    for position, (piece, is_structured) in enumerate(_pieces(passage.text)):
        text = piece.text
        if passage.field == "context":
            text = _as_statement_of_the_user(text, is_pasted)
        elif passage.call and (is_structured or not position):
            text = f"{passage.call}: {text}"
        if count_words(text):
            units.append(Unit(text, passage, piece.origin() or Span(0, 0), is_structured))
    return units
