"""Why rows failed, in the report of `score`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from sayso.analysis.summary import Result
from sayso.notices import counted
from sayso.report.document import DASH, Grid, Report, Section, joined, with_interval


def _verdict(rows: Sequence[Result], size: int) -> str:
    stages: Counter[str] = Counter()
    for row in rows:
        stages[row["stage"] or "an unknown stage"] += row["count"]
    shares = joined([f"{count:,} in {stage}" for stage, count in stages.most_common()])
    return f"Failed: {stages.total():,} of {counted(size, 'row')}, {shares}."


def with_causes(
    build: Callable[[], Report], rows: Sequence[Result], column: str, size: int
) -> Report:
    report = build()
    if not rows:
        return report
    body = [
        [
            *(row["system"] or "", row["cause"], row["stage"] or DASH),
            *(f"{row['count']:,}", with_interval(row)),
        ]
        for row in rows
    ]
    notes = [f"Each failed row counts once, under the likeliest cause. See its column `{column}`."]
    if any(row["stage"] is None for row in rows):
        notes.append("Passages, or retrieved and relevant ids, would show the stage at fault.")
    grid = Grid("Failed rows by cause", ["system", "cause", "stage", "rows", "share"], body, notes)
    section = Section("Causes", [grid.without_empty_columns()])
    sections = [*report.sections[:1], section, *report.sections[1:]]
    return replace(report, verdict=[_verdict(rows, size), *report.verdict], sections=sections)
