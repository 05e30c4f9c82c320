"""Text that was cleaned or put together, and remembers where each character came from."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from sayso.text.english import detokenised
from sayso.text.sentences import Span, sentence_spans
from sayso.text.tokens import word_runs

NOWHERE = -1
_LONGEST_DELETION = 8


@dataclass(frozen=True)
class MappedText:
    text: str = ""
    origins: tuple[int, ...] = ()
    """For each character, its position in the original, or NOWHERE if it was added."""

    @classmethod
    def starting_at(cls, text: str, start: int = 0) -> Self:
        return cls(text, tuple(range(start, start + len(text))))

    @classmethod
    def added(cls, text: str) -> Self:
        return cls(text, (NOWHERE,) * len(text))

    @classmethod
    def joined(cls, parts: Iterable["MappedText | str"], separator: str = "") -> Self:
        texts: list[str] = []
        origins: list[int] = []
        for part in parts:
            mapped = cls.added(part) if isinstance(part, str) else part
            if mapped.text:
                origins += [NOWHERE] * len(separator) * bool(texts)
                origins += mapped.origins
                texts.append(mapped.text)
        return cls(separator.join(texts), tuple(origins))

    def part(self, start: int, end: int | None = None) -> "MappedText":
        return MappedText(self.text[start:end], self.origins[start:end])

    def stripped(self) -> "MappedText":
        return self.part(len(self.text) - len(self.text.lstrip()), len(self.text.rstrip()))

    def replaced(self, pattern: re.Pattern[str], replacement: str = "") -> "MappedText":
        parts: list[MappedText | str] = []
        offset = 0
        for match in pattern.finditer(self.text):
            parts += [self.part(offset, match.start()), replacement]
            offset = match.end()
        return MappedText.joined([*parts, self.part(offset)]) if parts else self

    def detokenised(self) -> "MappedText":
        """Undo a tokenizer's spacing. That mostly deletes, so characters are matched in order."""
        text, origins, offset = detokenised(self.text), [], 0
        if text == self.text:
            return self
        for character in text:
            found = self.text.find(character, offset, offset + _LONGEST_DELETION)
            origins.append(self.origins[found] if found >= 0 else NOWHERE)
            offset = max(offset, found + 1)
        return MappedText(text, tuple(origins))

    def sentences(self, *, most_words: int) -> Iterator["MappedText"]:
        for sentence in sentence_spans(self.text):
            for start, end in word_runs(self.text, *sentence, most=most_words):
                yield self.part(start, end).detokenised()

    def origin(self, start: int = 0, end: int | None = None) -> Span | None:
        """Return the stretch of the original that a part of the text was read from."""
        known = [origin for origin in self.origins[start:end] if origin != NOWHERE]
        return Span(min(known), max(known) + 1) if known else None
