"""From the value in one cell to text, a list of texts, or turns.

A value of the wrong shape raises ValueError; the caller knows the place and adds it.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time, timedelta
from numbers import Number
from typing import Any
from uuid import UUID

from sayso.errors import excerpt
from sayso.io.printed import container_in
from sayso.io.printed import decode_structure as decode_structure
from sayso.records import Turn, speaker_of

NO_REFERENCE = "NO REF"
_TEXT_KEYS = ("text", "content", "page_content", "value", "utterance")
_SPEAKER_KEYS = ("speaker", "role", "from")
_SPEAKER_PREFIX = re.compile(
    r"(user|human|customer|system|assistant|bot|agent|ai|speaker ?\w|[ab]):(?:\s+|$)", re.IGNORECASE
)
_PROSE_KEYS = ("text", "content", "page_content")
_DETAIL_KEYS = frozenset({*_SPEAKER_KEYS, "id", "type", "metadata", "score", "answer_start"})
_SAVED_REPLY = re.compile(r"""\[?\s*\{\s*["']""")
_SCALARS = (Number, date, time, timedelta, UUID)
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and math.isnan(value))


def join_key(value: Any) -> str:
    """Spreadsheets turn the id 7 into 7.0."""
    text = "" if is_blank(value) else str(value).strip()
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def tidy(text: str) -> str:
    """Remove the differences that depend on where a text was typed, not on what it says."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        text = unicodedata.normalize("NFC", _SURROGATE.sub("\ufffd", text)).replace("\xa0", " ")
    return text.strip()


def as_list(value: Any) -> list[Any] | None:
    """Return the items of a list, also of one saved as text. None if the value is no list."""
    if isinstance(value, str):
        value = container_in(value.strip())
    return list(value) if isinstance(value, list | tuple) else None


def _unprinted(value: Any, *, with_any_details: bool = False) -> Any:
    """Read a list, or an object around a text, that was saved as text. Other JSON stays whole."""
    found = container_in(value.strip()) if isinstance(value, str) else None
    if isinstance(found, Mapping):
        return found if _wraps_text(found, with_any_details) else value
    return value if found is None else found


def _wraps_text(found: Mapping[str, Any], with_any_details: bool = False) -> bool:
    texts = [key for key in _PROSE_KEYS if isinstance(found.get(key), str | list)]
    return len(texts) == 1 and (with_any_details or found.keys() - _DETAIL_KEYS == set(texts))


def saved_reply(text: str) -> Any:
    """Read a message or its blocks that were saved as text. Any other reply stays as it is."""
    stripped = text.strip()
    found = decode_structure(stripped) if _SAVED_REPLY.match(stripped) else None
    if isinstance(found, Mapping):
        is_message = found.get("role") == "assistant" and "content" in found
        is_text = _wraps_text(found) and isinstance(content_of(found), str)
        return found if is_message or is_text else text
    blocks = found if isinstance(found, list) else []
    kinds = [block.get("type") if isinstance(block, Mapping) else None for block in blocks]
    has_text = any(
        kind in ("text", "output_text") and "text" in block
        for kind, block in zip(kinds, blocks, strict=True)
    )
    return blocks if has_text and all(kinds) else text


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
    return list(filter(None, _texts(_unprinted(value))))


def _texts(value: Any) -> Iterator[str]:
    inner = content_of(value) if isinstance(value, Mapping) else None
    if isinstance(inner, list | tuple) and all(isinstance(item, str) for item in inner):
        value = inner  # SQuAD's answers are {"text": [...], "answer_start": [...]}.
    if isinstance(value, list | tuple):
        for item in value:
            if isinstance(item, str):
                yield tidy(item)
            else:
                yield from _texts(item)
    else:
        yield as_text(value)


def as_references(value: Any) -> list[str]:
    texts = _texts(_unprinted(value, with_any_details=True))
    return [text for text in texts if text and text != NO_REFERENCE]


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
    value = _unprinted(value)
    if isinstance(value, list | tuple):
        return [turn for turn in map(_turn, value) if turn]
    if not transcript:
        return [turn for turn in [_turn(value)] if turn]
    turns: list[Turn] = []
    for turn in map(_turn, re.split(r"\n|\|\|\|", as_text(value))):
        if turn.speaker is None and turns and turns[-1].speaker:
            turns[-1] = Turn(f"{turns[-1]}\n{turn}".strip(), turns[-1].speaker)
        else:
            turns.append(turn)
    return [turn for turn in turns if turn]
