"""What a format can say about a log, and the parts that every message is read into."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from sayso.errors import excerpt
from sayso.io.cells import as_text, content_of, is_blank, tidy
from sayso.io.logs.layout import LogLayout, Sample
from sayso.io.table import Table
from sayso.notices import notice

Fields = Mapping[str, Any]

_ARGUMENTS = (
    *("arguments", "args", "input", "input_parameters", "inputParameters", "parameters"),
    *("tool_input", "toolInput", "tool_args", "tool_arguments", "params", "kwargs"),
)
_NO_ARGUMENTS = ("function", "custom", "result", "output", "metadata", "cache_control")


class TextBlock(NamedTuple):
    text: str


class Reasoning(NamedTuple):
    text: str


class LogPassage(NamedTuple):
    """A document that was handed to the model."""

    text: str


class Call(NamedTuple):
    name: str
    arguments: Any
    id: str | None = None


class ToolResult(NamedTuple):
    text: str
    id: str | None = None
    name: str | None = None


Part = TextBlock | Reasoning | LogPassage | Call | ToolResult


class Message(NamedTuple):
    role: str
    parts: list[Part]


class SpanContent(NamedTuple):
    """What one span of a trace tells."""

    kind: Literal["model", "retrieval", "reranking", "tool", "agent"]
    input: Sequence[Any] = ()
    output: Sequence[Any] = ()
    """Messages, for a model or an agent. Documents or calls, for the other kinds."""
    model: str | None = None
    session: str | None = None


class LogFormat:
    """One tool's way of saving what a model did. Each method returns None for what is not its."""

    def message(self, given: Fields) -> Fields | None:
        """Rewrite a message to have a `role` and a `content`, which may hold blocks or parts."""
        return None

    def block(self, given: Fields) -> list[Part] | None:
        """Read one block of a message's content."""
        return None

    def answer(self, given: Any) -> list[Any] | None:
        """List the messages in what an API returned."""
        return None

    def layout(self, sample: Sample) -> LogLayout | None:
        """Say which of a table's columns hold the log and the fields."""
        return None

    def rows(self, sample: Sample) -> Table | None:
        """Turn an export that has no row for each response into one that has."""
        return None

    def step(self, attributes: Fields) -> SpanContent | None:
        """Read one span of a trace."""
        return None


def first_of(given: Any, *keys: str) -> Any:
    """Read the first key that has a value. SDKs and Parquet write null for those that have none."""
    if not isinstance(given, Mapping):
        return None
    return next((given[key] for key in keys if given.get(key) is not None), None)


def objects_in(value: Any) -> list[Fields]:
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if isinstance(item, Mapping)]


def untrimmed(value: Any) -> str:
    """Read text with the white space at its ends, which joins it to the block beside it."""
    return value if isinstance(value, str) else as_text(value)


def _is_text_or_image(block: Any) -> bool:
    kinds = ("text", "image", "image_url", "input_text", "input_image")
    return isinstance(block, Mapping) and block.get("type") in kinds


def result_text(content: Any) -> str:
    """Keep a structured result whole, as JSON: any of its values may back the reply."""
    if isinstance(content, list) and all(map(_is_text_or_image, content)):
        return "\n".join(filter(None, (as_text(content_of(block)) for block in content)))
    if isinstance(content, list | Mapping):
        return json.dumps(content, ensure_ascii=False, default=str)
    return as_text(content)


def _point_out_unread(call: Fields) -> None:
    for key, value in call.items():
        is_object = isinstance(value, Mapping) or (isinstance(value, str) and value[:2] == '{"')
        if is_object and value and key not in _NO_ARGUMENTS:
            notice(
                f"A tool call has no arguments, and the object under its key {excerpt(key)} is not "
                'read. If those are its arguments, put them under "arguments", beside its name.'
            )


def call_in(given: Fields) -> Call:
    """Read a call under any of the usual names for its parts."""
    inner = next(iter(objects_in(first_of(given, "function", "custom"))), given)
    name = first_of(inner, "name", "tool_name", "toolName", "tool", "function")
    arguments = first_of(inner, *_ARGUMENTS)
    if arguments is None and isinstance(name, str):
        _point_out_unread({**given, **inner})
    key = first_of(given, "call_id", "toolCallId", "id")
    return Call(tidy(name) if isinstance(name, str) else "", arguments, key_of(key))


def key_of(value: Any) -> str | None:
    return None if is_blank(value) else str(value)
