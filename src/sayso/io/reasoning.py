"""The reasoning that a model writes before its answer, marked by tags in the text."""

import re
from bisect import bisect_right
from collections.abc import Iterator

_NAMES = r"(?:\w+:)?(?:think|thinking|thought|thoughts|reasoning|scratchpad)"
_OPENING = (
    rf"<{_NAMES}(?: [^<>\n]{{0,200}})?>|\[THINK\]|◁think▷|<\|begin_of_thought\|>"
    r"|<\|START_THINKING\|>|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>"
)
_CLOSING = (
    rf"</{_NAMES}\s*>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|END_THINKING\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>"
)
_TAG = re.compile(f"(?P<opening>{_OPENING})|{_CLOSING}", re.IGNORECASE)
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_BEFORE_MENTION = re.compile(r"\b(?:the|an?|and|or|with|in|inside|of|uses?|between|by|like) $")
_AFTER_MENTION = re.compile(r" (?:tag|token|block|marker|element)s?\b")
_WRAPPED_ANSWER = re.compile(
    r"<answer>(.*)</answer>|<\|begin_of_solution\|>(.*)<\|end_of_solution\|>"
    r"|<\|START_RESPONSE\|>(.*)<\|END_RESPONSE\|>|(.*)<\|return\|>",
    re.DOTALL,
)


def _is_mention(text: str, tag: re.Match[str]) -> bool:
    """Whether the text speaks of the tag, as in "Remove the <think> tag"."""
    before, after = text[max(0, tag.start() - 12) : tag.start()], text[tag.end() : tag.end() + 1]
    if before.endswith(("'", '"')) and after == before[-1]:
        return True
    return bool(_BEFORE_MENTION.search(before) or _AFTER_MENTION.match(text, tag.end()))


def _name(tag: re.Match[str]) -> str:
    """Give what a block's two tags share. Special tokens are never nested, and need no name."""
    name = re.match(r"</?([\w:]+)", tag[0])
    return name[1].lower().removesuffix("ing") if name else ""


def _answer_pieces(text: str) -> Iterator[str | None]:
    """Yield the text outside the blocks. None says that all before it was reasoning too."""
    edges = [edge for code in _CODE.finditer(text) for edge in code.span()]
    start, opened = 0, None
    for tag in _TAG.finditer(text):
        if opened is not None:
            if not tag["opening"] and _name(tag) == opened:
                start, opened = tag.end(), None
        elif bisect_right(edges, tag.start()) % 2 or _is_mention(text, tag):
            continue
        elif tag["opening"]:
            yield text[start : tag.start()]
            opened = _name(tag)
        else:
            # A chat template puts the opening tag in the prompt, so the reply has only this one.
            yield text[start : tag.start()] if start else None
            start = tag.end()
    if opened is None:
        yield text[start:]


def without_reasoning(text: str) -> str:
    """Return the answer alone. A block that is never closed runs to the end."""
    if ("<" not in text and "THINK]" not in text and "◁" not in text) or not _TAG.search(text):
        return text
    pieces = list(_answer_pieces(text))
    if pieces == [text]:
        return text
    answer = "\n".join(piece.strip() for piece in pieces if piece and piece.strip())
    wrapped = _WRAPPED_ANSWER.fullmatch(answer)
    return wrapped[wrapped.lastindex or 0].strip() if wrapped else answer
