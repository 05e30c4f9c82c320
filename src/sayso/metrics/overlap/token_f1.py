"""The token F1 of question answering and knowledge-grounded dialogue."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sayso.metrics.base import Score
from sayso.metrics.reference import ReferenceMetric, best_f_score
from sayso.text.tokens import words_without_punctuation

_ARTICLES = frozenset({"a", "an", "the"})
_NUMBER = re.compile(r"(?:(?<![\w.])[-\u2212]?\.?)?\d+(?:[.,/:-]\d+)*")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_NUMBERS_MERGE = (
    "SQuAD's rule drops signs and decimal points, so different numbers, such as 2.5 and 25, "
    "count as the same word"
)


def _bag(text: str) -> Counter[str]:
    tokens = words_without_punctuation(text)
    # The answer "A" has nothing else to be compared by.
    return Counter([token for token in tokens if token not in _ARTICLES] or tokens)


def _numbers(text: str) -> set[str]:
    return {_THOUSANDS.sub("", number) for number in _NUMBER.findall(text)}


def _merges_numbers(response: str, references: Sequence[str]) -> bool:
    """Whether a number that the references lack matches one of theirs without its punctuation."""
    if not (ours := _numbers(response)):
        return False
    theirs = _numbers("\n".join(references))
    ours_alone, matched = (
        words_without_punctuation(" ".join(words)) for words in (ours - theirs, theirs)
    )
    return not set(ours_alone).isdisjoint(matched)


class TokenF1(ReferenceMetric):
    name = "token-f1"
    description = "F-score of shared words, ignoring case, punctuation, articles and order."
    typical = "0.1 to 0.2 for open chat; 0.1 to 0.6 for a reply that draws on a short source."
    parts = ("precision", "recall")
    citation = "Rajpurkar et al., SQuAD, EMNLP 2016"
    fidelity = "exact"
    fidelity_note = "SQuAD's rule, extended to the punctuation and words of other scripts."
    against = "auto"

    def compare(self, response: str, references: Sequence[str]) -> Score:
        score = best_f_score(_bag(response), map(_bag, references))
        return (
            replace(score, warning=_NUMBERS_MERGE)
            if _merges_numbers(response, references)
            else score
        )
