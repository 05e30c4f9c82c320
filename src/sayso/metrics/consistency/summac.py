"""SummaC-ZS: every unit of the response against every unit of the source."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any, Literal

from sayso.errors import InputError
from sayso.metrics.base import Score
from sayso.metrics.consistency.nli_metric import NliMetric
from sayso.records import Record
from sayso.text.sentences import Span, sentence_spans

if TYPE_CHECKING:
    from sayso.models.nli import Judgement

UnitKind = Literal["sentence", "two-sentences", "paragraph", "document", "mixed"]
Reduction = Literal["max", "mean", "min"]

MOST_PAIRS_OF_UNITS = 500_000
_REDUCTIONS: Mapping[str, Any] = {"max": max, "mean": fmean, "min": min}
_PARAGRAPH = re.compile(r"\S(?:[^\n]|\n(?!\s*\n))*")
_LINE = re.compile(r"\S[^\n]*")


def _units(text: str, kind: UnitKind) -> list[Span]:
    if kind == "document":
        return [Span(0, len(text))]
    if kind == "paragraph":
        pattern = _PARAGRAPH if re.search(r"\n\s*\n", text) else _LINE
        return [Span(*match.span()) for match in pattern.finditer(text)]
    spans = sentence_spans(text)
    if kind == "two-sentences":
        return [Span(first.start, second.end) for first, second in pairwise(spans)] + spans[-1:]
    return spans + _units(text, "paragraph") if kind == "mixed" else spans


class SummaC(NliMetric):
    name = "summac"
    description = "For each sentence, the best entailment minus the worst contradiction, averaged."
    range = (-1.0, 1.0)
    typical = "Above 0: mostly supported. One clashing sentence in a long source pulls it down."
    citation = "Laban et al., SummaC, TACL 2022"
    fidelity = "adapted"
    fidelity_note = (
        "SummaC-ZS's rule, with another NLI model and sentence splitter. Short sentences and long "
        "sources are read, unless min_characters=11 and max_units=100 ask for its limits."
    )
    explains = True

    source_unit: Annotated[UnitKind, "What the source is split into."] = "sentence"
    response_unit: Annotated[UnitKind, "What the response is split into."] = "sentence"
    over_source: Annotated[Reduction, "How the source's units combine."] = "max"
    over_response: Annotated[Reduction, "How the response's units combine."] = "mean"
    use: Annotated[
        Literal["both", "entailment", "contradiction"],
        "Their difference, entailment alone, or 1 - contradiction.",
    ] = "both"
    min_characters: Annotated[int, "Skip shorter units."] = 1
    max_units: Annotated[int | None, "Read only this many units of the source."] = None

    def configure(self, fields: object) -> None:
        if self.max_units is not None and self.max_units < 1:
            raise InputError(f"summac: max_units must be at least 1, not {self.max_units}.")
        self.range = (-1.0 if self.use == "both" else 0.0, 1.0)

    def _long_enough(self, text: str, kind: UnitKind) -> list[Span]:
        return [unit for unit in _units(text, kind) if unit.end - unit.start >= self.min_characters]

    def _support(self, judged: Sequence["Judgement"]) -> float:
        reduce = _REDUCTIONS[self.over_source]
        entailment = 1 if self.use == "contradiction" else reduce(j.entailment for j in judged)
        contradiction = 0 if self.use == "entailment" else reduce(j.contradiction for j in judged)
        return float(entailment - contradiction)

    def _score_one(self, record: Record) -> Score:
        claims = self._long_enough(record.response, self.response_unit)
        everything = [
            (number, unit)
            for number, passage in enumerate(record.source)
            for unit in self._long_enough(passage, self.source_unit)
        ]
        units = everything[: self.max_units]
        if not (claims and units):
            return Score(None, reason=f"no unit has min_characters={self.min_characters}")
        if len(claims) * len(units) > MOST_PAIRS_OF_UNITS:
            return Score(None, reason=f"over the limit of {MOST_PAIRS_OF_UNITS:,} pairs of units")
        premises = [unit.of(record.source[number]) for number, unit in units]
        pairs = [(premise, claim.of(record.response)) for claim in claims for premise in premises]
        judged = self.nli.judge(pairs)
        steps = []
        for index, claim in enumerate(claims):
            own = judged[index * len(units) : (index + 1) * len(units)]
            passage, unit = max(zip(units, own, strict=True), key=lambda p: p[1].entailment)[0]
            evidence = {"passage": passage, **unit._asdict()}
            steps.append({"score": self._support(own), **claim._asdict(), "evidence": evidence})
        return Score(
            _REDUCTIONS[self.over_response](step["score"] for step in steps),
            cut=len(units) < len(everything) or any(judgement.cut for judgement in judged),
            explanation=steps,
        )

    def score(self, records: Sequence[Record]) -> list[Score]:
        return [self._score_one(record) for record in records]
