"""Reading a message of any format into its role and its parts."""

from collections.abc import Iterable, Mapping
from typing import Any

from sayso.io.cells import as_text, content_of, is_blank, speaker_in, tidy
from sayso.io.logs.base import (
    Fields,
    Message,
    Part,
    Reasoning,
    TextBlock,
    ToolResult,
    call_in,
    first_of,
    key_of,
    objects_in,
    result_text,
    untrimmed,
)
from sayso.io.logs.catalogue import FORMATS
from sayso.io.logs.layout import decoded
from sayso.io.reasoning import without_reasoning
from sayso.records import TOOL_ROLES

_BREAK = TextBlock("\n")


def plain(value: Any) -> Any:
    """Turn an SDK's own object into the dict that it would be saved as."""
    return value.model_dump() if hasattr(value, "model_dump") else value


def _block_parts(block: Any) -> list[Part]:
    if isinstance(block, Part):
        return [block]
    if not isinstance(block := plain(block), Mapping):
        return [TextBlock(untrimmed(block))]
    if block.get("type") == "text":
        return [TextBlock(untrimmed(content_of(block)))]
    for log_format in FORMATS:
        if (parts := log_format.block(block)) is not None:
            return parts
    if block.get("type") in ("reasoning", "reasoning_text", "reasoning_content", "thought"):
        text = first_of(block, "text", "reasoning", "content", "summary")
        inner = [untrimmed(piece.get("text")) for piece in objects_in(text)]
        return [Reasoning("\n".join(inner) if inner else untrimmed(text))]
    if block.get("type") is None:
        return [TextBlock(untrimmed(content_of(block)) or as_text(block))]
    # Such as an image, which adds nothing to the text.
    return [] if block.get("text") is None else [TextBlock(untrimmed(block["text"]))]


def content_parts(content: Any) -> list[Part]:
    blocks = content if isinstance(content, list | tuple) else [content]
    return [part for block in blocks for part in _block_parts(block) or [_BREAK]]


def _has_content(message: Fields) -> bool:
    return not message.keys().isdisjoint(("text", "content", "parts", "value", "utterance"))


def _parts(role: str, message: Fields) -> list[Part]:
    content = content_of(message)
    if content is None and isinstance(message.get("parts"), list):
        content = content_parts(message["parts"])
        if role in TOOL_ROLES and all(isinstance(part, TextBlock) for part in content):
            content = prompt_text(content)
    if role in TOOL_ROLES and not (isinstance(content, list) and any(map(_is_part, content))):
        key, name = (key_of(message.get(key)) for key in ("tool_call_id", "name"))
        return [ToolResult(result_text(content), key, name)]
    parts = [] if content is None else content_parts(content)
    if thought := first_of(message, "reasoning_content", "reasoning", "thinking"):
        parts.insert(0, Reasoning(result_text(thought)))
    if message.get("refusal") and not any(
        isinstance(p, TextBlock) and p.text.strip() for p in parts
    ):
        parts.append(TextBlock(as_text(message["refusal"])))
    calls = objects_in(message.get("tool_calls") or message.get("function_call"))
    parts += map(call_in, calls)
    if not parts and not _has_content(message):
        as_text(message)  # Raises, naming the keys that it has.
    return parts


def _is_part(value: Any) -> bool:
    return isinstance(value, Part)


def read_message(given: Any) -> Message | None:
    """Return None for what has no role, and so is no message."""
    is_simple = type(given) is dict and len(given) == 2 and type(given.get("content")) is str
    if is_simple and given.get("role") in ("user", "assistant", "system"):
        return Message(given["role"], [TextBlock(given["content"])])
    if not isinstance(given := plain(given), Mapping):
        return None
    rewritten = (log_format.message(given) for log_format in FORMATS)
    given = next((message for message in rewritten if message is not None), given)
    role = speaker_in(given)
    return Message(role, _parts(role, given)) if role else None


def answer_messages(given: Any) -> list[Any]:
    """List the messages in what an API returned. A call that failed has none."""
    if is_blank(given := decoded(given)) or given == []:
        return []
    given = list(map(plain, given)) if isinstance(given, list) else given
    listed = (log_format.answer(given) for log_format in FORMATS)
    return next(
        (messages for messages in listed if messages is not None),
        [{"role": "assistant", "content": given}],
    )


def reply_text(parts: Iterable[Part], *, keep_reasoning: bool) -> tuple[str, bool]:
    """Join a reply's text, and say whether reasoning was left out of it.

    Adjacent blocks are joined as they are, since a citation can split a sentence or a word.
    """
    pieces, has_reasoning = [], False
    for part in parts:
        if isinstance(part, Reasoning):
            has_reasoning = True
            pieces.append(f"\n{part.text}\n" if keep_reasoning else "\n")
        else:
            pieces.append(part.text if isinstance(part, TextBlock) else "\n")
    text = tidy("".join(pieces))
    if keep_reasoning:
        return text, False
    answer = without_reasoning(text)
    return answer, has_reasoning or answer != text


def prompt_text(parts: Iterable[Part]) -> str:
    """Join what a user or a developer wrote, whose blocks are often separate texts."""
    text = ""
    for piece in (part.text for part in parts if isinstance(part, TextBlock) and part != _BREAK):
        is_joined = not text or text[-1].isspace() or piece[:1] in " \n.,;:!?"
        text += piece if is_joined else f"\n{piece}"
    return tidy(text)
