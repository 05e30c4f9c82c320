"""The part of `score --explain` that shows which claims lack support."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from sayso.analysis.summary import Result
from sayso.report.document import DASH, Grid, Highlighted, Mark, Section, number, shortened

_THRESHOLD = 0.5
_ROWS_ON_PAGE, _CLAIMS_IN_TERMINAL = 200, 10
_KEY = f"Red and underlined: scored {_THRESHOLD} or less. Green: above. Unmarked: not checked."


def _name(row: Result) -> str:
    return str(row["id"] or row["row"])


def _marked_response(row: Result) -> str:
    """Mark each stretch by the worst claim that covers it, since questions' spans can overlap."""
    claims = _scored(row)
    if any("turn" in claim for claim in claims):  # Positions are within each turn.
        return str(row["response"])
    edges = sorted({claim[edge] for claim in claims for edge in ("start", "end")})
    marks: list[Mark] = []
    for start, end in pairwise(edges):
        scores = [one["score"] for one in claims if one["start"] <= start and end <= one["end"]]
        if scores:
            marks.append((start, end, "good" if min(scores) > _THRESHOLD else "bad"))
    return Highlighted(row["response"], marks)


def _scored(row: Result) -> list[Result]:
    return [claim for claim in row["claims"] if claim["score"] is not None]


def _claim_cells(claim: Result) -> list[str]:
    text = f"{claim['question']} {claim['text']}" if claim.get("question") else claim["text"]
    evidence = shortened(claim["evidence"]["text"]) if claim.get("evidence") else ""
    return [
        number(claim["score"]),
        shortened(text),
        Highlighted(evidence, [(0, len(evidence), "evidence")]) if evidence else DASH,
    ]


def _section(metric: str, rows: Sequence[Result]) -> Section:
    ranked = sorted((row for row in rows if _scored(row)), key=lambda row: row["value"])
    claims = [(row, claim) for row in ranked for claim in _scored(row)]
    weakest = sorted(claims, key=lambda pair: pair[1]["score"])[:_CLAIMS_IN_TERMINAL]
    headers = ["claim's score", "claim", "closest evidence"]
    brief = Grid(
        f"{metric}: the {len(weakest)} weakest of {len(claims):,} claims",
        ["row", "score", *headers[1:]],
        [[_name(row), *_claim_cells(claim)] for row, claim in weakest],
        ["--html, --json and -o show more."],
        terminal_only=True,
    )
    shown = ranked[:_ROWS_ON_PAGE]
    lines = []
    for row in shown:
        first = [_name(row), number(row["value"]), _marked_response(row)]
        for claim in _scored(row):
            lines.append([*first, *_claim_cells(claim)])
            first = [""] * len(first)
    whole = Grid(
        f"{len(shown):,} of {len(ranked):,} responses with claims, worst first",
        ["row", "score", "response", *headers],
        lines,
        [_KEY],
        page_only=True,
    )
    return Section(f"Claims and evidence: {metric}", [brief, whole] if claims else [])


def claim_sections(explained: Sequence[Result]) -> list[Section]:
    by_metric = groupby(sorted(explained, key=lambda row: row["metric"]), lambda row: row["metric"])
    sections = [_section(metric, list(rows)) for metric, rows in by_metric]
    return [section for section in sections if section.grids]
