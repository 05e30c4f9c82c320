"""JSON, printed Python values and CSV, spelled out as text in which each value has its key."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sayso.text.mapped import MappedText
from sayso.text.sentences import Span

_OPENING = re.compile(r"""\{\s*["']|\[\s*[{"']""")
_WORD_BREAK = re.compile(r"_+|(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
_SPELLINGS: dict[object, str] = {True: "yes", False: "no", None: "unknown"}
_DEEPEST = 30
_MOST_ATTEMPTS = 50


class Field(NamedTuple):
    path: tuple[str | int, ...]
    """The keys and list positions that lead to the value."""
    value: MappedText
    state: bool | str | None
    """True, False and None for those values; "text" for any other."""

    @property
    def names(self) -> list[str]:
        return [key_words(key) for key in self.path if isinstance(key, str)]


def key_words(key: str) -> str:
    return _WORD_BREAK.sub(" ", key).strip()


def _parsed(text: str, start: int) -> tuple[object, int] | None:
    with suppress(RecursionError, ValueError):
        # Numbers stay as they were written.
        decoder = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
        return decoder.raw_decode(text, start)
    end = text.rfind("}" if text[start] == "{" else "]") + 1
    errors = (MemoryError, RecursionError, SyntaxError, TypeError, ValueError)
    with suppress(*errors), warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text[start:end]), end
    return None


def _leaves(
    value: object, path: tuple[str | int, ...]
) -> Iterator[tuple[tuple[str | int, ...], object]]:
    if isinstance(value, str) and _OPENING.match(value) and (inner := _parsed(value, 0)):
        value = inner[0] if inner[1] == len(value) else value
    if isinstance(value, dict) and len(path) < _DEEPEST:
        for key, inner_value in value.items():
            yield from _leaves(inner_value, (*path, str(key)))
    elif isinstance(value, list | tuple) and len(path) < _DEEPEST:
        if all(isinstance(item, str | int | float) and len(str(item)) < 40 for item in value):
            yield path, ", ".join(map(str, value)) or "none"
        else:
            for index, inner_value in enumerate(value):
                yield from _leaves(inner_value, (*path, index))
    else:
        yield path, value


def _fields(value: object, text: str, span: Span) -> list[Field]:
    fields, offset = [], span.start
    for path, leaf in _leaves(value, ()):
        state = leaf if leaf is None or isinstance(leaf, bool) else "text"
        spelled = _SPELLINGS.get(state, str(leaf))
        key = str(path[-1]) if path and isinstance(path[-1], str) else ""
        offset = max(offset, text.find(key, offset, span.end))
        if state == "text" and (start := text.find(spelled, offset + len(key), span.end)) >= 0:
            mapped, offset = MappedText.starting_at(spelled, start), start + len(spelled)
        else:  # Escaped, or spelled otherwise: the nearest place will do.
            last = min(span.end, offset + len(key) + len(spelled) + 3) - 1
            places = (
                offset,
                *(min(last, offset + len(key) + 4 + step) for step in range(1, len(spelled))),
            )
            mapped = MappedText(spelled, places[: len(spelled)])
        fields.append(Field(path, mapped, state))
    return fields


def _delimited(text: str) -> list[dict[str, str]] | None:
    """Read a header and two or more rows of as many short cells, which prose never is."""
    lines = text.strip().splitlines()
    for delimiter in "\t,;|" if len(lines) > 2 else "":
        with suppress(csv.Error):
            header, *rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            is_header = len(header) > 1 and all(
                re.fullmatch(r"\D[^.:]{0,29}", cell) for cell in header
            )
            is_tight = delimiter in "\t|" or f"{delimiter} " not in lines[0]
            is_even = all(len(row) == len(header) for row in rows)
            if is_header and is_tight and is_even and "---" not in lines[1]:
                return [dict(zip(header, row, strict=True)) for row in rows]
    return None


def records_in(text: str) -> Iterator[tuple[Span, list[Field]]]:
    """Find the structured values in a text, which may have prose around them."""
    if not _OPENING.search(text) and (rows := _delimited(text)):
        whole = Span(0, len(text))
        yield whole, _fields(rows, text, Span(text.strip().index("\n"), len(text)))
        return
    offset, failures = 0, 0
    while failures < _MOST_ATTEMPTS and (opening := _OPENING.search(text, offset)):
        if parsed := _parsed(text, opening.start()):
            span = Span(opening.start(), parsed[1])
            yield span, _fields(parsed[0], text, span)
            offset = span.end
        else:
            offset, failures = opening.end(), failures + 1
