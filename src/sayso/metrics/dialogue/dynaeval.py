"""DynaEval: the coherence of a whole conversation, from a graph of its turns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sayso.metrics.base import Score
from sayso.metrics.dialogue.frozen import FrozenMetric
from sayso.records import Record

if TYPE_CHECKING:
    from sayso.models.heads.dynaeval import DynaEvalHead


class DynaEval(FrozenMetric):
    name = "dynaeval"
    description = "How well a whole conversation holds together, by a graph network over its turns."
    level = "dialogue"
    typical = "Four in five replies of the GRADE and USR PersonaChat sets score 0.31 to 0.77."
    citation = "Zhang et al., ACL 2021"
    fidelity_note = (
        "The encoder is MiniLM, in place of a tuned Sentence-RoBERTa, and the layers are narrower. "
        "Edges have the paper's attention. The scale is stored, not taken from each file."
    )

    def new_head(self) -> "DynaEvalHead":
        from sayso.models.heads.dynaeval import DynaEvalHead

        return DynaEvalHead(self.encoder.width)

    def score_some(self, records: Sequence[Record]) -> list[Score]:
        dialogues, cuts = self.encode_turns(records)
        raw, scale = self.head(dialogues).cpu().double(), self.stored.constants
        values = ((raw - scale["mean"]) / scale["deviation"]).sigmoid().tolist()
        return [Score(value, cut=cut) for value, cut in zip(values, cuts, strict=True)]
