"""ROUGE-1, -2, -L and -Lsum: rouge-score's numbers on ASCII text, and words in any script."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, ClassVar, Literal

from sayso.metrics.base import Score
from sayso.metrics.reference import ReferenceMetric, f_score_of_counts
from sayso.text.matching import References, Sentences, flattened
from sayso.text.porter import porter_stem
from sayso.text.sentences import sentences, splitter_name
from sayso.text.tokens import words

Split = Annotated[
    Literal["auto", "newline", "sentence"],
    "Where sentences end. auto: at newlines if the text has any, else where they are found. "
    "newline is the rule of rouge-score and of Perl.",
]

_SHORTEST_STEMMED = 4
# Metrics take turns on a few thousand rows, and those that share references come together.
_REMEMBERED_TEXTS, _REMEMBERED_INDEXES = 4096, 256
_LONGEST_REMEMBERED = 4000


def needs_splitter(text: str, split: str | None) -> bool:
    return split == "sentence" or (split == "auto" and "\n" not in text)


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return porter_stem(word) if len(word) >= _SHORTEST_STEMMED and word.isascii() else word


def _tokenise(text: str, stem: bool) -> list[str]:
    return list(map(_stem, words(text))) if stem else words(text)


@lru_cache(maxsize=_REMEMBERED_TEXTS)
def _remembered_lines(text: str, stem: bool) -> Sentences:
    return [_tokenise(line, stem) for line in text.split("\n")]


def _tokens(text: str, stem: bool, split: str | None) -> Sentences:
    """Tokenise sentence by sentence. With no `split`, the text is one sentence."""
    if needs_splitter(text, split):
        return [_tokenise(sentence, stem) for sentence in sentences(text)]
    read = _remembered_lines if len(text) <= _LONGEST_REMEMBERED else _remembered_lines.__wrapped__
    lines = read(text, stem)
    return lines if split or len(lines) == 1 else [flattened(lines)]


@lru_cache(maxsize=_REMEMBERED_INDEXES)
def _index(references: tuple[str, ...], stem: bool, split: str | None) -> References:
    return References(_tokens(text, stem, split) for text in references)


class _Rouge(ReferenceMetric):
    parts = ("precision", "recall")
    citation = "Lin, Text Summarization Branches Out, 2004"
    fidelity = "exact"
    fidelity_note = (
        "Equals rouge-score on ASCII text, with the best of several references. Other letters, "
        "which rouge-score drops, are kept."
    )
    n: ClassVar[int] = 1

    stem: Annotated[bool, "Reduce English words to their Porter stems."] = False

    def _splitting(self) -> str | None:
        return None

    def _hits(self, index: References, response: Sentences) -> list[int]:
        return index.ngram_hits(response[0], self.n)

    def compare(self, response: str, references: Sequence[str]) -> Score:
        index = _index(tuple(references), self.stem, self._splitting())
        tokens = _tokens(response, self.stem, self._splitting())
        ours = sum(map(len, tokens)) - self.n + 1
        highest, counts = 0.0, (0, 0, 0)
        for hits, length in zip(self._hits(index, tokens), index.sizes, strict=True):
            if hits:
                # Rounding decides between equally good references, so this is rouge-score's sum.
                theirs = length - self.n + 1
                precision, recall = hits / ours, hits / theirs
                if (value := 2 * precision * recall / (precision + recall)) > highest:
                    highest, counts = value, (hits, ours, theirs)
        score = f_score_of_counts(*counts)
        if not any(index.sizes):
            return replace(
                score, warning="the reference has no letters or digits, so the score is 0"
            )
        return score


class Rouge1(_Rouge):
    name = "rouge1"
    description = "F-score of the words shared with the best reference."
    typical = "0.3 to 0.5 for news summaries; 0.1 to 0.3 for open chat."


class Rouge2(_Rouge):
    name = "rouge2"
    description = "F-score of the word pairs shared with the best reference."
    typical = "0.1 to 0.25 for news summaries; mostly 0 for open chat, and for any single word."
    n = 2


class RougeL(_Rouge):
    name = "rougeL"
    description = "F-score of the longest word sequence shared, in order, with the best reference."
    typical = "0.2 to 0.4 for news summaries; 0.1 to 0.2 for open chat."

    def _hits(self, index: References, response: Sentences) -> list[int]:
        return index.lcs_lengths(response[0])


class RougeLsum(_Rouge):
    name = "rougeLsum"
    description = "rougeL sentence by sentence, so that the order of sentences does not matter."
    typical = "0.3 to 0.45 for news summaries."

    split: Split = "auto"

    def signature_details(self) -> Mapping[str, object]:
        return {} if self.split == "newline" else {"splitter": splitter_name()}

    def _splitting(self) -> str | None:
        return self.split

    def _hits(self, index: References, response: Sentences) -> list[int]:
        return index.union_lcs_hits(response)
