"""FBD: how far a system's conversations, as a whole, lie from people's."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.base import Fidelity, Score
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import ModelPath
from sayso.records import Record
from sayso.stats.frechet import frechet_distance

if TYPE_CHECKING:
    from sayso.models.sentence_vectors import Vectors
    from sayso.models.text_pairs import Pair, PairEncoder


class Fbd(NeuralMetric):
    name = "fbd"
    description = "Fréchet distance between a system's replies and the references, in context."
    needs = ("response", "context", "references")
    level = "system"
    range = (0.0, math.inf)
    higher_is_better = False
    typical = "0 for the references themselves. Compare only systems that answered the same inputs."
    citation = "Xiang et al., Assessing Dialogue Systems with Distribution Distances, ACL 2021"
    fidelity: Fidelity = "exact"
    fidelity_note = "Each system is compared with the references of its own rows."
    licence = "roberta-base: MIT"

    model: Annotated[ModelPath, "An encoder: hub id or folder."] = "FacebookAI/roberta-base"

    def configure(self, fields: Collection[str]) -> None:
        if self.model.partition("@")[0] not in (Fbd.model, "roberta-base"):
            self.fidelity = "adapted"
            self.fidelity_note = f"{self.model} replaces roberta-base. {Fbd.fidelity_note}"

    @cached_property
    def _encoder(self) -> "PairEncoder":
        from sayso.models.text_pairs import PairEncoder

        return PairEncoder(self.files, self.hardware)

    @cached_property
    def _reference_vectors(self) -> "dict[Pair, Vectors]":
        """Kept, since systems share their references."""
        return {}

    def score_system(self, records: Sequence[Record]) -> Score:
        if len(records) < 2:
            return Score(None, reason="a covariance needs two rows or more")
        encoder, known = self._encoder, self._reference_vectors
        ours = [encoder.pair(" ".join(record.context), record.response) for record in records]
        by_row = [
            [encoder.pair(" ".join(record.context), text) for text in record.references]
            for record in records
        ]
        theirs = [pair for pairs in by_row for pair in pairs]
        new = [pair for pair in theirs if pair not in known]
        known.update(zip(new, encoder.encode(new), strict=True))
        distance = frechet_distance(encoder.encode(ours), [known[pair] for pair in theirs])
        rows = zip(ours, by_row, strict=True)
        return Score(distance, cut=sum(any(pair.cut for pair in (own, *row)) for own, row in rows))
