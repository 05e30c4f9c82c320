"""OpenTelemetry's conventions for generative AI: the `gen_ai` attributes of a span."""

from typing import Any

from sayso.io.logs.base import (
    Fields,
    LogFormat,
    Part,
    Result,
    Step,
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
        return [Result(result_text(first_of(given, "response", "result")), key_of(given.get("id")))]

    def step(self, attributes: Fields) -> Step | None:
        def at(key: str) -> Any:
            return decoded(attributes.get(f"gen_ai.{key}"))

        operation, session = at("operation.name"), key_of(at("conversation.id"))
        if operation == "retrieval" and at("retrieval.documents") is not None:
            return Step("retrieval", output=objects_in(at("retrieval.documents")), session=session)
        if operation == "execute_tool":
            call = {"name": at("tool.name"), "arguments": at("tool.call.arguments")}
            return Step(
                "tool", output=[{**call, "result": at("tool.call.result")}], session=session
            )
        sent, returned = objects_in(at("input.messages")), objects_in(at("output.messages"))
        if not sent and not returned:
            return None
        if prompt := at("system_instructions"):
            sent.insert(0, {"role": "system", "content": prompt})
        kind: Any = "agent" if operation in _AGENTS else "model"
        return Step(
            kind, sent, returned, key_of(at("request.model") or at("response.model")), session
        )
