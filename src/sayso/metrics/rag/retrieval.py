"""How well the retriever ranked the passages that it should have found."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated

from sayso.errors import InputError
from sayso.metrics.base import Metric, Score
from sayso.records import Record


def _discounted_gain(ranks: Iterable[int]) -> float:
    return sum(1 / math.log2(rank + 1) for rank in ranks)


class Retrieval(Metric):
    name = "retrieval"
    description = "nDCG of the retrieved passages' ids against the relevant ones."
    needs: tuple[str, ...] = ("retrieved_ids", "relevant_ids")
    range = (0.0, 1.0)
    typical = "1 if the relevant passages come first, and 0 if none of them was retrieved."
    parts = ("recall", "precision", "mrr")
    citation = "Järvelin and Kekäläinen, Cumulated Gain-Based Evaluation of IR Techniques, 2002"
    fidelity = "exact"
    fidelity_note = "trec_eval's definitions, with binary relevance."

    k: Annotated[int | None, "How many of the first passages count. By default, all."] = None

    def configure(self, fields: Collection[str]) -> None:
        if self.k is not None and self.k < 1:
            raise InputError(f"retrieval: k must be 1 or more, not {self.k}.")
        if "retrieved_ids" in fields:  # A row that retrieved nothing must stay in the mean.
            self.needs, self.uses = ("relevant_ids",), ("retrieved_ids",)

    def score(self, records: Sequence[Record]) -> list[Score]:
        return [self._score(record.retrieved_ids, set(record.relevant_ids)) for record in records]

    def _score(self, retrieved: Sequence[str], relevant: set[str]) -> Score:
        ranking = list(dict.fromkeys(retrieved))[: self.k]
        ranks = [rank for rank, passage_id in enumerate(ranking, 1) if passage_id in relevant]
        ideal = range(1, len(relevant) + 1)[: self.k]
        return Score(
            _discounted_gain(ranks) / _discounted_gain(ideal),
            {
                "recall": len(ranks) / len(relevant),
                "precision": len(ranks) / (self.k or len(ranking) or 1),
                "mrr": 1 / ranks[0] if ranks else 0.0,
            },
            warning=None if retrieved else "no ids were retrieved, which scores 0",
        )
