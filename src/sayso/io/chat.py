"""Chat logs: a list of messages, each with a role."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sayso.errors import excerpt
from sayso.io.cells import as_list, as_text, is_blank, speaker_in
from sayso.records import Record, Turn

_ASSISTANT_ROLES = frozenset({"assistant", "ai", "bot", "gpt", "model", "agent", "chatbot"})
_TOOL_ROLES = frozenset({"tool", "function", "observation"})
_INSTRUCTION_ROLES = frozenset({"system", "developer"})


@dataclass(frozen=True)
class Conversation:
    replies: list[Record]
    """One record per assistant turn, with the turns and tool results that came before it."""
    turns: list[Turn]
    tool_results: list[str]


def _tool_text(content: Any) -> str:
    try:
        return as_text(content)
    except ValueError:
        return json.dumps(content, ensure_ascii=False, default=str)


def _blocks(message: Mapping[str, Any], kind: str) -> list[Mapping[str, Any]]:
    content = message.get("content")
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, Mapping) and block.get("type") == kind]


def _calls_a_tool(message: Mapping[str, Any]) -> bool:
    return bool(
        message.get("tool_calls") or message.get("function_call") or _blocks(message, "tool_use")
    )


def read_conversation(value: Any) -> Conversation:
    messages = [] if is_blank(value) else as_list(value)
    if messages is None:
        raise ValueError(f"expected a list of messages, found {excerpt(value)}")
    conversation = Conversation([], [], [])
    for number, message in enumerate(messages, 1):
        role = speaker_in(message) if isinstance(message, Mapping) else None
        if not role:
            raise ValueError(f'message {number} has no role. Write {{"role": ..., "content": ...}}')
        if role not in _INSTRUCTION_ROLES:
            _add(conversation, role, message)
    return conversation


def _add(conversation: Conversation, role: str, message: Mapping[str, Any]) -> None:
    results = [message] if role in _TOOL_ROLES else _blocks(message, "tool_result")
    conversation.tool_results.extend(
        text for result in results if (text := _tool_text(result.get("content", result)))
    )
    if role in _TOOL_ROLES:
        return
    text = as_text({"content": None, **message} if _calls_a_tool(message) else message)
    if role in _ASSISTANT_ROLES and (text or not _calls_a_tool(message)):
        conversation.replies.append(Record(text, conversation.turns, conversation.tool_results))
    if text:
        conversation.turns.append(Turn(text, role))


def is_conversation(value: Any) -> bool:
    """Whether a cell holds a list of messages, whatever its column is called."""
    try:
        return bool(read_conversation(value).turns)
    except ValueError:
        return False


def ends_with_reply(value: Any) -> bool:
    return is_conversation(value) and read_conversation(value).turns[-1].speaker in _ASSISTANT_ROLES
