"""Predictive engagement: whether people would call an exchange engaging."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sayso.metrics.base import Score
from sayso.metrics.dialogue.frozen import FrozenMetric, joined
from sayso.records import Record
from sayso.text.typed import as_typed

if TYPE_CHECKING:
    from sayso.models.heads.engagement import EngagementHead


class PredictiveEngage(FrozenMetric):
    name = "predictive-engage"
    description = "The probability that people would call a reply engaging."
    typical = "Four in five replies of the GRADE and USR PersonaChat sets score 0.33 to 0.77."
    citation = "Ghazarian et al., AAAI 2020"
    fidelity_note = (
        "The encoder is MiniLM, in place of BERT-base. It was trained on the paper's few hundred "
        "labelled exchanges alone, without its first stage on ConvAI's rated conversations."
    )
    licence = (
        "all-MiniLM-L6-v2: Apache-2.0. The head saw the paper's labels (MIT), on exchanges from "
        "ConvAI and DailyDialog (CC BY-NC-SA 4.0)."
    )

    def new_head(self) -> "EngagementHead":
        from sayso.models.heads.engagement import EngagementHead

        return EngagementHead(self.encoder.width)

    def score_some(self, records: Sequence[Record]) -> list[Score]:
        import torch

        pairs, cuts = self.encode([[joined(r.context), as_typed(r.response)] for r in records])
        values = self.head(*torch.stack(pairs, 1)).softmax(-1)[:, 1].tolist()
        return [Score(value, cut=cut) for value, cut in zip(values, cuts, strict=True)]
