"""The things that an English text mentions, and whether a question is about the speakers."""

import re
from functools import cache
from importlib.metadata import version
from typing import Any, Protocol

import regex

from sayso.errors import InputError, install_line, is_installed
from sayso.text.sentences import Span, sentence_spans

_SPACY_MODEL = "en_core_web_sm"
_LONGEST_PHRASE_WORDS = 12
_CLITIC = r"(?:s|t|m|d|ll|re|ve)\b"
_TOKEN = regex.compile(
    rf"\w+ ?n ?['’] ?t\b|(?<=\w ?)['’] ?{_CLITIC}|\d+(?: ?[.,] ?\d{{3}}\b| ?\. ?\d+|:\d\d)+"
    r"|(?:\p{L} ?\. ?)+\p{L}\b(?: ?\.)?|\w+(?:(?:-| - (?=\p{Ll}))\w+)*|\S",
    regex.IGNORECASE,
)
# One letter for each token, so that a phrase can be found by a regular expression.
_LETTERS = {"DT": "d", "PRP$": "d", "POS": "p", "CD": "c", "VBN": "v", "VBG": "g", "$": "$"}
_LETTERS |= {"NN": "n", "JJ": "j", "RB": "r", "FW": "n", "VB": "b", "MD": "b"}
_PHRASE = re.compile(
    r"(?:d[vg]?)?j*\$?(?:r?j[vg]?|[cn]|(?<=[cn])p)*[cn]"
    # An adjective with no noun: "the best", "is green".
    r"|dr?j+|(?:(?<=b)|(?<=br))j+"
)
_PRONOUNS = frozenset({"i", "we", "you", "he", "she", "it", "they"})
_DEMONSTRATIVES = frozenset({"this", "that", "these", "those"})
_AUXILIARIES = frozenset(
    "am are were do does did have had can could will would shall should may might must".split()  # noqa: SIM905
)


class Parser(Protocol):
    @property
    def name(self) -> str:
        """What a signature calls it."""

    def phrases(self, text: str) -> list[Span]:
        """Locate the names, numbers and noun phrases."""

    def is_personal(self, question: str) -> bool:
        """Whether the subject is "I" or "you", or something is "my" or "your"."""


def _tags(tokens: list[str]) -> list[str]:
    """Take each word's commonest tag, and repair the mistakes that would break up phrases."""
    from textblob.en import parser

    tags: list[str] = []
    for token, tag in parser.find_tags(tokens):
        word = token.lower()
        before, previous = (tags[-1], tokens[len(tags) - 1].lower()) if tags else ("", "")
        if token == "%":
            tag = "NN"
        elif word.isdecimal():  # The lexicon reads 2 and 4 as "to" and "for".
            tag = "CD"
        elif word == "'s":
            tag = "POS" if before.startswith(("NN", "CD")) else "VBZ"
        elif word in ("am", "'m"):  # "I am sure" mentions nothing.
            tag = "UH"
        elif word.startswith("'") or word.endswith("n't"):
            tag = "MD"
        elif not any(map(str.isalnum, token)):
            tag = "$" if token in "$£€¥" else "."
        elif word in _PRONOUNS or word in _DEMONSTRATIVES:
            tag = "PRP"
        elif word in ("yes", "yeah", "oh", "wow", "hi", "hello", "ok", "okay", "haha", "lol"):
            tag = "UH"
        elif tag.startswith("NN") and (before == "MD" or previous in _PRONOUNS):
            tag = "VB"
        elif tag in ("VB", "VBP", "VBZ") and before in ("DT", "PRP$", "JJ", "POS"):
            tag = tag if word in _AUXILIARIES | {"is", "has"} else "NN"
        tags.append(tag)
    return tags


def tagged_sentence(text: str, sentence: Span) -> tuple[list[Span], list[str], list[str]]:
    spans = [Span(*match.span()) for match in _TOKEN.finditer(text, *sentence)]
    tokens = [span.of(text).replace(" ", "").replace("’", "'") for span in spans]
    return spans, tokens, _tags(tokens)


def _pronoun_positions(tokens: list[str], tags: list[str], phrase_starts: set[int]) -> list[int]:
    """In "that book" and "that you left", "that" is no pronoun."""
    found = [index for index, tag in enumerate(tags) if tag in ("PRP", "WP")]
    starts = phrase_starts.union(found)
    return [
        index
        for index in found
        if tokens[index].lower() not in _DEMONSTRATIVES or index + 1 not in starts
    ]


class LexiconParser:
    """Patterns over the tags of Brill's lexicon, which TextBlob ships."""

    def __init__(self, *, pronouns: bool = False) -> None:
        self._pronouns = pronouns
        if not is_installed("textblob"):
            raise InputError(
                f"Finding noun phrases needs textblob. Install it with: {install_line('models')}"
            )
        self.name = f"textblob-{version('textblob')}"

    def phrases(self, text: str) -> list[Span]:
        found = []
        for sentence in sentence_spans(text):
            spans, tokens, tags = tagged_sentence(text, sentence)
            letters = "".join(_LETTERS.get(tag) or _LETTERS.get(tag[:2], " ") for tag in tags)
            starts = set()
            for match in _PHRASE.finditer(letters):
                starts.add(match.start())
                first = max(match.start(), match.end() - _LONGEST_PHRASE_WORDS)
                found.append(Span(spans[first].start, spans[match.end() - 1].end))
            if self._pronouns:
                found += [spans[index] for index in _pronoun_positions(tokens, tags, starts)]
        return sorted(found)

    def is_personal(self, question: str) -> bool:
        _, tokens, tags = tagged_sentence(question, Span(0, len(question)))
        for index, token in enumerate(tokens):
            word = token.lower()
            previous, before = (tokens[index - 1].lower(), tags[index - 1]) if index else ("", "")
            is_object = before.startswith(("VB", "IN", "TO")) and previous not in _AUXILIARIES
            is_numeral = before.startswith("NNP")  # World War I
            if word in ("my", "your") or (word == "i" and not is_numeral):
                return True
            if word == "you" and (not is_object or previous in ("if", "that", "because")):
                return True
        return False


@cache
def _spacy_pipeline() -> Any:
    import spacy

    return spacy.load(_SPACY_MODEL, disable=["lemmatizer"])


class SpacyParser:
    """Q²'s rules: named entities, then noun chunks, and a dependency parse of the question."""

    def __init__(self, *, first_person: bool = False) -> None:
        self._skipped = () if first_person else ("i",)
        if not (is_installed("spacy") and is_installed(_SPACY_MODEL)):
            raise InputError(
                f"candidates=spacy needs spaCy and {_SPACY_MODEL}. Install them with: "
                f"pip install spacy && python -m spacy download {_SPACY_MODEL}"
            )
        self.name = f"spacy-{version('spacy')}+{_SPACY_MODEL}-{version(_SPACY_MODEL)}"

    def phrases(self, text: str) -> list[Span]:
        parsed = _spacy_pipeline()(text)
        found = (*parsed.ents, *parsed.noun_chunks)
        kept = (noun_chunk for noun_chunk in found if noun_chunk.text.lower() not in self._skipped)
        return [Span(noun_chunk.start_char, noun_chunk.end_char) for noun_chunk in kept]

    def is_personal(self, question: str) -> bool:
        personal = {("nsubj", "i"), ("nsubj", "you"), ("poss", "my"), ("poss", "your")}
        return any((token.dep_, token.lower_) in personal for token in _spacy_pipeline()(question))
