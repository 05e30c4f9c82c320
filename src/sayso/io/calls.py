"""From the value in one cell to tool calls, or to passages' ids."""

import re
from collections.abc import Mapping
from typing import Any

from sayso.errors import excerpt
from sayso.io.cells import as_list, as_text, decode_structure, is_blank
from sayso.io.logs.base import call_in, first_of, result_text
from sayso.io.logs.messages import plain
from sayso.records import StatedEmpty, ToolCall

_NAME = re.compile(r"(?!(?:true|false|yes|no)$)[^\W\d][\w./:-]*", re.IGNORECASE)
_SEPARATOR = re.compile(r"[,;|\n]")
_MISSING = frozenset({"na", "n/a", "nan", "null", "-"})


def _items(value: Any) -> list[Any]:
    """List what a cell holds: a list, one object, or plain names with separators between them."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[", "(")):
        decoded = decode_structure(value.strip())
        if isinstance(decoded, Mapping | list | tuple | set):
            value = sorted(decoded, key=str) if isinstance(decoded, set) else decoded
        elif re.fullmatch(r"\[[^\[\]{}()'\"]*\]", value.strip()):
            return re.findall(r"[^\s,]+", value.strip()[1:-1])  # As NumPy prints numbers.
        else:
            raise ValueError(f"{excerpt(value)} is a broken list. Write it as JSON")
    if isinstance(value, str):
        return [name.strip() for name in _SEPARATOR.split(value) if name.strip()]
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    items = as_list(value)
    return [value] if items is None else [item for item in items if not is_blank(item)]


def _is_missing(value: Any) -> bool:
    return is_blank(value) or (isinstance(value, str) and value.strip().lower() in _MISSING)


def _call(given: Any) -> ToolCall:
    if isinstance(given, ToolCall):
        return given
    if isinstance(given, str) and _NAME.fullmatch(given.strip()):
        return ToolCall(given.strip())
    if isinstance(given := plain(given), Mapping) and (call := call_in(given)).name:
        result = first_of(given, "result", "output")
        return ToolCall(call.name, call.arguments, None if result is None else result_text(result))
    raise ValueError(
        f'expected a call such as {{"name": "search", "arguments": {{}}}}, found {excerpt(given)}'
    )


def as_calls(value: Any) -> tuple[ToolCall, ...]:
    """Read calls. A blank cell is missing, whereas an empty list says that there are none."""
    if _is_missing(value):
        return ()
    if isinstance(value, str) and value.strip().lower() == "none":
        return StatedEmpty()
    return tuple(map(_call, _items(value))) or StatedEmpty()


def _id(given: Any) -> str:
    if isinstance(given, Mapping | list | tuple):
        key = first_of(given, "id", "doc_id", "document_id")
        if key is None:
            raise ValueError(f'expected ids such as ["a", "b"], found {excerpt(given)}')
        given = key
    # pandas turns the id 7 into 7.0 in a column with blanks.
    return as_text(int(given) if isinstance(given, float) and given.is_integer() else given)


def as_ids(value: Any) -> tuple[str, ...]:
    return () if _is_missing(value) else tuple(map(_id, _items(value)))
