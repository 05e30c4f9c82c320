"""The report of `compare`."""

from collections.abc import Sequence

from sayso.analysis.compare import Comparison
from sayso.analysis.summary import Result
from sayso.report import plots
from sayso.report.document import (
    Grid,
    Report,
    Section,
    is_undefined,
    joined,
    number,
    p_value,
    shortened,
    with_interval,
)
from sayso.report.pages.legend import combined_legend

_MOST_SENTENCES = 10


def _verdict(old: str, new: str, rows: Sequence[Result]) -> str:
    by_verdict = {
        verdict: joined([row["metric"] for row in rows if row["verdict"] == verdict])
        for verdict in ("worse", "better", "unclear")
    }
    unclear = by_verdict.pop("unclear")
    claims = [f"{verdict} than {old} on {names}" for verdict, names in by_verdict.items() if names]
    if not claims:
        return f"{new} is not clearly better or worse than {old} on {unclear}."
    return f"{new} is {', but '.join(claims)}." + (f" Unclear: {unclear}." if unclear else "")


def _detectable(rows: Sequence[Result]) -> list[str]:
    sizes = [
        f"{number(row['detectable'])} in {row['metric']}"
        for row in rows
        if not is_undefined(row["detectable"])
    ]
    sentence = f"The smallest difference detectable 4 times in 5 here: {joined(sizes)}."
    return [sentence] if sizes else []


def _grid(pairing: Result, rows: Sequence[Result]) -> Grid:
    unscored = any(row["old_unscored"] or row["new_unscored"] for row in rows)
    body = [
        [
            row["metric"] + (" (corpus)" if row["aggregate"] == "corpus" else ""),
            *(number(row["old_value"]), number(row["new_value"]), with_interval(row, "difference")),
            *(p_value(row["p"]), p_value(row["p_adjusted"]), row["verdict"]),
            f"{row['n']:,}",
            f"{row['old_unscored']:,} / {row['new_unscored']:,}" if unscored else "",
        ]
        for row in rows
    ]
    notes = [
        f"Paired by {pairing['by']}. Unpaired rows: {pairing['old_unpaired']:,} old, "
        f"{pairing['new_unpaired']:,} new.",
        *_detectable(rows),
        *(f"{row['metric']}: lower is better." for row in rows if row["higher_is_better"] is False),
        *(f"{row['metric']}: {row['reason']}." for row in rows if "reason" in row),
    ]
    headers = ["metric", "old", "new", "difference", "p", "Holm p", "verdict", "pairs", "unscored"]
    caption = f"{pairing['new']} (new) against {pairing['old']} (old)"
    notes += ["Unscored rows are given as old / new."] if unscored else []
    if any(row["verdict"] == "unclear" and row["low"] * row["high"] > 0 for row in rows):
        notes.append("Verdicts follow Holm p, which allows for the other tests. Intervals do not.")
    optional = ["old", "new", "p"]
    return Grid(caption, headers, body, notes, optional=optional).without_empty_columns()


def _worst_grids(rows: Sequence[Result]) -> list[Grid]:
    """The terminal gets the worst row of each metric; the page gets them all, with more text."""

    def cells(row: Result, *texts: str, limit: int) -> list[str]:
        scores = (number(row["old_value"]), number(row["new_value"]))
        shown = (shortened(row[text], limit) for text in texts)
        return [row["metric"], row["id"] or f"new, {row['place']}", *scores, *shown]

    first = {row["metric"]: row for row in reversed(rows)}
    brief = [cells(row, "response", limit=70) for row in reversed(first.values())]
    full = [cells(row, "last_turn", "old_response", "response", limit=400) for row in rows]
    headers = ["metric", "row", "old", "new"]
    grids = [
        Grid("The row that lost most", [*headers, "new response"], brief, terminal_only=True),
        Grid(
            "The rows that lost most",
            [*headers, "last turn", "old response", "new response"],
            full,
            page_only=True,
        ),
    ]
    return [grid.without_empty_columns() for grid in grids if rows]


def compare_report(comparison: Comparison) -> Report:
    verdicts, sections = [], []
    for pairing in comparison.pairings:
        old, new = names = pairing["old"], pairing["new"]
        rows, worst = (
            [row for row in found if (row["old"], row["new"]) == names]
            for found in (comparison.results, comparison.worst_rows)
        )
        verdicts.append(_verdict(old, new, rows))
        sections.append(
            Section(f"{new} against {old}", [_grid(pairing, rows), *_worst_grids(worst)])
        )
    if len(verdicts) > _MOST_SENTENCES:
        clear = sum(row["verdict"] != "unclear" for row in comparison.results)
        verdicts = [f"{clear} of {len(comparison.results)} comparisons show a clear difference."]
    if comparison.failures is not None:
        failed = "; ".join(comparison.failures)
        forgiven = any(row["verdict"] == "worse" for row in comparison.results)
        passed = "The gate passed" + (": no loss exceeds the margin." if forgiven else ".")
        verdicts.insert(0, f"The gate failed: {failed}." if failed else passed)
    differences = Section("Differences")
    first, *others = dict.fromkeys(pairing["old"] for pairing in comparison.pairings)
    for measure in comparison.measures[0]:
        named = [
            (f"{row['new']} − {row['old']}" if others else row["new"], row)
            for row in comparison.results
            if row["metric"] == measure.label
        ]
        differences.plots += plots.intervals(
            measure.label if others else f"{measure.label}: change from {first}",
            named,
            axis=f"difference in {measure.label}",
            key="difference",
            line=0,
        )
    inputs = [workload.table.name for workload in comparison.workloads]
    described = combined_legend(dict(zip(inputs, comparison.measures, strict=True)))
    return Report(f"sayso compare: {joined(inputs)}", verdicts, [differences, *sections], described)
