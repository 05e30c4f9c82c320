"""Reading a response's Markdown: lists, tables, headings, citations and a letter's ending."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sayso.text.english import detokenised
from sayso.text.sentences import Span

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_LIST_ITEM = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s")
_TABLE_RULE = re.compile(r"[-:|][-:|\s]+")
_WORD = r"[^\s\d.!]{1,20}"
_HEADING = re.compile(rf"#{{1,6}} {_WORD}(?: {_WORD}){{0,2}}|\*\*{_WORD}(?: {_WORD})?\*\*")
_SOURCES = re.compile(r"[#*_ ]*(?:sources?|references?|citations?)[*_]*(?::|$)", re.IGNORECASE)
_SIGN_OFF = re.compile(
    r"(?:(?:best|kind|warm) )?(?:regards|wishes),?|(?:sincerely|cheers|best|thanks|thank you),",
    re.IGNORECASE,
)
_LONGEST_SIGNATURE_WORDS = 4
_LINK = re.compile(r"\[([^\[\]\n]+)\]\((?:https?:|/|#)[^()\s]*\)")
_MARKUP = re.compile(
    r"\s?(?:\[(?:\^|doc ?|source ?)?\d{1,2}(?:, ?\d{1,2})*\]|【[^【】\n]*】"
    r"|[(\[]sources?:[^()\[\]\n]*[)\]])|\*\*|__",
    re.IGNORECASE,
)


class Line(NamedTuple):
    span: Span
    lead_in: str = ""
    """The line that introduces a list item, without which the item says nothing."""
    statement: str | None = None
    """A table's row, spelled out with its headers."""


def plain_text(text: str) -> str:
    return detokenised(_MARKUP.sub("", _LINK.sub(r"\1", text)))


def _cells(line: str) -> list[str]:
    return [plain_text(cell) for cell in line.strip("|").split("|")]


def _is_citation(line: str) -> bool:
    return bool(_LIST_ITEM.match(line)) or line.startswith(("[", "http"))


def lines_of(response: str) -> Iterator[Line]:
    """Yield the lines that may assert something."""
    spans = [Span(*match.span()) for match in _LINE.finditer(response)]
    texts = [span.of(response) for span in spans]
    lead_in, headers, citing, signing = "", [""], False, False
    for span, text, following in zip(spans, texts, [*texts[1:], ""], strict=False):
        is_short = len(text.split()) <= _LONGEST_SIGNATURE_WORDS
        citing = bool(_SOURCES.match(text)) or (citing and _is_citation(text))
        signing = bool(_SIGN_OFF.fullmatch(text)) or (signing and is_short)
        lead_in = lead_in if _LIST_ITEM.match(text) else ""
        if citing or signing or _TABLE_RULE.fullmatch(text):
            continue
        if "|" in text and _TABLE_RULE.fullmatch(following):
            headers = _cells(text)
        elif "|" in text and len(_cells(text)) == len(headers):
            named = (f"{name}: {cell}" for name, cell in zip(headers, _cells(text), strict=True))
            yield Line(span, statement=", ".join(named) + ".")
        elif not lead_in and text.rstrip("*_").endswith(":") and _LIST_ITEM.match(following):
            lead_in = plain_text(text).lstrip("# ")
        elif not (following and _HEADING.fullmatch(text)):
            yield Line(span, lead_in)
