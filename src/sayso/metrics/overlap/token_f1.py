"""The token F1 of question answering and knowledge-grounded dialogue."""

from collections import Counter
from collections.abc import Sequence

from sayso.metrics.base import Score
from sayso.metrics.reference import ReferenceMetric, best_f_score
from sayso.text.tokens import words_without_punctuation

_ARTICLES = frozenset({"a", "an", "the"})


def _bag(text: str) -> Counter[str]:
    tokens = words_without_punctuation(text)
    # The answer "A" has nothing else to be compared by.
    return Counter([token for token in tokens if token not in _ARTICLES] or tokens)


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
        return best_f_score(_bag(response), map(_bag, references))
