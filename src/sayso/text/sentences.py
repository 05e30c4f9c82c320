"""Sentences."""

import re
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

# The splitter slows down on a long paragraph, so one is handed over in pieces of about this size.
_PIECE = re.compile(
    r"[^\n]{1,4000}?(?=\n|\Z)|[^\n]{2000,4000}[a-z]{4} ?[.!?](?= )|[^\n]{1,4000}\S*"
)
_LIST_MARK = re.compile(r"\s*(?:[-*•#>]+|\d{1,2}[.)])\s+")
# In tokenised text, "u . s ." and "3 . 5" look like the ends of sentences.
_FALSE_END = re.compile(r"(?<![\w'’])(?<!['’] )(?:[^\W\d]|mrs?|ms|dr|st|jr|vs) \.$|^\d+\.$")
_MISSED_END = re.compile(r"(?<=\w[!?]| [!?.]) +(?=[^\W\d]+[ '’])")
_SPACED_POINT = re.compile(r"\d ?\.$")


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


def sentences(text: str) -> list[str]:
    """Split by English rules, which also know the full stops of other scripts."""
    import sentencex

    return [stripped for piece in sentencex.segment("en", text) if (stripped := piece.strip())]


def sentence_spans(text: str) -> list[Span]:
    """Locate the sentences of prose, lists or tokenised text. A line break always ends one."""
    spans: list[Span] = []
    for piece in _PIECE.finditer(text):
        mark = _LIST_MARK.match(piece[0])
        offset, first = piece.start() + (mark.end() if mark else 0), len(spans)
        found = sentences(text[offset : piece.end()])
        for sentence in (part for whole in found for part in _MISSED_END.split(whole)):
            start = max(text.find(sentence, offset), offset)
            offset = start + len(sentence)
            before = spans[-1].of(text)[-12:] if len(spans) > first else ""
            in_number = (
                sentence[0].isdigit() and before.endswith(" .") and _SPACED_POINT.search(before)
            )
            if in_number or _FALSE_END.search(before):
                start = spans.pop().start
            spans.append(Span(start, offset))
    return spans


@cache
def splitter_name() -> str:
    return f"sentencex-{version('sentencex')}"
