"""BERT-RUBER and PONE: RUBER on an encoder's sentence vectors. They differ only in training."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sayso.metrics.base import Score
from sayso.metrics.dialogue.frozen import BlendedMetric
from sayso.records import Record

if TYPE_CHECKING:
    from sayso.models.heads.bilinear import BertRuberHead


class BertRuber(BlendedMetric):
    name = "bert-ruber"
    description = "The lower of sentence-vector likeness to a reference and fit to the context."
    typical = "Four in five replies of the GRADE and USR PersonaChat sets score 0.15 to 0.51."
    citation = "Ghazarian et al., NeuralGen 2019"
    fidelity_note = (
        "The encoder is MiniLM's last layer, in place of BERT-base's last but one. Only the "
        "context's last two turns are read. The scale is stored, not taken from each file."
    )

    def new_head(self) -> "BertRuberHead":
        from sayso.models.heads.bilinear import BertRuberHead

        return BertRuberHead(self.encoder.width)

    def score_some(self, records: Sequence[Record]) -> list[Score]:
        import torch

        rows, cuts = self.encode([self.texts(record) for record in records])
        logits = self.head(*torch.stack([row[:2] for row in rows], 1)).cpu()
        return [
            self.blend(record, row[1:], logit, cut=cut)
            for record, row, logit, cut in zip(records, rows, logits, cuts, strict=True)
        ]


class Pone(BertRuber):
    name = "pone"
    description = "bert-ruber, trained with edited right replies and with similar wrong ones."
    typical = "Four in five replies of the GRADE and USR PersonaChat sets score 0.18 to 0.49."
    citation = "Lan et al., ACM TOIS 2020"
    fidelity_note = f"{BertRuber.fidelity_note} Only some of the replies get edited copies."
