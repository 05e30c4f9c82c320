"""Q²'s baseline and fallback: one NLI label for the whole response."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.base import Score
from sayso.metrics.consistency.excerpts import excerpt, pieces
from sayso.metrics.neural import NeuralMetric
from sayso.records import Record
from sayso.text.english import detokenised
from sayso.text.sentences import splitter_name
from sayso.text.tokens import count_words

if TYPE_CHECKING:
    from sayso.models.nli import Judgement, NliModel

CITATION = "Honovich et al., Q², EMNLP 2021"
NLI_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
NliLabels = Annotated[
    str | None,
    "The NLI model's labels in order, if it does not name them: entailment/neutral/contradiction.",
]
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
        Score(min(LABEL_SCORES[top_label(one)] for one in row), cut=any(one.cut for one in row))
        for row in ([next(judged) for _ in plan] for plan in plans)
    ]


class EndToEndNli(NeuralMetric):
    name = "e2e-nli"
    description = "The NLI label of the whole response, with the source as premise."
    needs = ("response", "source")
    range = (0.0, 1.0)
    typical = "1: entailed. 0.5: neutral. 0: contradicted. A row gets no other value."
    citation = CITATION
    fidelity = "adapted"
    fidelity_note = "Q²'s rule with another NLI model than its RoBERTa trained on SNLI."
    licence = "Default model: MIT; ANLI, in its training data, is CC BY-NC 4.0"

    model: Annotated[str, "A three-way NLI classifier: hub id or folder."] = NLI_MODEL
    labels: NliLabels = None

    def signature_details(self) -> Mapping[str, object]:
        return {**super().signature_details(), "splitter": splitter_name()}

    @cached_property
    def _nli(self) -> "NliModel":
        from sayso.models.nli import NliModel

        return NliModel(self.files, self.hardware, labels=self.labels)

    def score(self, records: Sequence[Record]) -> list[Score]:
        return end_to_end(self._nli, records)
