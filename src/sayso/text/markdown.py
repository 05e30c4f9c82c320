"""The plain text of Markdown, block by block. Prose passes through, with its lines rejoined."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from sayso.text.english import FUNCTION_WORDS
from sayso.text.mapped import MappedText

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Kind = Literal["paragraph", "heading", "item", "row", "code"]

_LINE = re.compile(r"[^\n]+")
_LINE_END = re.compile(r"\r\n?|\n")
_BULLET = re.compile(r"\s*(?:[•●▪◦‣–]\s*|\[[ xX]\] |[-*] |\d{1,2}[.)] )")
_HYPHENATED = re.compile(r"(?<=[^\W\d]) ?[-\u00ad‐]$")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]*$")
_HTML_TAG = re.compile(r"</?(\w+)")
_BREAKING_TAGS = frozenset({"br", "p", "div", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6"})
_SPACES = re.compile(r"\s{2,}|[^\S ]")
_SHORTEST_WRAPPED_LINE = 40


class Block(NamedTuple):
    kind: Kind
    text: MappedText


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Indented text is rarely code in an answer or a PDF, and the text inside HTML is to be read.
    off = ["code", "html_block", "reference", "text_join"]
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable(off)


class _Locator:
    """The parser gives a block's lines but no columns, so each piece is searched for in turn."""

    def __init__(self, text: str) -> None:
        self._text, self._offset, self._end = text, 0, len(text)
        self._lines = [0, *(match.end() for match in _LINE_END.finditer(text)), len(text)]

    def enter(self, lines: Sequence[int]) -> None:
        start, self._end = (self._lines[min(line, len(self._lines) - 1)] for line in lines)
        self._offset = max(self._offset, start)

    def find(self, piece: str, written: str = "") -> MappedText:
        start = self._text.find(written or piece, self._offset, self._end)
        if start < 0:
            return MappedText.added(piece)
        self._offset = start + len(written or piece)
        return MappedText.starting_at(piece, self._offset - len(piece))


def _inline(token: "Token", locator: _Locator) -> MappedText:
    parts: list[MappedText | str] = []
    for child in token.children or ():
        if child.type in ("text", "code_inline", "image"):
            parts.append(locator.find(child.content))
        elif child.type == "text_special":
            parts.append(locator.find(child.content, child.markup))
        elif child.type in ("softbreak", "hardbreak"):
            parts.append("\n")
        elif child.type == "link_close" and child.markup != "autolink":
            locator.find("](")
            locator.find(")")
        elif child.type == "html_inline":
            locator.find(child.content)
            name = tag[1].lower() if (tag := _HTML_TAG.match(child.content)) else ""
            parts.append("\n" if name in _BREAKING_TAGS else " | " * (name in ("td", "th")))
    return MappedText.joined(parts)


def _continues(line: str, following: str, width: int) -> bool:
    if _BULLET.match(following):
        return False
    if _SENTENCE_END.search(line):
        return False
    is_open = line.endswith(",") or line.rpartition(" ")[2] in FUNCTION_WORDS
    if re.match(r"[\w -]{1,25}: ", following) and not is_open:
        return False
    # A wrapped line ends because the next word would not have fitted.
    is_full = len(line) >= max(_SHORTEST_WRAPPED_LINE, 0.8 * width) and width <= 130
    return following[0].islower() or is_open or is_full


def _unwrapped(text: MappedText) -> Iterator[MappedText]:
    lines = [text.part(*match.span()).stripped() for match in _LINE.finditer(text.text)]
    lines = [line for line in lines if line.text]
    width = max((len(line.text) for line in lines), default=0)
    parts: list[MappedText | str] = []
    for line, following in pairwise([*lines, MappedText()]):
        if following.text[:1].islower() and _HYPHENATED.search(line.text):
            parts.append(line.replaced(_HYPHENATED))
        elif following.text and _continues(line.text, following.text, width):
            parts += [line, " "]
        else:
            yield MappedText.joined([*parts, line])
            parts = []


def _lines(kind: Kind, text: MappedText) -> Iterator[Block]:
    for line in _unwrapped(text):
        bullet = _BULLET.match(line.text)
        plain = line.part(bullet.end() if bullet else 0).replaced(_SPACES, " ")
        yield Block("item" if bullet else kind, plain)


def _row(headers: Sequence[str], cells: Sequence[MappedText]) -> Block:
    named = (
        MappedText.joined([header, cell], ": ")
        for header, cell in zip(headers, cells, strict=False)
        if cell.text
    )
    return Block("row", MappedText.joined(named, ", ").replaced(_SPACES, " "))


def blocks_of(text: str) -> Iterator[Block]:
    """Yield each line of thought. A table's row is spelled out with its headers."""
    locator, tokens = _Locator(text), _parser().parse(text)
    depths = accumulate((token.tag == "li") * token.nesting for token in tokens)
    headers: list[str] = []
    cells: list[MappedText] = []
    number = MappedText()
    for index, (token, depth) in enumerate(zip(tokens, depths, strict=True)):
        if token.map:
            locator.enter(token.map)
        if token.type == "list_item_open" and token.info:
            # "1998." and a lone "42." are text that only looks like a list.
            is_empty = tokens[index + 1].type == "list_item_close"
            number = locator.find(token.info + token.markup)
            if is_empty or len(token.info) > 2:
                yield Block("paragraph", number)
        elif token.type == "fence":
            locator.find(token.markup + token.info)
            for line in filter(str.strip, token.content.splitlines()):
                yield Block("code", locator.find(line.strip()))
        elif token.type == "thead_close":
            headers, cells = [cell.text for cell in cells], []
        elif token.type == "tr_close" and tokens[index + 1].type != "thead_close":
            yield _row(headers, cells)
            cells = []
        elif token.type == "inline":
            plain, parent = _inline(token, locator), tokens[index - 1]
            if parent.tag in ("th", "td"):
                cells.append(plain)
            else:
                is_heading = parent.type == "heading_open" and parent.markup.startswith("#")
                yield from _lines(
                    "heading" if is_heading else "item" if depth else "paragraph", plain
                )
