"""The report of `compare`."""

from collections.abc import Sequence
from dataclasses import replace

from sayso.analysis.compare import Comparison
from sayso.analysis.slices import slice_name
from sayso.analysis.summary import Result
from sayso.notices import counted
from sayso.report import plots
from sayso.report.document import (
    Grid,
    Report,
    Section,
    independent_items,
    is_undefined,
    joined,
    number,
    p_value,
    shortened,
    with_interval,
)
from sayso.report.pages.legend import combined_legend
from sayso.report.pages.slices import comparison_slices, some_of
from sayso.report.pages.standings import many_systems_section
from sayso.report.pages.trend import trend_sections

_MOST_SENTENCES = 10
_MOST_PAIRS_SHOWN = 15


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


def _lacking(pairing: Result) -> str:
    """Say what a verdict does not cover, as when a run was cut off."""
    said = []
    for side, other in (("old", "new"), ("new", "old")):
        extra = pairing[f"{side}_extra_samples"]
        if lacking := pairing[f"{side}_unpaired"]:
            rows = counted(pairing["pairs"] + lacking + extra, "row")
            said.append(f"{pairing[other]} lacks {lacking:,} of the {rows} of {pairing[side]}")
        if extra and side == "old":
            said.append(f"{pairing['new']} has {counted(extra, 'sample')} fewer")
    return f" This covers only {counted(pairing['pairs'], 'pair')}: {joined(said)}." if said else ""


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
        f"The tests rest on {independent_items(rows)}.",
        *_detectable(rows),
        *(f"{row['metric']}: lower is better." for row in rows if row["higher_is_better"] is False),
        *(
            f"{row['metric']}: {row[why]}."
            for row in rows
            for why in ("reason", "warning")
            if why in row
        ),
    ]
    headers = ["metric", "old", "new", "difference", "p", "Holm p", "verdict", "pairs", "unscored"]
    caption = f"{pairing['new']} (new) against {pairing['old']} (old)"
    notes += ["Unscored rows are given as old / new."] if unscored else []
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


def _slice_verdict(rows: Sequence[Result]) -> str:
    clear = [
        f"{row['verdict']} on {row['metric']} where {slice_name(row)}"
        for verdict in ("worse", "better")
        for row in rows
        if row["verdict"] == verdict
    ]
    if not clear:
        return " No slice shows a clear difference." * bool(rows)
    return f" By slice, it is {some_of(clear)}."


def _each_pair(comparison: Comparison, sliced: Sequence[Result]) -> tuple[list[str], list[Section]]:
    verdicts, sections = [], []
    for pairing in comparison.pairings:
        old, new = names = pairing["old"], pairing["new"]
        rows, worst, slices = (
            [row for row in found if (row["old"], row["new"]) == names]
            for found in (comparison.results, comparison.worst_rows, sliced)
        )
        verdicts.append(_verdict(old, new, rows) + _slice_verdict(slices) + _lacking(pairing))
        grids = [_grid(pairing, rows), *([comparison_slices(slices)] if slices else [])]
        sections.append(Section(f"{new} against {old}", [*grids, *_worst_grids(worst)]))
    return verdicts, sections


def _clear_ones(sliced: Sequence[Result]) -> list[Result]:
    """Among many systems, show only the slices with a verdict, and name the systems."""
    return [
        row | {"metric": f"{row['metric']}: {row['new']} against {row['old']}"}
        for row in sliced
        if row["verdict"] != "unclear"
    ]


def _in_brief(comparison: Comparison) -> str:
    clear = sum(row["verdict"] != "unclear" for row in comparison.results)
    partial = sum(bool(_lacking(pairing)) for pairing in comparison.pairings)
    lacking = f" In {partial:,} of the pairs of systems, one lacks rows of the other." * bool(
        partial
    )
    return f"{clear:,} of {len(comparison.results):,} comparisons show a clear difference.{lacking}"


def _gate_verdict(comparison: Comparison) -> str:
    if comparison.failures:
        return f"The gate failed: {'; '.join(comparison.failures)}."
    forgiven = any(row["verdict"] == "worse" for row in comparison.results)
    passed = "The gate passed" + (": no loss exceeds the margin." if forgiven else ".")
    missing = max(pairing["old_unpaired"] for pairing in comparison.pairings)
    most = "up to " * (len(comparison.pairings) > 1)
    return passed + f" It could not judge {most}{counted(missing, 'missing row')}." * bool(missing)


def compare_report(whole: Comparison) -> Report:
    sliced = [row for row in whole.results if "slice" in row]
    comparison = replace(whole, results=[row for row in whole.results if "slice" not in row])
    if len(comparison.pairings) > _MOST_PAIRS_SHOWN:
        verdicts, sections = list[str](), [many_systems_section(comparison.results)]
        if clear := _clear_ones(sliced):
            sections[0].grids.append(comparison_slices(clear))
    else:
        verdicts, sections = _each_pair(comparison, sliced)
    if len(comparison.pairings) > _MOST_SENTENCES:
        verdicts = [_in_brief(comparison)]
    if comparison.failures is not None:
        verdicts.insert(0, _gate_verdict(whole))
    differences = Section("Differences")
    first, *others = dict.fromkeys(pairing["old"] for pairing in comparison.pairings)
    for measure in comparison.scored[0].measures:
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
    inputs = [side.rows.table.name for side in comparison.scored]
    described = combined_legend({side.rows.table.name: side.measures for side in comparison.scored})
    sections = [*trend_sections(comparison.trend), differences, *sections]
    return Report(f"sayso compare: {joined(inputs)}", verdicts, sections, described)
