"""Things a user should know that do not stop the run.

They go to the `sayso` logger as they happen, and into the result that is being built.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("sayso")
_collected: ContextVar[list[str] | None] = ContextVar("notices", default=None)
_is_silenced = ContextVar("silenced", default=False)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot drive the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def notice(message: str) -> None:
    """Report a message, once per result."""
    if _is_silenced.get():
        return
    collected = _collected.get()
    if collected is not None:
        if message in collected:
            return
        collected.append(message)
    logger.warning("%s", printable(message))


def inform(message: str) -> None:
    """Report routine progress, which the command line shows and Python does not."""
    logger.info("%s", printable(message))


@contextmanager
def silenced() -> Iterator[None]:
    token = _is_silenced.set(True)
    try:
        yield
    finally:
        _is_silenced.reset(token)


@contextmanager
def collecting() -> Iterator[list[str]]:
    collected: list[str] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)
