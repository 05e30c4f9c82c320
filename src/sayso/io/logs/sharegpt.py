"""ShareGPT's `conversations`, in which a call is JSON text: a message's whole value, or in tags."""

import re

from sayso.errors import excerpt
from sayso.io.cells import content_of, speaker_in
from sayso.io.logs.base import Call, Fields, LogFormat, Part, TextBlock, call_in, objects_in
from sayso.io.logs.layout import decoded

_TAGGED_CALL = re.compile(r"<tool_call>\s*(\{(?:(?!</?tool_call>).)*)</tool_call>", re.DOTALL)
_ROLES = {
    "chatgpt": "assistant",
    "bard": "assistant",
    "bing": "assistant",
    "function_response": "tool",
}


def _calls(value: object) -> list[Call]:
    return [call for call in map(call_in, objects_in(decoded(value))) if call.name]


class ShareGPT(LogFormat):
    def message(self, given: Fields) -> Fields | None:
        role, value = speaker_in(given), content_of(given)
        if role in ("function_call", "tool_call"):
            if not (calls := _calls(value)):
                raise ValueError(f"expected a call as JSON, with its name, found {excerpt(value)}")
            return {"role": "assistant", "content": calls}
        if (
            role == "gpt"
            and isinstance(value, str)
            and len(pieces := _TAGGED_CALL.split(value)) > 1
        ):
            parts: list[Part] = []
            for index, piece in enumerate(pieces):
                calls = _calls(piece) if index % 2 else []
                parts += [*calls] if calls else [TextBlock(piece)]
            return {"role": role, "content": parts}
        return {**given, "speaker": _ROLES[role]} if role in _ROLES else None
