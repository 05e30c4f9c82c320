"""A response's claims: the words that lack support, and the evidence."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from sayso.analysis.summary import Result
from sayso.metrics.base import Metric
from sayso.report.document import DASH, Grid, Highlighted, Mark, Section, number, shortened
from sayso.report.explorer import RowText, numbered
from sayso.scoring.measure import Measure

_CLAIMS_IN_TERMINAL = 10


class _ClaimScale(NamedTuple):
    middle: float
    """Halfway along the metric's range. Not finite if the range is open, or has no better end."""
    sign: int

    @classmethod
    def of(cls, metric: Metric) -> "_ClaimScale":
        middle = math.nan if metric.higher_is_better is None else sum(metric.range) / 2
        return cls(middle, -1 if metric.higher_is_better is False else 1)

    def is_bad(self, claim: Result) -> bool:
        is_low = math.isfinite(self.middle) and self.sign * (claim["score"] - self.middle) <= 0
        return is_low or bool(claim.get("unsupported"))


def colour_key(metric: Metric) -> str:
    if not math.isfinite(_ClaimScale.of(metric).middle):
        return ""
    return (
        "In a response, red and underlined words seem to lack support, and green ones to have it."
    )


def _stretches(claim: Result, scale: _ClaimScale) -> list[tuple[int, int, bool]]:
    """Where a metric names the unsupported words, only those are marked."""
    if words := claim.get("unsupported"):
        return [(word["start"], word["end"], False) for word in words]
    return [(claim["start"], claim["end"], not scale.is_bad(claim))]


def _marked_response(response: str, claims: Sequence[Result], scale: _ClaimScale) -> str:
    """Mark each stretch by the worst claim that covers it, since questions' spans can overlap."""
    # In a whole dialogue, positions are within each turn.
    if any("turn" in claim for claim in claims) or not math.isfinite(scale.middle):
        return response
    stretches = [stretch for claim in claims for stretch in _stretches(claim, scale)]
    marks: list[Mark] = []
    for start, end in pairwise(sorted({edge for stretch in stretches for edge in stretch[:2]})):
        if covering := [
            is_good for first, last, is_good in stretches if first <= start and end <= last
        ]:
            marks.append((start, end, "good" if all(covering) else "bad"))
    return Highlighted(response, marks)


def _scored(claims: Sequence[Result]) -> list[Result]:
    return [claim for claim in claims if claim["score"] is not None]


def _text(claim: Result) -> str:
    return shortened(" ".join(filter(None, [claim.get("question"), claim["text"]])))


def _evidence(claim: Result) -> str:
    return shortened(claim["evidence"]["text"]) if claim.get("evidence") else ""


def _problem(claim: Result) -> str:
    words = " … ".join(word["text"] for word in claim.get("unsupported", ()))
    return shortened(f"{claim.get('verdict', 'unsupported')}: {words or _text(claim)}")


def claim_texts(metric: Metric, response: str, claims: Sequence[Result]) -> dict[str, RowText]:
    """Give the marked response, and the evidence of its doubtful claims, or else of them all."""
    scale, claims = _ClaimScale.of(metric), _scored(claims)
    bad = list(filter(scale.is_bad, claims))
    evidence = [_evidence(claim) or "(none)" for claim in bad]
    evidence = evidence[:1] if len(set(evidence)) == 1 else evidence
    evidence = evidence or list(dict.fromkeys(filter(None, map(_evidence, claims))))
    each = [
        f"{number(claim['score'])}  {_text(claim)}"
        + (f"\n    Evidence: {_evidence(claim)}" if _evidence(claim) else "")
        for claim in claims
    ]
    return {
        "response": RowText(_marked_response(response, claims, scale), "main"),
        "problem": RowText(numbered(list(map(_problem, bad))), "side"),
        "closest evidence": RowText(numbered(evidence), "side"),
        "claim by claim": RowText("\n".join(each), "folded"),
    }


def _weakest(metric: str, scale: _ClaimScale, rows: Sequence[Result]) -> Grid:
    claims = [(row, claim) for row in rows for claim in _scored(row["claims"])]
    weakest = sorted(claims, key=lambda pair: scale.sign * pair[1]["score"])[:_CLAIMS_IN_TERMINAL]
    lines = [
        [
            *(str(row["id"] or row["row"]), number(round(claim["score"], 3)), _text(claim)),
            Highlighted(_evidence(claim) or DASH),
            _problem(claim) if claim.get("unsupported") else DASH,
        ]
        for row, claim in weakest
    ]
    return Grid(
        f"{metric}: the {len(weakest)} weakest of {len(claims):,} claims",
        ["row", "score", "claim", "closest evidence", "problem"],
        lines,
        ["--html, --json and -o show more."],
        terminal_only=True,
    ).without_empty_columns()


def claim_sections(measures: Sequence[Measure], explained: Sequence[Result]) -> list[Section]:
    scales = {
        measure.computed.label: _ClaimScale.of(measure.computed.metric)
        for measure in measures
        if measure.computed
    }
    grids = [
        _weakest(label, scale, [row for row in explained if row["metric"] == label])
        for label, scale in sorted(scales.items())
    ]
    return [Section("Claims and evidence", [grid]) for grid in grids if grid.headers]
