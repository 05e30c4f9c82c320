"""RUBER: pooled word vectors against the reference, and two GRUs against the context."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from sayso.metrics.base import Score
from sayso.metrics.dialogue.frozen import BlendedMetric
from sayso.records import Record

if TYPE_CHECKING:
    from sayso.models.heads.ruber import RuberNetwork, WordVectors


class Ruber(BlendedMetric):
    name = "ruber"
    description = "The lower of word-vector likeness to a reference and a GRU's fit to the context."
    typical = "Four in five replies of the GRADE and USR PersonaChat sets score 0.15 to 0.86."
    citation = "Tao et al., AAAI 2018"
    fidelity_note = (
        "Both halves read the model's fixed word-piece vectors, in place of GloVe and of trained "
        "embeddings. Only the context's last two turns are read. The loss is cross-entropy, and "
        "the scale is stored, not taken from each file."
    )

    @cached_property
    def words(self) -> "WordVectors":
        from sayso.models.heads.ruber import WordVectors

        return WordVectors(self.files, self.hardware)

    def new_head(self) -> "RuberNetwork":
        from sayso.models.heads.ruber import RuberNetwork

        return RuberNetwork(self.words)

    def score_some(self, records: Sequence[Record]) -> list[Score]:
        from sayso.models.heads.ruber import MAX_TOKENS

        rows = [self.words.tokens(self.texts(record)) for record in records]
        logits = self.head([row[0] for row in rows], [row[1] for row in rows]).cpu()
        return [
            self.blend(
                record, self.words.extremes(row[1:]), logit, cut=max(map(len, row[:2])) > MAX_TOKENS
            )
            for record, row, logit in zip(records, rows, logits, strict=True)
        ]
