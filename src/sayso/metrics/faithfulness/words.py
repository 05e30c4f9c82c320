"""What is known of each word of a sentence before it is compared with anything."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sayso.text.english import FUNCTION_WORDS
from sayso.text.porter import porter_stem
from sayso.text.quantities import Quantity, quantities_in
from sayso.text.sentences import Span
from sayso.text.tokens import word_spans

Flags = NDArray[np.bool_]

_NEGATION = re.compile(
    r"no|not|never|none|nor|neither|without|cannot|nothing|unable|unavailable|lack(?:s|ing|ed)?"
    r"|\w+n['’]t"
)
_SCOPE_ENDS = frozenset({"but", "however", "although", "though", "while", "whereas", ";", ":"})
_FIELD = re.compile(
    r"(?P<key>[^,:]{1,60}): (?P<value>(?:[^:]|:(?! )){1,120}?)(?=, [^,:]{1,60}: |$)"
)
_STATES = {"yes": 1, "true": 1, "✓": 1, "✅": 1, "no": 2, "false": 2, "none": 2, "✗": 2, "❌": 2}
_STATES |= {"unknown": 3, "null": 3, "n/a": 3}
_LONGEST_KEY_WORDS = 6
_PREFIX = 5
_stem = lru_cache(maxsize=50_000)(porter_stem)


@dataclass(frozen=True)
class Words:
    spans: list[tuple[int, int]]
    lower: list[str]
    stems: list[str]
    is_word: Flags
    is_content: Flags
    is_capital: Flags
    is_negation: Flags
    after_negation: Flags
    before_negation: Flags
    field_state: NDArray[np.int8]
    """In "key: value": 1 if the value is true, 2 if false, 3 if null, and otherwise 0."""
    fields: list[tuple[list[int], list[int]]]
    """The positions of each key's words and of its value's, where that is none of those."""
    quantities: tuple[Quantity, ...]

    def compounds(self) -> Iterator[tuple[str, int, int]]:
        """Neighbours written as one word, as "Wi-Fi" and "take out" can be, and their positions."""
        places = [position for position, word in enumerate(self.lower) if word != "-"]
        for first, second in pairwise(places):
            if (joined := self.lower[first] + self.lower[second]).isalpha() and self.is_content[
                first
            ]:
                yield joined, first, second

    def within(self, span: Span) -> list[int]:
        return [
            position
            for position, (start, end) in enumerate(self.spans)
            if start < span.end and end > span.start
        ]


def _negation_scopes(lower: list[str], is_negation: list[bool]) -> tuple[Flags, Flags]:
    after, before = np.zeros(len(lower), bool), np.zeros(len(lower), bool)
    is_open, clause = False, 0
    for position, word in enumerate(lower):
        if word in _SCOPE_ENDS:
            is_open, clause = False, position
        after[position] = is_open
        if is_negation[position]:
            is_open = True
            before[max(clause, position - 5) : position] = True
    return after, before


@lru_cache(maxsize=4096)
def words_of(text: str, english: bool) -> Words:
    """Without `english`, no word list is used, so that all languages look alike to the tagger."""
    spans = word_spans(text)
    lower = [text[start:end].lower() for start, end in spans]
    is_word = np.array([word[0].isalnum() for word in lower], bool)
    is_negation = [english and bool(_NEGATION.fullmatch(word)) for word in lower]
    if english:
        stems = list(map(_stem, lower))
        is_minor = [word in FUNCTION_WORDS or word[-2:] in ("'t", "’t") for word in lower]
    else:
        stems = [word[:_PREFIX] if word.isalpha() else word for word in lower]
        is_minor = [len(word) < 4 and word.isalpha() and word < "\u0530" for word in lower]
    words = Words(
        spans,
        lower,
        stems,
        is_word,
        is_word & ~np.array(is_minor, bool),
        np.array([text[start].isupper() for start, _ in spans], bool),
        np.array(is_negation, bool),
        *_negation_scopes(lower, is_negation),
        np.zeros(len(spans), np.int8),
        [],
        quantities_in(text),
    )
    for field in _FIELD.finditer(text) if ": " in text else ():
        key, value = (words.within(Span(*field.span(part))) for part in ("key", "value"))
        if state := _STATES.get(field["value"].lower()):
            words.field_state[key] = state
            words.after_negation[key] = words.before_negation[key] = state == 2
        elif key and value and len(key) <= _LONGEST_KEY_WORDS:
            words.fields.append((key, value))
        if state == 2:  # The "no" of one field does not reach the next.
            words.after_negation[value[-1] :] = False
    return words
