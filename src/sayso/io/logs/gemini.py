"""Google's Gemini API, in its own camelCase and in the Python SDK's snake_case."""

from typing import Any

from sayso.io.logs.base import (
    Call,
    Fields,
    LogFormat,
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

_WITHOUT_TEXT = (
    *("inlineData", "inline_data", "fileData", "file_data"),
    *("thoughtSignature", "thought_signature"),
)


class Gemini(LogFormat):
    def message(self, given: Fields) -> Fields | None:
        if isinstance(given.get("parts"), list) and not first_of(given, "role", "speaker", "from"):
            return {**given, "role": "user"}
        return None

    def block(self, given: Fields) -> list[Part] | None:
        if given.get("type") is not None:
            return None
        if given.get("thought"):
            return [Reasoning(untrimmed(given.get("text")))]
        if call := objects_in(first_of(given, "functionCall", "function_call")):
            return [call_in(call[0])]
        if result := first_of(given, "functionResponse", "function_response"):
            key, name = (key_of(first_of(result, key)) for key in ("id", "name"))
            return [ToolResult(result_text(first_of(result, "response")), key, name)]
        if code := first_of(given, "executableCode", "executable_code"):
            return [Call("code_execution", {"code": first_of(code, "code")})]
        if ran := first_of(given, "codeExecutionResult", "code_execution_result"):
            return [ToolResult(result_text(first_of(ran, "output")), name="code_execution")]
        return [] if first_of(given, *_WITHOUT_TEXT) and not given.get("text") else None

    def answer(self, given: Any) -> list[Any] | None:
        candidates = objects_in(given)
        if not candidates or any(
            "type" in candidate or "role" in candidate for candidate in candidates
        ):
            return None
        if len(candidates) > 1:
            raise ValueError(f"there are {len(candidates)} candidates. Give each its own row")
        # A candidate that was blocked has no content.
        return [{"role": "model", "parts": first_of(candidates[0].get("content"), "parts") or []}]

    def layout(self, sample: Sample) -> LogLayout | None:
        contents, candidates = sample.path(REQUEST, "contents"), sample.path(RESPONSE, "candidates")
        if not (candidates and sample.first_value(f"{candidates}.0.content.parts")):
            candidates = None
            if not (contents and sample.first_value(f"{contents}.0.parts")):
                return None
        return sample.of_call(Log(contents, candidates), "systemInstruction", "system_instruction")
