"""How large an input may be. Each limit is far above real use, and docs/limits.md states it."""

from collections.abc import Iterable
from typing import Any

from sayso.errors import InputError

LONGEST_ROW = 32_000_000
"""In characters of text, or bytes of Parquet."""
LONGEST_PYTHON_LITERAL = 2_000_000
"""Python's parser takes several hundred times the text's size in memory."""
MOST_COLUMNS = 20_000
DEEPEST_NESTING = 100
MOST_MESSAGES = 10_000
LARGEST_HELD_WHOLE = 2_000_000_000
"""For what cannot be streamed: a workbook, an XML file, and one JSON object that holds the rows."""
MOST_WORKBOOK_CELLS = 50_000_000
ALWAYS_UNPACKED = 256_000_000
HIGHEST_COMPRESSION = 200

TOO_DEEP = f"it is nested too deeply, over the limit of {DEEPEST_NESTING} levels"


def row_too_long(place: str) -> InputError:
    return InputError(
        f"{place}: the row is over the limit of {LONGEST_ROW:,} characters. Look for an unclosed "
        "quote or lost line ends, or shorten it."
    )


def text_size(value: Any) -> int:
    if isinstance(value, str):
        return len(value)
    return 1 + sum(map(text_size, _items(value)))


def check_columns(place: str, count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(
            f"{place}: over the limit of {MOST_COLUMNS:,} columns. Keep those that you need."
        )


def check_held_whole(name: str, size: int) -> None:
    if size > LARGEST_HELD_WHOLE:
        raise InputError(
            f"{name}: this format is held in memory, and is over the limit of "
            f"{LARGEST_HELD_WHOLE:,} bytes. Split the file, or save rows as JSON Lines or CSV."
        )


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, HIGHEST_COMPRESSION * packed):
        raise InputError(
            f"{name}: it unpacks to over {ALWAYS_UNPACKED:,} bytes and over {HIGHEST_COMPRESSION} "
            "times its size, the limit. If you trust it, give it as plain CSV or JSON Lines."
        )


def is_too_deep(value: Any, text: str, start: int = 0, end: int | None = None) -> bool:
    """Check a value that was decoded from `text`, which seldom has enough brackets to matter."""
    if text.count("[", start, end) + text.count("{", start, end) <= DEEPEST_NESTING:
        return False
    level = [value]
    for _ in range(DEEPEST_NESTING):
        level = [
            item
            for container in level
            for item in _items(container)
            if isinstance(item, (dict, list))
        ]
    return bool(level)


def _items(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
