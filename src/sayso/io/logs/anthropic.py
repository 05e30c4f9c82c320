"""Anthropic's Messages API."""

from sayso.io.cells import as_text, content_of
from sayso.io.logs.base import (
    Fields,
    LogFormat,
    Part,
    Passage,
    Reasoning,
    Result,
    call_in,
    first_of,
    key_of,
    objects_in,
    result_text,
    untrimmed,
)


def _document_text(block: Fields) -> str:
    """Read a document or a search result. A PDF, a file's id or an address has no text here."""
    source = block.get("source")
    if first_of(source, "type") == "text":
        return as_text(first_of(source, "data"))
    return result_text(first_of(source, "content") or block.get("content"))


def _is_document(block: Fields) -> bool:
    return block.get("type") in ("document", "search_result")


def _result(block: Fields) -> Result:
    content = content_of(block)
    inner = objects_in(content)
    if any(map(_is_document, inner)):
        texts = (_document_text(one) if _is_document(one) else result_text([one]) for one in inner)
        content = "\n".join(filter(None, texts))
    elif block["type"] == "web_search_tool_result":
        content = ""  # The pages are encrypted. Citations quote what the reply used of them.
    return Result(result_text(content), key_of(block.get("tool_use_id")))


class Anthropic(LogFormat):
    def block(self, given: Fields) -> list[Part] | None:
        kind = str(given.get("type"))
        if kind in ("thinking", "redacted_thinking"):
            return [Reasoning(untrimmed(first_of(given, "thinking", "text")))]
        if kind.endswith("tool_use"):
            return [call_in(given)]
        if kind in ("tool_result", "mcp_tool_result") or kind.endswith("_tool_result"):
            return [_result(given)]
        return [Passage(_document_text(given))] if _is_document(given) else None
