"""Distinct-n: how little a system repeats itself."""

from collections.abc import Sequence
from typing import Annotated, Literal

from sayso.metrics.base import Metric, Score
from sayso.records import Record
from sayso.text.tokens import ngrams, words


class Distinct(Metric):
    name = "distinct"
    description = "Share of different word n-grams among all those in a system's responses."
    level = "system"
    range = (0.0, 1.0)
    typical = "Falls as text is added, so compare systems on the same items only."
    citation = "Li et al., NAACL 2016"
    fidelity = "adapted"
    fidelity_note = "Divides by the number of n-grams, not of words. For n=1 the two are the same."

    n: Annotated[Literal[1, 2, 3, 4], "Words per n-gram."] = 2

    def score_system(self, records: Sequence[Record]) -> Score:
        seen: set[tuple[str, ...]] = set()
        total = 0
        for record in records:
            found = ngrams(words(record.response), self.n)
            seen.update(found)
            total += len(found)
        if not total:
            return Score(None, reason=f"no response has {self.n} or more words")
        return Score(len(seen) / total)
