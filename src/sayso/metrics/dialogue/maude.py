"""MAUDE: how well a reply follows the whole conversation, with no reference."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sayso.metrics.base import Score
from sayso.metrics.dialogue.frozen import FrozenMetric
from sayso.records import Record

if TYPE_CHECKING:
    from sayso.models.heads.maude import MaudeHead


class Maude(FrozenMetric):
    name = "maude"
    description = "The probability that a reply is the real one, not a random or a garbled one."
    typical = "Four in five replies of the GRADE and USR PersonaChat sets score 0.18 to 0.89."
    citation = "Sinha et al., ACL 2020"
    fidelity_note = (
        "The encoder is mean-pooled MiniLM, in place of a tuned DistilBERT, and the LSTM is 128 "
        "wide, not 300. The two kinds of wrong reply that need a generator are left out."
    )

    def new_head(self) -> "MaudeHead":
        from sayso.models.heads.maude import MaudeHead

        return MaudeHead(self.encoder.width)

    def score_some(self, records: Sequence[Record]) -> list[Score]:
        dialogues, cuts = self.encode_turns(records)
        values = self.head(dialogues).cpu().double().sigmoid().tolist()
        return [Score(value, cut=cut) for value, cut in zip(values, cuts, strict=True)]
