"""Q²'s word-overlap baseline."""

from collections import Counter
from collections.abc import Sequence

from sayso.metrics.base import Score
from sayso.metrics.consistency.e2e_nli import CITATION
from sayso.metrics.reference import ReferenceMetric, best_f_score
from sayso.text.english import FUNCTION_WORDS
from sayso.text.tokens import words


def _content_words(text: str) -> Counter[str]:
    return Counter(word for word in words(text) if word not in FUNCTION_WORDS)


class Overlap(ReferenceMetric):
    name = "overlap"
    description = "F-score of the content words shared with the source."
    needs = ("response", "source")
    typical = "0.3 to 0.7 for a reply drawn from a one-sentence source; near 0 for a long source."
    parts = ("precision", "recall")
    citation = CITATION
    fidelity = "adapted"
    fidelity_note = "Q²'s rule with sayso's words and stop list in place of spaCy's."
    against = "source"

    def compare(self, response: str, references: Sequence[str]) -> Score:
        return best_f_score(_content_words(response), map(_content_words, references))
