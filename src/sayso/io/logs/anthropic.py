"""Anthropic's Messages API."""

from typing import Any

from sayso.io.cells import as_text, content_of
from sayso.io.logs.base import (
    Fields,
    LogFormat,
    LogPassage,
    Part,
    Reasoning,
    ToolResult,
    call_in,
    first_of,
    key_of,
    objects_in,
    result_text,
    untrimmed,
)
from sayso.io.logs.layout import REQUEST, RESPONSE, Log, LogLayout, Sample


def _document_text(block: Fields) -> str:
    """Read a document or a search result. A PDF, a file's id or an address has no text here."""
    source = block.get("source")
    if first_of(source, "type") == "text":
        return as_text(first_of(source, "data"))
    return result_text(first_of(source, "content") or block.get("content"))


def _is_document(block: Fields) -> bool:
    return block.get("type") in ("document", "search_result")


def _result(block: Fields) -> ToolResult:
    content = content_of(block)
    inner = objects_in(content)
    if any(map(_is_document, inner)):
        texts = (
            _document_text(item) if _is_document(item) else result_text([item]) for item in inner
        )
        content = "\n".join(filter(None, texts))
    elif block["type"] == "web_search_tool_result":
        # The pages themselves are encrypted.
        content = [{key: hit.get(key) for key in ("title", "url")} for hit in inner]
    return ToolResult(result_text(content), key_of(block.get("tool_use_id")))


class Anthropic(LogFormat):
    def block(self, given: Fields) -> list[Part] | None:
        kind = str(given.get("type"))
        if kind in ("thinking", "redacted_thinking"):
            return [Reasoning(untrimmed(first_of(given, "thinking", "text")))]
        if kind.endswith("tool_use"):
            return [call_in(given)]
        if kind.endswith("tool_result"):
            return [_result(given)]
        return [LogPassage(_document_text(given))] if _is_document(given) else None

    def answer(self, given: Any) -> list[Any] | None:
        blocks = objects_in(given)
        if blocks and all("type" in block and "role" not in block for block in blocks):
            return [{"role": "assistant", "content": blocks}]
        return None

    def layout(self, sample: Sample) -> LogLayout | None:
        messages = sample.path(REQUEST, "messages")
        for place in (*RESPONSE, "result.message."):
            is_reply = sample.first_value(place + "type") == "message" and (messages or place)
            if is_reply and isinstance(sample.first_value(place + "content"), list):
                return sample.of_call(Log(messages, place + "content"), "system")
        return None
