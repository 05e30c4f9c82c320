"""Undoing the tokenisation that dialogue corpora and older systems leave in their text."""

import re

_QUOTES = str.maketrans("’‘“”", "''\"\"")
_CLITIC = re.compile(r"(?<=\w) ?' ?(s|m|t|d|ll|re|ve)\b", re.IGNORECASE)
_NEGATION = re.compile(r"(?<=\w) (n't)\b", re.IGNORECASE)
_BEFORE_PUNCTUATION = re.compile(r" (?=[.,!?;:%)])")
_RUN_ON = re.compile(r"(?<=[a-z]{2}[.!?])(?=[A-Z](?:[a-z]|\b))")


def as_typed(text: str) -> str:
    """Turn "I don ’ t know ." into "I don't know.", with single spaces throughout."""
    text = _NEGATION.sub(r"\1", _CLITIC.sub(r"'\1", " ".join(text.translate(_QUOTES).split())))
    return _RUN_ON.sub(" ", _BEFORE_PUNCTUATION.sub("", text))
