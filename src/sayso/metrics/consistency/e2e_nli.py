"""Q²'s baseline and fallback: one NLI label for the whole response."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sayso.metrics.base import Score
from sayso.metrics.consistency.excerpts import excerpt, pieces
from sayso.metrics.consistency.nli_metric import NliMetric
from sayso.records import Record
from sayso.text.english import detokenised
from sayso.text.tokens import count_words

if TYPE_CHECKING:
    from sayso.models.nli import Judgement, NliModel

CITATION = "Honovich et al., Q², EMNLP 2021"
LABEL_SCORES = {"entailment": 1.0, "neutral": 0.5, "contradiction": 0.0}
_RESPONSE_WORDS, _SOURCE_WORDS = 80, 240


def top_label(judgement: "Judgement") -> str:
    entailment, contradiction = judgement.entailment, judgement.contradiction
    chances = (entailment, 1 - entailment - contradiction, contradiction)
    return max(zip(chances, LABEL_SCORES, strict=True))[1]


def _pairs(record: Record) -> list[tuple[str, str]]:
    pairs = []
    for piece in pieces(record.response, most=_RESPONSE_WORDS, size=count_words):
        claim = piece.of(record.response)
        premise = excerpt(record.source, claim, most=_SOURCE_WORDS, size=count_words).text
        pairs.append((detokenised(premise.lower()), detokenised(claim.lower())))
    return pairs


def end_to_end(nli: "NliModel", records: Sequence[Record]) -> list[Score]:
    """A long response is judged in pieces, and the weakest decides."""
    plans = [_pairs(record) for record in records]
    judged = iter(nli.judge([pair for plan in plans for pair in plan]))
    return [
        Score(
            min(LABEL_SCORES[top_label(judgement)] for judgement in row),
            cut=any(judgement.cut for judgement in row),
        )
        for row in ([next(judged) for _ in plan] for plan in plans)
    ]


class EndToEndNli(NliMetric):
    name = "e2e-nli"
    description = "The NLI label of the whole response, with the source as premise."
    range = (0.0, 1.0)
    typical = "1: entailed. 0.5: neutral. 0: contradicted. A row gets no other value."
    citation = CITATION
    fidelity = "adapted"
    fidelity_note = "Q²'s rule with another NLI model than its RoBERTa trained on SNLI."

    def score(self, records: Sequence[Record]) -> list[Score]:
        return end_to_end(self.nli, records)
