"""BARTScore: how likely a summariser is to write one text, given another."""

from collections.abc import Sequence
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.base import Score
from sayso.metrics.consistency.prompts import UNREADABLE
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import ModelPath
from sayso.metrics.reference import ReferenceMetric
from sayso.records import Record

if TYPE_CHECKING:
    from sayso.models.text_to_text import Likelihood, TextToTextModel


class BartScore(ReferenceMetric, NeuralMetric):
    """Against the source: the response given the source, which the paper calls faithfulness.

    Against references: the mean of both directions, for the best reference.
    """

    name = "bartscore"
    description = "Mean log-probability of the response's tokens, given the source or a reference."
    needs = ("response", "source")
    range = (-inf, 0.0)
    typical = "Above -1 for copied text; -1 to -3 for a paraphrase; below -4 for unrelated text."
    parts = ("precision", "recall")
    citation = "Yuan, Neubig and Liu, BARTScore, NeurIPS 2021"
    fidelity = "exact"
    fidelity_note = (
        "The paper's CNN/DailyMail variant, with no prompt. It reads 1,024 tokens a text."
    )
    licence = "bart-large-cnn: MIT"
    against = "source"

    model: Annotated[ModelPath, "A text-to-text model: hub id or folder."] = (
        "facebook/bart-large-cnn"
    )

    @cached_property
    def _model(self) -> "TextToTextModel":
        from sayso.models.text_to_text import TextToTextModel

        return TextToTextModel(self.files, self.hardware)

    def _pairs(self, record: Record) -> list[tuple[str, str]]:
        if not self._model.can_read(record.response):
            return []
        response = self._model.as_text(record.response)
        targets = [self._model.as_text(text) for text in self.targets(record)]
        forwards = [(target, response) for target in targets]
        return (
            forwards if self.against == "source" else forwards + [pair[::-1] for pair in forwards]
        )

    def score(self, records: Sequence[Record]) -> list[Score]:
        plans = [self._pairs(record) for record in records]
        found = iter(self._model.likelihoods([pair for plan in plans for pair in plan]))
        return [self._combined([next(found) for _ in plan]) for plan in plans]

    def _combined(self, found: Sequence["Likelihood"]) -> Score:
        if not found:
            return Score(None, reason=UNREADABLE)
        values, cut = (
            [likelihood.mean_log_probability for likelihood in found],
            any(likelihood.cut for likelihood in found),
        )
        if self.against == "source":
            return Score(values[0], {"precision": values[0]}, cut=cut)
        half = len(values) // 2
        precision, recall = max(zip(values[:half], values[half:], strict=True), key=sum)
        return Score((precision + recall) / 2, {"precision": precision, "recall": recall}, cut=cut)
