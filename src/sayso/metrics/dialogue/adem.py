"""ADEM: a rating predicted from a reply's likeness to the context and to a reference."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from sayso.metrics.base import Fidelity, Score
from sayso.metrics.dialogue.frozen import FrozenMetric
from sayso.metrics.dialogue.ratings_stage import RATED_SETS_LICENCE, RatingsStageMetric
from sayso.records import Record
from sayso.text.typed import as_typed

if TYPE_CHECKING:
    from sayso.models.heads.adem import AdemHead

RATINGS_TASK = "people's ratings of replies"
"""What a card calls the result of weights that were fitted to ratings."""
_AVERAGE_RATING = 3.0


class Adem(FrozenMetric, RatingsStageMetric):
    name = "adem"
    version = 2
    description = "A rating from 1 to 5, predicted from the context and a reference."
    needs = ("response", "context", "references")
    range = (1.0, 5.0)
    typical = "Four in five replies of the USR and GRADE sets score 2.7 to 3.4. 3 is average."
    citation = "Lowe et al., ACL 2017"
    fidelity: Fidelity = "adapted"
    fidelity_note = (
        "Fitted to people's ratings of replies, on a frozen sentence encoder in place of a VHRED. "
        "The packaged weights saw USR's and GRADE's ratings, and not the paper's of tweets."
    )
    licence = (
        "all-MiniLM-L6-v2: Apache-2.0. The head saw DailyDialog++ (no licence stated), which is "
        f"derived from DailyDialog (CC BY-NC-SA 4.0), and {RATED_SETS_LICENCE}."
    )

    def configure(self, fields: Collection[str]) -> None:
        super().configure(fields)
        tasks = [result["task"] for result in self.stored.card.get("results", ())]
        if self.weights:
            self.typical = "Typical values depend on the weights."
        if not self.has_ratings_stage and RATINGS_TASK not in tasks:
            self.fidelity = "stand-in"
            self.fidelity_note = (
                "These weights saw no human ratings: a corpus's good replies count as 5, and its "
                "wrong ones and random ones as 1. A sentence encoder replaces the VHRED."
            )

    def new_head(self) -> "AdemHead":
        from sayso.models.heads.adem import AdemHead

        return AdemHead(self.encoder.width)

    def score_some(self, records: Sequence[Record]) -> list[Score]:
        import torch

        from sayso.models.heads.adem import context_vector, terms

        dialogues, turn_cuts = self.encode_turns(records)
        references, reference_cuts = self.encode([[*map(as_typed, r.references)] for r in records])
        scores = []
        for turns, several, *cuts in zip(
            dialogues, references, turn_cuts, reference_cuts, strict=True
        ):
            columns = torch.broadcast_tensors(context_vector(turns[:-1]), several, turns[-1])
            triples = torch.stack(columns, 1)
            if self.has_ratings_stage:
                best = _AVERAGE_RATING + self.predicted_ratings(terms(self.head, triples)).max()
            else:
                best = self.head(triples).max()
            scores.append(Score(float(best.clamp(*self.range)), cut=any(cuts)))
        return scores
