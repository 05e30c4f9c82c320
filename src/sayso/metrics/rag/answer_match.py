"""How much of a reference answer a text states, by its words and values, without a model."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from sayso.metrics.faithfulness.sentences import sentences_of
from sayso.metrics.rag.stated_values import competes, gives, is_part_of, spellings, values_in
from sayso.text.english import FUNCTION_WORDS
from sayso.text.porter import porter_stem
from sayso.text.quantities import Quantity
from sayso.text.tokens import count_words, word_spans
from sayso.text.wordnet import synsets

LONGEST_SHORT_ANSWER_WORDS = 7
_MISSPELLED = 0.82
"""The share of letters in common from which two long words count as one."""
_DOTTED = re.compile(r"\b(?:[A-Z]\. ?){2,}")
_LANGUAGE_SUFFIX = re.compile(r"(?<=\b[A-Za-z])(\+\+|#)")
_NEGATION = re.compile(
    r"\b(?:no|not|never|neither|nor|none|cannot|without|non)\b(?! only| until| just|\. ?\d)"
    r"|n['’]t\b(?! only| until| just)",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"(?:\b(?:not|never|neither|nor|cannot|no longer|rather than|instead of|unlike|except)|n['’]t)"
    r"(?! only| until| just) (?:(?!but |and |because )[\w'’]+ ){0,2}"
    r"(?:(?:the|an?|by|in|on|at) )?[\"“]?$|\bnon-$",
    re.IGNORECASE,
)
_RESERVATION = re.compile(
    r"\b(?:but|however|although|though|whereas|while|except|now|either|rather|instead|actually|mistaken\w*"
    r"|incorrect\w*|wrong\w*|false|myth|misconception|formerly|previously|used to|unlike)\b",
    re.IGNORECASE,
)
_CORRECTION = re.compile(
    r"\b(?:actually|in fact|in reality|mistaken|incorrect|wrong|myth|misconception|not true)\b",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(r"\bor\b")
_PRONOUN_NUMBERS = frozenset({"one", "first", "second"})
_stem = lru_cache(maxsize=50_000)(porter_stem)


def _folded(text: str) -> str:
    text = _DOTTED.sub(lambda found: re.sub(r"[. ]", "", found[0]) + " ", text)
    text = _LANGUAGE_SUFFIX.sub(lambda found: "sharp" if found[0] == "#" else "plusplus", text)
    decomposed = unicodedata.normalize("NFD", text)
    return "".join(character for character in decomposed if not "\u0300" <= character <= "\u036f")


@dataclass(frozen=True)
class Terms:
    """A text's content words and its values."""

    text: str

    @cached_property
    def values(self) -> tuple[Quantity, ...]:
        return values_in(self.text)

    @cached_property
    def _tokens(self) -> list[tuple[int, str]]:
        spans = (span for span in word_spans(self.text) if self.text[span[0]].isalnum())
        return [(start, self.text[start:end]) for start, end in spans]

    @cached_property
    def placed_words(self) -> list[tuple[int, str]]:
        """In lower case. A text of function words alone, such as "The Who", keeps them."""
        inside = {offset for value in self.values for offset in range(*value.span)}
        free = [(offset, word) for offset, word in self._tokens if offset not in inside]
        content = [
            (offset, word)
            for offset, word in free
            if not (word.lower() in FUNCTION_WORDS or word[-2:] in ("'t", "’t"))
            or (word.isupper() and (len(word) > 1 or (word != "I" and offset > 0)))
        ]
        return [
            (offset, word.lower()) for offset, word in (content if content or self.values else free)
        ]

    @cached_property
    def words(self) -> list[str]:
        return list(dict.fromkeys(word for _, word in self.placed_words))

    @cached_property
    def names(self) -> set[str]:
        return {word.lower() for _, word in self._tokens if word[0].isupper()} & set(self.words)

    @cached_property
    def stems(self) -> set[str]:
        """With those of neighbours written as one word, so that "Wi-Fi" has "wifi"."""
        said = [word.lower() for _, word in self._tokens]
        kept = (word for word in said if len(word) > 1 or word in self.words or len(said) == 1)
        return {*map(_stem, kept), *map(str.__add__, said, said[1:])}

    @cached_property
    def abbreviations(self) -> dict[str, list[str]]:
        """The words behind each run of initials, with and without those of "of" and the like."""
        found = {}
        for run in ([word.lower() for _, word in self._tokens], [w for _, w in self.placed_words]):
            for size in range(2, 6):
                for start in range(len(run) - size + 1):
                    spelled = run[start : start + size]
                    if FUNCTION_WORDS.isdisjoint((spelled[0], spelled[-1])):
                        found["".join(word[0] for word in spelled)] = spelled
        return found

    @cached_property
    def acronyms(self) -> set[str]:
        is_alone = len(self._tokens) == 1
        written = (word for _, word in self._tokens if word.isupper() or is_alone)
        return {word.lower() for word in written if 1 < len(word) < 6}

    @cached_property
    def is_negated(self) -> bool:
        return bool(_NEGATION.search(self.text))

    @property
    def is_short(self) -> bool:
        return count_words(self.text) <= LONGEST_SHORT_ANSWER_WORDS

    def has(self, word: str) -> bool:
        return _stem(word) in self.stems or word in self.stems

    def has_value(self, wanted: Quantity) -> bool:
        return any(gives(said, wanted) for said in self.values)


@lru_cache(maxsize=4096)
def terms_of(text: str) -> Terms:
    return Terms(" | ".join(spellings(_folded(text))))


def readings_of(reference: str) -> list[Terms]:
    return [Terms(text) for text in spellings(_folded(reference))]


