"""Reading a response's Markdown: lists, tables, headings, citations and a letter's ending."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sayso.metrics.consistency.names import is_name, is_title
from sayso.text.english import detokenised
from sayso.text.sentences import Span, sentence_spans

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_LIST_ITEM = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s")
_TABLE_RULE = re.compile(r"[-:|][-:|\s]+")
_WORD = r"[^\s\d.!]{1,20}"
_HEADING = re.compile(rf"#{{1,6}} {_WORD}(?: {_WORD}){{0,2}}|\*\*{_WORD}(?: {_WORD})?\*\*")
_SOURCES = re.compile(r"[#*_ ]*(?:sources?|references?|citations?)[*_]*(?::|$)", re.IGNORECASE)
_LABEL = re.compile(rf"(?:{_SOURCES.pattern}|{_LIST_ITEM.pattern}|\[\d+\])?[*_\s]*", re.IGNORECASE)
_SIGN_OFF = re.compile(
    r"(?:(?:best|kind|warm) )?(?:regards|wishes),?|(?:sincerely|cheers|best|thanks|thank you),",
    re.IGNORECASE,
)
_LONGEST_SIGNATURE_WORDS = 4
_LINK = re.compile(r"\[([^\[\]\n]+)\]\((?:https?:|/|#)[^()\s]*\)")
_MARKUP = re.compile(
    r"\s?(?:\[(?:\^|doc ?|source ?)?\d{1,2}(?:, ?\d{1,2})*\]|【[^【】\n]*】"
    r"|[(\[]sources?:(?P<cited>[^()\[\]\n]*)[)\]])|\*\*|__",
    re.IGNORECASE,
)


class Line(NamedTuple):
    span: Span
    lead_in: str = ""
    """The line that introduces a list item, without which the item says nothing."""
    statement: str | None = None
    """A table's row, spelled out with its headers."""


def _unless_markup(match: re.Match[str]) -> str:
    cited = (match["cited"] or "").strip()
    return "" if is_title(cited) or is_name(cited) else f" ({cited})"


def plain_text(text: str) -> str:
    return detokenised(_MARKUP.sub(_unless_markup, _LINK.sub(r"\1", text)))


def _cells(line: str) -> list[str]:
    return [plain_text(cell) for cell in line.strip("|").split("|")]


def _is_citation(line: str) -> bool:
    return bool(_LIST_ITEM.match(line)) or line.startswith(("[", "http"))


def _beside_names(response: str, line: Span) -> Iterator[Line]:
    """Yield the sentences of a citation or a signature that do more than name something."""
    label = _LABEL.match(response, *line)
    start = label.end() if label else line.start
    text = response[start : line.end]
    if not is_title(text):
        for sentence in sentence_spans(text):
            if not is_name(plain_text(_LINK.sub("", sentence.of(text)))):
                yield Line(Span(start + sentence.start, start + sentence.end))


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
        if _SIGN_OFF.fullmatch(text) or _TABLE_RULE.fullmatch(text):
            continue
        if citing or signing:
            yield from _beside_names(response, span)
        elif "|" in text and _TABLE_RULE.fullmatch(following):
            headers = _cells(text)
        elif "|" in text and len(_cells(text)) == len(headers):
            named = (f"{name}: {cell}" for name, cell in zip(headers, _cells(text), strict=True))
            yield Line(span, statement=", ".join(named) + ".")
        elif not lead_in and text.rstrip("*_").endswith(":") and _LIST_ITEM.match(following):
            lead_in = plain_text(text).lstrip("# ")
        elif not (following and _HEADING.fullmatch(text)):
            yield Line(span, lead_in)
