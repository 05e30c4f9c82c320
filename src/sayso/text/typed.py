"""Giving dialogue text one spelling, whichever corpus or system it came from."""

import re

from sayso.text.english import detokenised

_QUOTES = str.maketrans("’‘“”", "''\"\"")
_RUN_ON = re.compile(r"(?<=[a-z]{2}[.!?])(?=[A-Z](?:[a-z]|\b))")
_CAPITAL = re.compile(r"(?:^|[.!?] )\w|\bi\b")


def as_typed(text: str) -> str:
    """Turn "I don ’ t know ." into "I don't know.", and "right.But" into "right. But"."""
    return _RUN_ON.sub(" ", detokenised(text.translate(_QUOTES)))


def sentence_cased(text: str) -> str:
    """Keep capitals only for "I" and at the starts of sentences, since many corpora have none."""
    return _CAPITAL.sub(lambda match: match[0].upper(), text.lower())
