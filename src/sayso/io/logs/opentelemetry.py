"""OpenTelemetry's conventions for generative AI: the `gen_ai` attributes of a span."""

from typing import Any

from sayso.io.logs.base import (
    Fields,
    LogFormat,
    Part,
    SpanContent,
    ToolResult,
    first_of,
    key_of,
    objects_in,
    result_text,
)
from sayso.io.logs.layout import decoded

_AGENTS = ("invoke_agent", "invoke_workflow")


class OpenTelemetry(LogFormat):
    def block(self, given: Fields) -> list[Part] | None:
        if given.get("type") != "tool_call_response":
            return None
        return [
            ToolResult(result_text(first_of(given, "response", "result")), key_of(given.get("id")))
        ]

    def step(self, attributes: Fields) -> SpanContent | None:
        def attribute(key: str) -> Any:
            return decoded(attributes.get(f"gen_ai.{key}"))

        operation, session = attribute("operation.name"), key_of(attribute("conversation.id"))
        if operation == "retrieval" and attribute("retrieval.documents") is not None:
            return SpanContent(
                "retrieval", output=objects_in(attribute("retrieval.documents")), session=session
            )
        if operation == "execute_tool":
            call = {"name": attribute("tool.name"), "arguments": attribute("tool.call.arguments")}
            return SpanContent(
                "tool", output=[{**call, "result": attribute("tool.call.result")}], session=session
            )
        sent, returned = (
            objects_in(attribute("input.messages")),
            objects_in(attribute("output.messages")),
        )
        if not sent and not returned:
            return None
        if prompt := attribute("system_instructions"):
            sent.insert(0, {"role": "system", "content": prompt})
        kind: Any = "agent" if operation in _AGENTS else "model"
        return SpanContent(
            kind,
            sent,
            returned,
            key_of(attribute("request.model") or attribute("response.model")),
            session,
        )
