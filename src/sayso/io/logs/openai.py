"""OpenAI's Chat Completions and Responses APIs, and the servers that copy them."""

from typing import Any

from sayso.io.cells import as_text
from sayso.io.logs.base import (
    Call,
    Fields,
    LogFormat,
    LogPassage,
    Part,
    TextBlock,
    ToolResult,
    call_in,
    first_of,
    key_of,
    objects_in,
    result_text,
    untrimmed,
)
from sayso.io.logs.layout import REQUEST, RESPONSE, Log, LogLayout, Sample

_BOOKKEEPING = (
    "item_reference",
    "compaction",
    "mcp_list_tools",
    "mcp_approval_request",
    "mcp_approval_response",
)


def _is_call(kind: str) -> bool:
    # A bare "tool_call" is LangChain's and OpenTelemetry's.
    return kind.endswith("_call") and kind not in ("tool_call", "invalid_tool_call")


def _is_output_item(item: Any) -> bool:
    kind = str(first_of(item, "type"))
    is_reasoning = kind == "reasoning" and first_of(item, "summary", "id") is not None
    return kind in ("message", *_BOOKKEEPING) or is_reasoning or _is_call(kind)


def _call(item: Fields) -> list[Part]:
    """Read a call. One that OpenAI ran itself has no name, and brings its result along."""
    call = call_in(item)
    if not call.name:
        given = {key: item[key] for key in ("queries", "action", "code") if item.get(key)}
        call = Call(item["type"].removesuffix("_call"), given, call.id)
    found = [LogPassage(as_text(hit.get("text"))) for hit in objects_in(item.get("results"))]
    output = first_of(item, "output", "outputs")
    return [call, *found, *([] if output is None else [ToolResult(result_text(output), call.id)])]


class OpenAI(LogFormat):
    def message(self, given: Fields) -> Fields | None:
        kind = str(given.get("type"))
        if given.get("role"):
            return None
        if kind == "reasoning" or _is_call(kind):
            return {"role": "assistant", "content": [given]}
        if kind.endswith("_call_output"):
            result = ToolResult(result_text(given.get("output")), key_of(given.get("call_id")))
            return {"role": "tool", "content": [result]}
        return {"role": "tool", "content": [TextBlock("")]} if kind in _BOOKKEEPING else None

    def block(self, given: Fields) -> list[Part] | None:
        if given.get("type") == "refusal":
            return [TextBlock(untrimmed(first_of(given, "refusal", "text")))]
        return _call(given) if _is_call(str(given.get("type"))) else None

    def answer(self, given: Any) -> list[Any] | None:
        items = objects_in(given)
        if any(map(_is_output_item, items)):
            return items
        if not (messages := [item["message"] for item in items if item.get("message")]):
            return None
        if len(messages) > 1:
            raise ValueError(
                f"there are {len(messages)} choices. Give each its own row, or name one with a "
                "path in --map, such as response=choices.0.message"
            )
        return messages

    def layout(self, sample: Sample) -> LogLayout | None:
        choices, output = (sample.path(RESPONSE, key) for key in ("choices", "output"))
        if choices and objects_in(sample.first_value(f"{choices}.0.message")):
            return sample.of_call(Log(sample.path(REQUEST, "messages"), choices))
        if isinstance(items := sample.first_value(output), list) and any(
            map(_is_output_item, items)
        ):
            messages = sample.path(REQUEST, "input", "messages")
            return sample.of_call(Log(messages, output), "instructions")
        return None
