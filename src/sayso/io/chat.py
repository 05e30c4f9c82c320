"""Chat logs: a list of messages, each with a role."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sayso.errors import excerpt, quoted
from sayso.io.cells import as_list, as_text, content_of, is_blank, speaker_in
from sayso.io.limits import MOST_MESSAGES
from sayso.records import Record, Turn, speaker_of

_ASSISTANT_ROLES = frozenset({"assistant", "ai", "bot", "gpt", "model", "agent", "chatbot"})
_USER_ROLES = frozenset({"user", "human", "customer"})
_TOOL_ROLES = frozenset({"tool", "function", "observation"})
_INSTRUCTION_ROLES = frozenset({"system", "developer"})


@dataclass(frozen=True)
class Conversation:
    replies: list[Record]
    """One record per assistant turn, with the turns and tool results that came before it."""
    turns: list[Turn]
    tool_results: list[str]

    @property
    def ends_with_reply(self) -> bool:
        return bool(self.turns) and self.turns[-1].speaker in _ASSISTANT_ROLES

    @property
    def goes_on_after_last_reply(self) -> bool:
        return any(
            len(self.turns) > len(last.context) + bool(last.response) for last in self.replies[-1:]
        )


def without_replies(turns: Iterable[str]) -> tuple[str, ...]:
    """Leave out the assistant's own turns, which differ between systems given the same input."""
    return tuple(turn for turn in turns if (speaker_of(turn) or "").lower() not in _ASSISTANT_ROLES)


def own_turns(context: Sequence[str]) -> list[int]:
    """Find the turns of the response's speaker: the assistant's, else whoever did not speak last.

    Where no speakers are named, two are taken to alternate.
    """
    speakers = [(speaker_of(turn) or "").lower() for turn in context]
    if not all(speakers):
        return list(range(len(context) % 2, len(context), 2))
    # Outside chat logs, "system" is the usual name for the bot.
    replies = [at for at, one in enumerate(speakers) if one in {*_ASSISTANT_ROLES, "system"}]
    return replies or [at for at, speaker in enumerate(speakers) if speaker != speakers[-1]]


def system_turns(record: Record) -> list[Record]:
    """Give each of the system's turns a record."""
    earlier = (
        replace(
            record, response=str(record.context[at]), context=record.context[:at], references=()
        )
        for at in own_turns(record.context)
    )
    return [*earlier, record]


def _is_text_or_image(block: Any) -> bool:
    return isinstance(block, Mapping) and block.get("type") in ("text", "image", "image_url")


def _tool_text(result: Mapping[str, Any]) -> str:
    """Keep a structured result whole, as JSON: any of its values may back the reply."""
    content = content_of(result)
    is_blocks = isinstance(content, list) and all(map(_is_text_or_image, content))
    if isinstance(content, list | Mapping) and not is_blocks:
        return json.dumps(content, ensure_ascii=False, default=str)
    return as_text(content)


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
    if len(messages) > MOST_MESSAGES:
        raise ValueError(f"the log is over the limit of {MOST_MESSAGES:,} messages. Split it")
    conversation = Conversation([], [], [])
    for number, message in enumerate(messages, 1):
        role = speaker_in(message) if isinstance(message, Mapping) else None
        if not role:
            raise ValueError(f'message {number} has no role. Write {{"role": ..., "content": ...}}')
        if role not in _INSTRUCTION_ROLES:
            _add(conversation, role, message)
    return conversation


def read_replies(value: Any) -> Conversation:
    """Read a log that should hold the responses. An unknown role must not pass for silence."""
    conversation = read_conversation(value)
    unknown = sorted({str(turn.speaker) for turn in conversation.turns} - _USER_ROLES)
    if unknown and not conversation.replies:
        raise ValueError(
            f"no message is the assistant's, but there are the roles {quoted(unknown)}. "
            "Give the replies the role 'assistant'"
        )
    return conversation


def _add(conversation: Conversation, role: str, message: Mapping[str, Any]) -> None:
    results = [message] if role in _TOOL_ROLES else _blocks(message, "tool_result")
    conversation.tool_results.extend(filter(None, map(_tool_text, results)))
    if role in _TOOL_ROLES:
        return
    text = as_text({"content": None, **message} if _calls_a_tool(message) else message)
    text = text or as_text(message.get("refusal"))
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
    return is_conversation(value) and read_conversation(value).ends_with_reply
