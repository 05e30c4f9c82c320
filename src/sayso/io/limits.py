"""How large an input may be. Each limit is far above real use, and docs/limits.md states it."""

from collections.abc import Iterable
from typing import IO, Any
from xml.parsers import expat

from sayso.errors import InputError, excerpt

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
LONGEST_ENTITY = 4096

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
        level = [item for one in level for item in _items(one) if isinstance(item, (dict, list))]
    return bool(level)


def _items(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


class _PastDeclarationsError(Exception):
    pass


def check_entities(name: str, stream: IO[bytes]) -> None:
    """Allow only XML entities that are short, plain text. Other faults are left to the parser."""

    def declared(entity: str, is_parameter: bool, text: str | None, *origin: object) -> None:
        if text is None:
            raise InputError(f"{name}: XML entities from outside the file are never read.")
        if is_parameter or len(text) > LONGEST_ENTITY or "&" in text.replace("&amp;", ""):
            raise InputError(
                f"{name}: the XML entity {excerpt(entity)} is over the limit: plain text of "
                f"{LONGEST_ENTITY:,} characters, with no other entity in it. Write it out instead."
            )

    def stop(*element: object) -> None:
        raise _PastDeclarationsError

    parser = expat.ParserCreate()
    parser.EntityDeclHandler, parser.StartElementHandler = declared, stop
    try:
        # Large blocks, since expat reads a long comment again from its start for each.
        while block := stream.read(1 << 22):
            parser.Parse(block)
    except (_PastDeclarationsError, expat.ExpatError, ValueError, LookupError):
        pass
