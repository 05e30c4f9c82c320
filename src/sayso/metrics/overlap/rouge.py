"""ROUGE-1, -2, -L and -Lsum: rouge-score's numbers on ASCII text, and words in any script."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, ClassVar, Literal

from sayso.metrics.base import Score
from sayso.metrics.reference import ReferenceMetric, f_score_of_counts
from sayso.text.matching import References, flattened
from sayso.text.perl_tokens import Text, ascii_words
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
_REMEMBERED_TEXTS, REMEMBERED_INDEXES = 4096, 256
_LONGEST_REMEMBERED = 4000


def remembering_short_texts(read: Callable[..., Text]) -> Callable[..., Text]:
    remembered = lru_cache(maxsize=_REMEMBERED_TEXTS)(read)
    return lambda text, *how: (remembered if len(text) <= _LONGEST_REMEMBERED else read)(text, *how)


def needs_splitter(text: str, split: str | None) -> bool:
    return split == "sentence" or (split == "auto" and "\n" not in text)


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return porter_stem(word) if len(word) >= _SHORTEST_STEMMED and word.isascii() else word


def _tokenise(text: str, stem: bool) -> list[str]:
    found = ascii_words(text.encode()) if text.isascii() else words(text)
    return list(map(_stem, found)) if stem else found


@remembering_short_texts
def _read(text: str, stem: bool, by_splitter: bool) -> Text:
    pieces = sentences(text) if by_splitter else text.split("\n")
    tokens = [_tokenise(piece, stem) for piece in pieces]
    return Text(flattened(tokens), tokens, cut=False)


@lru_cache(maxsize=REMEMBERED_INDEXES)
def _index(references: tuple[str, ...], stem: bool, split: str | None) -> References:
    """With no `split`, each reference is one sentence."""
    texts = (_read(text, stem, needs_splitter(text, split)) for text in references)
    return References(text.sentences if split else [text.tokens] for text in texts)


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
        return "newline"

    def _hits(self, index: References, response: Text) -> list[int]:
        return index.ngram_hits(response.tokens, self.n)

    def compare(self, response: str, references: Sequence[str]) -> Score:
        split, shortfall = self._splitting(), self.n - 1
        index = _index(tuple(references), self.stem, split)
        text = _read(response, self.stem, needs_splitter(response, split))
        ours = len(text.tokens) - shortfall
        highest, counts = 0.0, (0, 0, 0)
        for hits, length in zip(self._hits(index, text), index.sizes, strict=True):
            if hits:
                # Rounding decides between equally good references, so this is rouge-score's sum.
                theirs = length - shortfall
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

    def _splitting(self) -> str | None:
        return None

    def _hits(self, index: References, response: Text) -> list[int]:
        return index.lcs_lengths(response.tokens)


class RougeLsum(_Rouge):
    name = "rougeLsum"
    description = "rougeL sentence by sentence, so that the order of sentences does not matter."
    typical = "0.3 to 0.45 for news summaries."

    split: Split = "auto"

    def signature_details(self) -> Mapping[str, object]:
        return {} if self.split == "newline" else {"splitter": splitter_name()}

    def _splitting(self) -> str | None:
        return self.split

    def _hits(self, index: References, response: Text) -> list[int]:
        return index.union_lcs_hits(response.sentences, response.tokens)