def plain_sentences(text: str) -> list[str]:
    """Without markup and citation marks."""
    return [sentence.text.text for sentence in sentences_of(text)] or [text]


def _is_misspelled(word: str, other: str) -> bool:
    if min(len(word), len(other)) < 5 or word[0] != other[0] or abs(len(word) - len(other)) > 2:
        return False
    return SequenceMatcher(None, word, other).ratio() >= _MISSPELLED


@dataclass(frozen=True)
class Match:
    """What `said` has of `wanted`. Words and values that the question gives are no answer."""

    wanted: Terms
    said: Terms
    question: Terms

    @cached_property
    def is_in_question(self) -> bool:
        """As when the question offers a choice."""
        return all(map(self.question.has, self.wanted.words)) and all(
            map(self.question.has_value, self.wanted.values)
        )

    @cached_property
    def words(self) -> list[str]:
        return [
            word for word in self.wanted.words if self.is_in_question or not self.question.has(word)
        ]

    @cached_property
    def values(self) -> list[Quantity]:
        own = self.wanted.values
        if not self.wanted.is_short:
            own = _without_pronouns(self.wanted)
        return [value for value in own if self.is_in_question or not self.question.has_value(value)]

    @cached_property
    def abbreviated(self) -> set[str]:
        """The wanted words that `said` abbreviates, or spells out."""
        long = (self.wanted.abbreviations.get(acronym, ()) for acronym in self.said.acronyms)
        short = self.wanted.acronyms & self.said.abbreviations.keys()
        return short.union(*long)

    @cached_property
    def found(self) -> list[bool]:
        words = [self.said.has(word) for word in self.words]
        return words + [self.said.has_value(value) for value in self.values]

    @cached_property
    def found_loosely(self) -> list[bool]:
        """Also as a synonym, an abbreviation, another spelling, or a part of the date."""
        others = [word for word in self.said.words if not self.wanted.has(word)]
        senses = frozenset().union(
            *(synsets(other) for other in others if not self.question.has(other))
        )
        words = [
            self.said.has(word)
            or word in self.abbreviated
            or not senses.isdisjoint(synsets(word))
            or any(_is_misspelled(word, other) for other in others)
            for word in self.words
        ]
        return words + [
            any(gives(said, value) or is_part_of(said, value) for said in self.said.values)
            for value in self.values
        ]

    @property
    def share(self) -> float:
        return sum(self.found) / max(len(self.found), 1)

    @property
    def loose_share(self) -> float:
        return sum(self.found_loosely) / max(len(self.found), 1)

    @cached_property
    def has_other_value(self) -> bool:
        """Whether a wanted value is missing, and another stands in its place."""
        given = (*self.wanted.values, *self.question.values)
        own = self.said.values if self.said.is_short else _without_pronouns(self.said)
        rivals = [
            said for said in own if not any(gives(said, x) or is_part_of(said, x) for x in given)
        ]
        return any(
            competes(said, wanted)
            for wanted in self.values
            if not any(gives(said, wanted) or is_part_of(said, wanted) for said in self.said.values)
            for said in rivals
        )

    @cached_property
    def _mentions(self) -> list[int]:
        """Where the answer's first word or value stands."""
        if self.values:
            return [value.span.start for value in self.said.values if gives(value, self.values[0])]
        stems = set(map(_stem, self.words[:1]))
        return [offset for offset, word in self.said.placed_words if _stem(word) in stems]

    @property
    def is_denied(self) -> bool:
        """As in "It is Lyon, not Paris"."""
        before = (self.said.text[max(0, offset - 60) : offset] for offset in self._mentions)
        is_plain = bool(self._mentions) and not self.wanted.is_negated
        return is_plain and all(map(_DENIAL.search, before))

    @property
    def has_reservation(self) -> bool:
        is_guess = len(_ALTERNATIVE.findall(self.said.text)) > len(
            _ALTERNATIVE.findall(self.wanted.text)
        )
        return is_guess or bool(_RESERVATION.search(self.said.text))

    @property
    def is_in_doubt(self) -> bool:
        return bool(_CORRECTION.search(self.said.text))

    @property
    def is_whole(self) -> bool:
        return bool(self.found) and all(self.found)

    @property
    def is_plainly_stated(self) -> bool:
        """Whether a short answer is there whole, with nothing that could turn its sense."""
        is_doubtful = self.is_in_question or self.has_reservation
        is_doubtful = is_doubtful or self.wanted.is_negated or self.said.is_negated
        return self.wanted.is_short and self.is_whole and self._is_together and not is_doubtful

    @property
    def is_mentioned(self) -> bool:
        """Whether the answer is there whole, and neither side denies it."""
        is_doubtful = self.is_in_question or self.wanted.is_negated
        return self.is_whole and self._is_together and not is_doubtful and not self.is_denied

    @property
    def _is_together(self) -> bool:
        """ "John Smith" is not in "John Brown and Ann Smith"."""
        wanted = [_stem(word) for _, word in self.wanted.placed_words if word in self.words]
        said = [_stem(w) for _, w in self.said.placed_words if not self.question.has(w)]
        return "".join(wanted) in "".join(said)


def _without_pronouns(terms: Terms) -> tuple[Quantity, ...]:
    return tuple(
        value for value in terms.values if value.span.of(terms.text).lower() not in _PRONOUN_NUMBERS
    )


def is_stated_in(sentences: Sequence[str], reference: Terms, question: Terms) -> bool:
    return any(
        Match(reference, terms_of(sentence), question).is_plainly_stated for sentence in sentences
    )
