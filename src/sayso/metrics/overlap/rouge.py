"""ROUGE-1, -2, -L and -Lsum: rouge-score's numbers on ASCII text, and words in any script."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, ClassVar, Literal

from sayso.metrics.base import Score
from sayso.metrics.reference import ReferenceMetric, best, f_score_of_counts
from sayso.text.lcs import lcs_length, lcs_positions
from sayso.text.porter import porter_stem
from sayso.text.sentences import sentences, splitter_name
from sayso.text.tokens import ngrams, words

_SHORTEST_STEMMED = 4
# Rows that share references are scored together, so a small memory is enough.
_REMEMBERED_TEXTS = 1024


@lru_cache(maxsize=_REMEMBERED_TEXTS)
def _tokens(text: str, stem: bool) -> list[str]:
    found = words(text)
    if not stem:
        return found
    return [
        porter_stem(word) if len(word) >= _SHORTEST_STEMMED and word.isascii() else word
        for word in found
    ]


@lru_cache(maxsize=_REMEMBERED_TEXTS)
def _ngram_counts(text: str, stem: bool, n: int) -> Counter[tuple[str, ...]]:
    return Counter(ngrams(_tokens(text, stem), n))


@lru_cache(maxsize=_REMEMBERED_TEXTS)
def _sentence_tokens(text: str, stem: bool, split: str) -> list[list[str]]:
    by_line = split == "newline" or (split == "auto" and "\n" in text)
    return [_tokens(piece, stem) for piece in (text.split("\n") if by_line else sentences(text))]


class _Rouge(ReferenceMetric):
    parts = ("precision", "recall")
    citation = "Lin, Text Summarization Branches Out, 2004"
    fidelity = "exact"
    fidelity_note = (
        "Equals rouge-score on ASCII text, with the best of several references. Other letters, "
        "which rouge-score drops, are kept."
    )

    stem: Annotated[bool, "Reduce English words to their Porter stems."] = False

    def _against_one(self, response: str, reference: str) -> Score:
        raise NotImplementedError

    def compare(self, response: str, references: Sequence[str]) -> Score:
        score = best([self._against_one(response, reference) for reference in references])
        if not score.value and not any(_tokens(text, self.stem) for text in references):
            return replace(
                score, warning="the reference has no letters or digits, so the score is 0"
            )
        return score


class _RougeN(_Rouge):
    n: ClassVar[int]

    def _against_one(self, response: str, reference: str) -> Score:
        ours = _ngram_counts(response, self.stem, self.n)
        theirs = _ngram_counts(reference, self.stem, self.n)
        hits = sum(min(ours[gram], theirs[gram]) for gram in ours.keys() & theirs.keys())
        return f_score_of_counts(hits, ours.total(), theirs.total())


class Rouge1(_RougeN):
    name = "rouge1"
    description = "F-score of the words shared with the best reference."
    typical = "0.3 to 0.5 for news summaries; 0.1 to 0.3 for open chat."
    n = 1


class Rouge2(_RougeN):
    name = "rouge2"
    description = "F-score of the word pairs shared with the best reference."
    typical = "0.1 to 0.25 for news summaries; mostly 0 for open chat, and for any single word."
    n = 2


class RougeL(_Rouge):
    name = "rougeL"
    description = "F-score of the longest word sequence shared, in order, with the best reference."
    typical = "0.2 to 0.4 for news summaries; 0.1 to 0.2 for open chat."

    def _against_one(self, response: str, reference: str) -> Score:
        ours, theirs = _tokens(response, self.stem), _tokens(reference, self.stem)
        return f_score_of_counts(lcs_length(theirs, ours), len(ours), len(theirs))


class RougeLsum(_Rouge):
    name = "rougeLsum"
    description = "rougeL sentence by sentence, so that the order of sentences does not matter."
    typical = "0.3 to 0.45 for news summaries."

    split: Annotated[
        Literal["auto", "newline", "sentence"],
        "Where sentences end. auto: at newlines if the text has any, else where they are found. "
        "newline is rouge-score's rule.",
    ] = "auto"

    def signature_details(self) -> Mapping[str, object]:
        return {} if self.split == "newline" else {"splitter": splitter_name()}

    def _against_one(self, response: str, reference: str) -> Score:
        ours = _sentence_tokens(response, self.stem, self.split)
        theirs = _sentence_tokens(reference, self.stem, self.split)
        matched = Counter(
            sentence[position]
            for sentence in theirs
            for position in {at for other in ours for at in lcs_positions(sentence, other)}
        )
        # A word of the response counts once, however many reference sentences it matches.
        available = Counter(token for sentence in ours for token in sentence)
        hits = (matched & available).total()
        return f_score_of_counts(hits, available.total(), sum(map(len, theirs)))
