"""The part of `score --explain` that shows which claims lack support."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sayso.analysis.summary import Result
from sayso.metrics.base import Metric
from sayso.report.document import DASH, Grid, Highlighted, Mark, Section, number, shortened
from sayso.scoring.measure import Measure

_ROWS_ON_PAGE, _CLAIMS_IN_TERMINAL = 200, 10


class _Scale(NamedTuple):
    middle: float
    """Halfway along the metric's range. Not finite if the range is open, or has no better end."""
    sign: int

    @classmethod
    def of(cls, metric: Metric) -> "_Scale":
        middle = math.nan if metric.higher_is_better is None else sum(metric.range) / 2
        return cls(middle, -1 if metric.higher_is_better is False else 1)

    def is_good(self, score: float) -> bool:
        return self.sign * score > self.sign * self.middle

    def key(self) -> list[str]:
        bad, good = ("less", "above") if self.sign > 0 else ("more", "below")
        text = f"scored {self.middle:g} or {bad}, or the words to blame. Green: {good}."
        return [f"Red and underlined: {text}"] if math.isfinite(self.middle) else []


def _name(row: Result) -> str:
    return str(row["id"] or row["row"])


def _stretches(claim: Result, scale: _Scale) -> list[tuple[int, int, bool]]:
    """Where a metric names the unsupported words, only those are marked."""
    if words := claim.get("unsupported"):
        return [(one["start"], one["end"], False) for one in words]
    return [(claim["start"], claim["end"], scale.is_good(claim["score"]))]


def _marked_response(row: Result, scale: _Scale) -> str:
    """Mark each stretch by the worst claim that covers it, since questions' spans can overlap."""
    claims = _scored(row)
    # In a whole dialogue, positions are within each turn.
    if any("turn" in claim for claim in claims) or not math.isfinite(scale.middle):
        return str(row["response"])
    stretches = [stretch for claim in claims for stretch in _stretches(claim, scale)]
    marks: list[Mark] = []
    for start, end in pairwise(sorted({edge for one in stretches for edge in one[:2]})):
        if covering := [
            is_good for first, last, is_good in stretches if first <= start and end <= last
        ]:
            marks.append((start, end, "good" if all(covering) else "bad"))
    return Highlighted(row["response"], marks)


def _scored(row: Result) -> list[Result]:
    return [claim for claim in row["claims"] if claim["score"] is not None]


def _claim_cells(claim: Result, with_words: bool) -> list[str]:
    text = f"{claim['question']} {claim['text']}" if claim.get("question") else claim["text"]
    evidence = shortened(claim["evidence"]["text"]) if claim.get("evidence") else ""
    return [
        number(round(claim["score"], 3)),
        shortened(text),
        Highlighted(evidence, [(0, len(evidence), "evidence")]) if evidence else DASH,
        *[_problem(claim)] * with_words,
    ]


def _problem(claim: Result) -> str:
    words = " … ".join(one["text"] for one in claim.get("unsupported", ()))
    return shortened(f"{claim.get('verdict', 'unsupported')}: {words}") if words else DASH


def _section(metric: str, scale: _Scale, rows: Sequence[Result]) -> Section:
    ranked = sorted(
        (row for row in rows if _scored(row)), key=lambda row: scale.sign * row["value"]
    )
    claims = [(row, claim) for row in ranked for claim in _scored(row)]
    weakest = sorted(claims, key=lambda pair: scale.sign * pair[1]["score"])[:_CLAIMS_IN_TERMINAL]
    with_words = any(claim.get("unsupported") for _, claim in claims)
    headers = ["claim's score", "claim", "closest evidence", *["problem"] * with_words]
    brief = Grid(
        f"{metric}: the {len(weakest)} weakest of {len(claims):,} claims",
        ["row", "score", *headers[1:]],
        [[_name(row), *_claim_cells(claim, with_words)] for row, claim in weakest],
        ["--html, --json and -o show more."],
        terminal_only=True,
    )
    shown = ranked[:_ROWS_ON_PAGE]
    lines = []
    for row in shown:
        first = [_name(row), number(row["value"]), _marked_response(row, scale)]
        for claim in _scored(row):
            lines.append([*first, *_claim_cells(claim, with_words)])
            first = [""] * len(first)
    whole = Grid(
        f"{len(shown):,} of {len(ranked):,} responses with claims, worst first",
        ["row", "score", "response", *headers],
        lines,
        scale.key(),
        page_only=True,
    )
    return Section(f"Claims and evidence: {metric}", [brief, whole] if claims else [])


def claim_sections(measures: Sequence[Measure], explained: Sequence[Result]) -> list[Section]:
    scales = {
        one.computed.label: _Scale.of(one.computed.metric) for one in measures if one.computed
    }
    sections = [
        _section(label, scale, [row for row in explained if row["metric"] == label])
        for label, scale in sorted(scales.items())
    ]
    return [section for section in sections if section.grids]
