"""Chat logs: a list of messages, each with a role."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from sayso.errors import excerpt, quoted
from sayso.io.cells import as_list, is_blank
from sayso.io.limits import MOST_MESSAGES
from sayso.io.logs.base import Call, LogPassage, Message, Part, Reasoning, ToolResult, first_of
from sayso.io.logs.messages import prompt_text, read_message, reply_text
from sayso.records import (
    ASSISTANT_ROLES,
    INSTRUCTION_ROLES,
    TOOL_ROLES,
    USER_ROLES,
    Record,
    ToolCall,
    Turn,
    speaker_of,
)

LAST_REPLY_ONLY: dict[str, Any] = dict.fromkeys(
    ("references", "expected_tools", "retrieved_ids", "relevant_ids"), ()
)
"""A row's columns for these fields are about its last question, so earlier replies lack them."""


@dataclass
class Conversation:
    keep_reasoning: bool = False
    replies: list[Record] = field(default_factory=list)
    """One record per assistant turn, with the turns and passages that came before it."""
    turns: list[Turn] = field(default_factory=list)
    passages: list[str] = field(default_factory=list)
    """Tool results and documents."""
    calls: list[ToolCall] = field(default_factory=list)
    """The calls since the user last spoke."""
    instructions: str = ""
    has_reasoning: bool = False
    """Whether reasoning was left out of a reply."""
    _waiting: dict[int, Call] = field(default_factory=dict)
    """The calls with no result yet, by their place in `calls`."""

    @property
    def ends_with_reply(self) -> bool:
        return bool(self.turns) and self.turns[-1].speaker in ASSISTANT_ROLES

    @property
    def ends_with_calls(self) -> bool:
        """Whether the reply to be scored has no text, and only asks for tools."""
        return bool(self._waiting) and not any(last.response for last in self.replies[-1:])

    @property
    def goes_on_after_last_reply(self) -> bool:
        return any(
            len(self.turns) > len(last.context) + bool(last.response) for last in self.replies[-1:]
        )

    def next_reply(self, response: str) -> Record:
        return Record(
            response,
            self.turns,
            tuple(self.passages),
            tool_calls=tuple(self.calls),
            instructions=self.instructions,
        )

    def add(self, message: Message) -> None:
        role, parts = message
        for part in parts:
            self._note(part)
        if role in INSTRUCTION_ROLES:
            self.instructions = f"{self.instructions}\n\n{prompt_text(parts)}".strip()
        elif role in ASSISTANT_ROLES:
            text, has_reasoning = reply_text(parts, keep_reasoning=self.keep_reasoning)
            self.has_reasoning |= has_reasoning
            if text or not any(isinstance(part, Call | ToolResult) for part in parts):
                self.replies.append(self.next_reply(text))
            if text:
                self.turns.append(Turn(text, role))
        elif role not in TOOL_ROLES and (text := prompt_text(parts)):
            self.turns.append(Turn(text, role))
            # A remark that comes with tool results asks nothing new.
            if not any(isinstance(part, ToolResult) for part in parts):
                self.calls, self._waiting = [], {}

    def _note(self, part: Part) -> None:
        if isinstance(part, LogPassage | ToolResult) and part.text:
            self.passages.append(part.text)
        if isinstance(part, Call) and part.name:
            self._add_call(part)
        elif isinstance(part, ToolResult) and (index := self._call_behind(part)) is not None:
            self.calls[index] = replace(self.calls[index], result=part.text)
            del self._waiting[index]

    def _add_call(self, call: Call) -> None:
        # LangChain lists a call both in the content and beside it.
        if not call.id or call[::2] not in (waiting[::2] for waiting in self._waiting.values()):
            self._waiting[len(self.calls)] = call
            self.calls.append(ToolCall(call.name, {} if call.arguments is None else call.arguments))

    def _call_behind(self, result: ToolResult) -> int | None:
        """Go by the id where both have one, else by the name, else by their order."""
        for index, call in self._waiting.items():
            if call.id == result.id if call.id and result.id else result.name in (None, call.name):
                return index
        return None


