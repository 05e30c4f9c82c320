"""From the value in one cell to text, a list of texts, or turns.

A value of the wrong shape raises ValueError; the caller knows the place and adds it.
"""

import ast
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Iterable, Mapping
from datetime import date, time, timedelta
from numbers import Number
from typing import Any
from uuid import UUID

from sayso.errors import excerpt
from sayso.io import limits
from sayso.records import Turn, speaker_of

_TEXT_KEYS = ("text", "content", "page_content", "value", "utterance")
_SPEAKER_KEYS = ("speaker", "role", "from")
_SPEAKER_PREFIX = re.compile(
    r"(user|human|customer|system|assistant|bot|agent|ai|speaker ?\w|[ab]):(?:\s+|$)", re.IGNORECASE
)
_STRING_LITERAL = re.compile(r"'(?:[^'\\]|\\.)*+'" r'|"(?:[^"\\]|\\.)*+"')
_STRING_LIST = re.compile(rf"\[(?:[\s,]|{_STRING_LITERAL.pattern})*+\]")
_LIST_START = re.compile(r"""\[([\s\[,]|null|None)*(["']|\{\s*["']|\]+$)""")
_SCALARS = (Number, date, time, timedelta, UUID)
_SURROGATE = re.compile("[\ud800-\udfff]")


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and math.isnan(value))


def tidy(text: str) -> str:
    """Remove the differences that depend on where a text was typed, not on what it says."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = unicodedata.normalize("NFC", _SURROGATE.sub("\ufffd", text)).replace("\xa0", " ")
    return text.strip()


def decode_structure(text: str) -> Any:
    """Read JSON, or a list as Python or NumPy prints it (pandas saves lists so). Else None."""
    decoded = _decoded(text)
    return None if limits.is_too_deep(decoded, text) else decoded


def _decoded(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        pass
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Stray backslashes in the text.
        try:
            # NumPy leaves out the commas, and Python would then glue the strings together.
            if _STRING_LIST.fullmatch(text):
                return [ast.literal_eval(literal) for literal in _STRING_LITERAL.findall(text)]
            return ast.literal_eval(text) if len(text) <= limits.LONGEST_PYTHON_LITERAL else None
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None


def as_list(value: Any) -> list[Any] | None:
    """Return the items of a list, also of one saved as text. None if the value is no list."""
    if isinstance(value, list | tuple):
        return list(value)
    if not isinstance(value, str):
        return None
    text = value.strip()
    if not _LIST_START.match(text):
        return None
    decoded = decode_structure(text)
    if isinstance(decoded, list):
        return decoded
    # Prose can open with a bracketed quotation, but it then goes on after the bracket.
    if text.endswith("]") or "]" not in text:
        raise ValueError(
            f"{excerpt(text)} is a broken list, or one nested too deeply. Write it as JSON: "
            '["one", "two"]'
        )
    return None


def _first_of(keys: Iterable[str], message: Mapping[str, Any]) -> Any:
    # Parquet gives each object every key of its column, with None for those it lacked.
    return next((message[key] for key in keys if message.get(key) is not None), None)


def content_of(message: Mapping[str, Any]) -> Any:
    return _first_of(_TEXT_KEYS, message)


def _block_text(block: Mapping[str, Any]) -> str:
    """Read a content block. Images, tool calls and tool results add nothing to a turn's text."""
    return as_text(content_of(block) if block["type"] == "text" else block.get("text"))


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return tidy(value)
    if is_blank(value):
        return ""
    if isinstance(value, Mapping):
        if any(key in value for key in _TEXT_KEYS):
            return as_text(content_of(value))
        raise ValueError(
            f"expected text, found an object with the keys {excerpt(', '.join(map(str, value)))}. "
            "Name the key with a dotted path in --map"
        )
    if isinstance(value, list | tuple):
        if all(isinstance(block, Mapping) and "type" in block for block in value):
            return "\n".join(filter(None, map(_block_text, value)))
        if len(value) == 1:
            return as_text(value[0])
        raise ValueError(f"expected one text, found a list of {len(value)}. Give each its own row")
    if isinstance(value, bytes):
        return tidy(value.decode())
    if isinstance(value, _SCALARS):
        return str(value)
    # Such as a retriever's document, whose str() would add its metadata to the text.
    if attribute := next((key for key in _TEXT_KEYS if hasattr(value, key)), None):
        return as_text(getattr(value, attribute))
    raise ValueError(f"expected text, found a {type(value).__name__}. Convert it to a string")


def as_texts(value: Any) -> list[str]:
    """Return the texts in a cell. A blank one is missing, not empty."""
    items = as_list(value)
    if items is None:
        items = [value]
    texts = []
    for item in items:
        texts += as_texts(item) if isinstance(item, list | tuple) else [as_text(item)]
    return [text for text in texts if text]


def as_references(value: Any) -> list[str]:
    return [text for text in as_texts(value) if text != "NO REF"]


def speaker_in(message: Mapping[str, Any]) -> str | None:
    return as_text(_first_of(_SPEAKER_KEYS, message)).lower() or None


def _turn(value: Any) -> Turn:
    text = as_text(value)
    if isinstance(value, Mapping):
        return Turn(text, speaker_in(value))
    if speaker := speaker_of(value):
        return Turn(text, speaker)
    prefix = _SPEAKER_PREFIX.match(text)
    return Turn(text[prefix.end() :], prefix[1].lower()) if prefix else Turn(text)


def as_turns(value: Any, *, transcript: bool) -> list[Turn]:
    """Return the turns in a cell.

    A `transcript` has a turn on each line, or between `|||`. Where its lines name their speakers,
    a line that names none continues the turn before it.
    """
    items = as_list(value)
    if items is not None or not transcript:
        return [turn for turn in map(_turn, [value] if items is None else items) if turn]
    turns: list[Turn] = []
    for turn in map(_turn, re.split(r"\n|\|\|\|", as_text(value))):
        if turn.speaker is None and turns and turns[-1].speaker:
            turns[-1] = Turn(f"{turns[-1]}\n{turn}".strip(), turns[-1].speaker)
        else:
            turns.append(turn)
    return [turn for turn in turns if turn]
