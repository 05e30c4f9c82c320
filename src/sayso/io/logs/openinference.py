"""OpenInference's spans, as Phoenix and Arize collect them."""

import re
from typing import Any

from sayso.io.logs.base import Fields, LogFormat, SpanContent, key_of
from sayso.io.logs.layout import decoded


def _listed(attributes: Fields, key: str, element: str) -> list[dict[str, Any]]:
    """Gather a list that is spread over keys such as KEY.0.ELEMENT.role."""
    pattern = re.compile(rf"{re.escape(key)}\.(\d{{1,9}})\.{element}\.(.+)")
    items: dict[int, dict[str, Any]] = {}
    for name, value in attributes.items():
        if match := pattern.fullmatch(name):
            items.setdefault(int(match[1]), {})[match[2]] = value
    return [items[number] for number in sorted(items)]


def _message(flat: Fields) -> Fields:
    blocks = _listed(flat, "contents", "message_content")
    message = {"role": flat.get("role"), "content": blocks or flat.get("content")}
    calls = [
        {
            "id": call.get("id"),
            "name": call.get("function.name"),
            "arguments": call.get("function.arguments"),
        }
        for call in _listed(flat, "tool_calls", "tool_call")
    ]
    more = {"tool_calls": calls, "tool_call_id": flat.get("tool_call_id"), "name": flat.get("name")}
    return message | {key: value for key, value in more.items() if value}


def _said(attributes: Fields, side: str, role: str) -> list[Fields]:
    """Read `input.value` or `output.value` where it is text, and not a program's own objects."""
    value = attributes.get(f"{side}.value")
    is_text = isinstance(decoded(value), str) and "json" not in str(
        attributes.get(f"{side}.mime_type")
    )
    return [{"role": role, "content": value}] if is_text else []


class OpenInference(LogFormat):
    def step(self, attributes: Fields) -> SpanContent | None:
        kind, session = (
            attributes.get("openinference.span.kind"),
            key_of(attributes.get("session.id")),
        )
        if kind == "RETRIEVER":
            documents = _listed(attributes, "retrieval.documents", "document")
            return SpanContent("retrieval", output=documents, session=session)
        if kind == "RERANKER":
            documents = _listed(attributes, "reranker.output_documents", "document")
            return SpanContent("reranking", output=documents, session=session)
        if kind == "TOOL":
            call = {"name": attributes.get("tool.name"), "arguments": attributes.get("input.value")}
            return SpanContent(
                "tool", output=[{**call, "result": attributes.get("output.value")}], session=session
            )
        if kind not in ("LLM", "CHAIN", "AGENT"):
            return None
        sent, returned = (
            list(map(_message, _listed(attributes, f"llm.{side}_messages", "message")))
            or _said(attributes, side, role)
            for side, role in (("input", "user"), ("output", "assistant"))
        )
        if kind != "LLM":
            return SpanContent("agent", sent, returned, session=session)
        model = key_of(attributes.get("llm.model_name"))
        return SpanContent("model", sent, returned, model, session) if sent or returned else None
