"""Why rows failed, in the report of `score`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from sayso.analysis.summary import Result
from sayso.notices import counted
from sayso.report.document import DASH, Grid, Rate, Report, Section, joined, with_interval
from sayso.report.pages.rates import MOST_SYSTEMS_WITH_CARDS, system_name
from sayso.report.pages.rows import ReadableRows

_PLAINLY = {
    "not retrieved": "the passages lacked the answer",
    "retrieved but answered wrongly": "the passages had the answer",
    "unsupported addition": "says more than the passages do",
    "wrong refusal": "declined, though there was an answer",
    "wrong citation": "cites a passage that does not say it",
    "wrong tool": "the calls were not the expected ones",
    "wrong answer": "nothing shows what was retrieved",
}


def _verdict(rows: Sequence[Result], size: int) -> str:
    stages: Counter[str] = Counter()
    for row in rows:
        stages[row["stage"] or "an unknown stage"] += row["count"]
    shares = joined([f"{count:,} in {stage}" for stage, count in stages.most_common()])
    return f"Failed: {stages.total():,} of {counted(size, 'row')}, {shares}."


def _cards(rows: Sequence[Result], readable: ReadableRows) -> list[Rate]:
    systems = readable.scored.layout.system_names
    if len(systems) > MOST_SYSTEMS_WITH_CARDS:
        return []
    return [
        Rate(
            *(row["value"], row["low"], row["high"]),
            "Share of all rows" + f" ({system_name(row)})" * (len(systems) > 1),
            f"{row['count']:,} of {counted(row['n'], 'row')}",
            name=row["cause"].capitalize(),
            remark=_PLAINLY.get(row["cause"], ""),
            rows=readable.filters(row),
        )
        for row in sorted(rows, key=lambda row: (systems.index(row["system"]), -row["count"]))
    ]


def with_causes(
    build: Callable[[], Report], rows: Sequence[Result], column: str, readable: ReadableRows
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
    opening = "Retrieval finds the passages, and generation writes the response from them."
    grids, cards = [grid.without_empty_columns()], _cards(rows, readable)
    section = Section("Likely causes", grids, opening=opening, rates=cards)
    verdict = list(report.verdict)
    rates = sum(measure.flag_threshold is not None for measure in readable.measures)
    verdict.insert(rates, _verdict(rows, len(readable.scored)))
    sections = [*report.sections[:1], section, *report.sections[1:]]
    return replace(report, verdict=verdict, sections=sections)
