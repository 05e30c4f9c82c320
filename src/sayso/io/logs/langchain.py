"""LangChain's messages, in each form that it saves, and ragas's, which copy them."""

from collections.abc import Mapping

from sayso.io.logs.base import Fields, LogFormat, Part, call_in, first_of

_ROLES = ("human", "ai", "system", "tool", "function")


def _role(name: object) -> str | None:
    """Read a type, or a class's name such as AIMessageChunk."""
    role = str(name).lower().removesuffix("chunk").removesuffix("message")
    return role if role in _ROLES else None


class LangChain(LogFormat):
    def message(self, given: Fields) -> Fields | None:
        is_serialised = given.get("type") == "constructor" and isinstance(given.get("id"), list)
        inner = first_of(given, "kwargs" if is_serialised else "data")
        if not isinstance(inner, Mapping) or given.get("content") is not None:
            inner = given
        kind = given["id"][-1:] if is_serialised else [given.get("type")]
        role = first_of(inner, "role", "speaker", "from") or next(map(_role, kind), None)
        more = inner.get("additional_kwargs")
        if not role or (inner is given and not more and not _role(given.get("type"))):
            return None
        # A provider's reasoning, refusal and raw calls are kept apart from the message's own keys.
        filled = {key: value for key, value in inner.items() if value or key == "content"}
        return {**(more if isinstance(more, Mapping) else {}), **filled, "role": role}

    def block(self, given: Fields) -> list[Part] | None:
        return [call_in(given)] if given.get("type") in ("tool_call", "invalid_tool_call") else None