def without_replies(turns: Iterable[str]) -> tuple[str, ...]:
    """Leave out the assistant's own turns, which differ between systems given the same input."""
    return tuple(turn for turn in turns if (speaker_of(turn) or "").lower() not in ASSISTANT_ROLES)


def own_turns(context: Sequence[str]) -> list[int]:
    """Find the turns of the response's speaker: the assistant's, else whoever did not speak last.

    Where no speakers are named, two are taken to alternate.
    """
    speakers = [(speaker_of(turn) or "").lower() for turn in context]
    if not all(speakers):
        return list(range(len(context) % 2, len(context), 2))
    # Outside chat logs, "system" is the usual name for the bot.
    replies = [
        index for index, speaker in enumerate(speakers) if speaker in {*ASSISTANT_ROLES, "system"}
    ]
    return replies or [index for index, speaker in enumerate(speakers) if speaker != speakers[-1]]


def system_turns(record: Record) -> list[Record]:
    """Give each of the system's turns a record."""
    earlier = (
        replace(
            record,
            response=str(record.context[index]),
            context=record.context[:index],
            tool_calls=(),
            **LAST_REPLY_ONLY,
        )
        for index in own_turns(record.context)
    )
    return [*earlier, record]


def _with_system_as_bot(messages: list[Message], *, by_speaker: bool) -> list[Message]:
    """In dialogue corpora the bot is called "system". There, it answers the user."""
    roles = [message.role for message in messages]
    if not ASSISTANT_ROLES.isdisjoint(roles):
        return messages
    answers = sum(first in USER_ROLES and other == "system" for first, other in pairwise(roles))
    # A prompt, a question and one more system message may well be a request with a reminder.
    if answers < (2 if roles[:1] == ["system"] and not by_speaker else 1):
        return messages
    return [
        message._replace(role="assistant") if message.role == "system" else message
        for message in messages
    ]


def _messages(value: Any) -> list[Message]:
    given = [] if is_blank(value) else as_list(value)
    if given is None:
        raise ValueError(f"expected a list of messages, found {excerpt(value)}")
    if len(given) > MOST_MESSAGES:
        raise ValueError(f"the log is over the limit of {MOST_MESSAGES:,} messages. Split it")
    messages: list[Message] = []
    for number, message in enumerate(map(read_message, given), 1):
        if message is None:
            raise ValueError(f'message {number} has no role. Write {{"role": ..., "content": ...}}')
        if messages and message.role == messages[-1].role and _only_reasons(messages[-1]):
            message.parts[:0] = messages.pop().parts
        messages.append(message)
    return _with_system_as_bot(messages, by_speaker=bool(given and first_of(given[0], "speaker")))


def _only_reasons(message: Message) -> bool:
    return bool(message.parts) and all(isinstance(part, Reasoning) for part in message.parts)


def read_conversation(
    value: Any, answer: list[Any] | None = None, *, keep_reasoning: bool = False
) -> Conversation:
    """Read a log. `answer` has the messages that an API returned for it, if they are kept apart."""
    conversation = Conversation(keep_reasoning)
    for message in _messages(value):
        conversation.add(message)
    if answer is not None:
        earlier = len(conversation.replies)
        for message in _messages(answer):
            conversation.add(message)
        if len(conversation.replies) == earlier:
            # The row is about this call, even if it failed or only asked for a tool.
            conversation.replies.append(conversation.next_reply(""))
    return conversation


def read_replies(
    value: Any, answer: list[Any] | None = None, *, keep_reasoning: bool = False
) -> Conversation:
    """Read a log that should hold the responses. An unknown role must not pass for silence."""
    conversation = read_conversation(value, answer, keep_reasoning=keep_reasoning)
    unknown = sorted({str(turn.speaker) for turn in conversation.turns} - USER_ROLES)
    if unknown and not conversation.replies:
        raise ValueError(
            f"no message is the assistant's, but there are the roles {quoted(unknown)}. "
            "Give the replies the role 'assistant'"
        )
    return conversation


def is_conversation(value: Any) -> bool:
    """Whether a cell holds a list of messages, whatever its column is called."""
    try:
        return bool(read_conversation(value).turns)
    except ValueError:
        return False


def ends_with_reply(value: Any) -> bool:
    return is_conversation(value) and read_conversation(value).ends_with_reply
