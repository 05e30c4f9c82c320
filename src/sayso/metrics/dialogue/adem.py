"""ADEM: a rating predicted from a reply's likeness to the context and to a reference."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from sayso.metrics.base import Fidelity, Score
from sayso.metrics.dialogue.frozen import FrozenMetric
from sayso.records import Record
from sayso.text.typed import as_typed

if TYPE_CHECKING:
    from sayso.models.heads.adem import AdemHead

RATINGS_TASK = "people's ratings of replies"
"""What a card calls the result of weights that were fitted to ratings."""


class Adem(FrozenMetric):
    name = "adem"
    description = "A rating from 1 to 5, predicted from the context and a reference."
    needs = ("response", "context", "references")
    range = (1.0, 5.0)
    typical = "Four in five replies of the GRADE and USR PersonaChat sets score 2.5 to 4.2."
    citation = "Lowe et al., ACL 2017"
    fidelity: Fidelity = "stand-in"
    fidelity_note = (
        "Its weights saw no human ratings: DailyDialog++'s good replies count as 5, and its wrong "
        "ones and random ones as 1. The encoder is MiniLM, in place of a VHRED."
    )
    licence = (
        "all-MiniLM-L6-v2: Apache-2.0. The head saw DailyDialog++ (no licence stated), which is "
        "derived from DailyDialog (CC BY-NC-SA 4.0)."
    )

    def configure(self, fields: Collection[str]) -> None:
        super().configure(fields)
        if any(one["task"] == RATINGS_TASK for one in self.stored.card.get("results", ())):
            self.fidelity = "adapted"
            self.fidelity_note = "Fitted to ratings, with a frozen encoder in place of a VHRED."

    def new_head(self) -> "AdemHead":
        from sayso.models.heads.adem import AdemHead

        return AdemHead(self.encoder.width)

    def score_some(self, records: Sequence[Record]) -> list[Score]:
        import torch

        from sayso.models.heads.adem import context_vector

        dialogues, turn_cuts = self.encode_turns(records)
        references, reference_cuts = self.encode([[*map(as_typed, r.references)] for r in records])
        scores = []
        for turns, several, *cuts in zip(
            dialogues, references, turn_cuts, reference_cuts, strict=True
        ):
            columns = torch.broadcast_tensors(context_vector(turns[:-1]), several, turns[-1])
            best = self.head(torch.stack(columns, 1)).max()
            scores.append(Score(float(best.clamp(*self.range)), cut=any(cuts)))
        return scores
