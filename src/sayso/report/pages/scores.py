"""The report of `score`."""

from collections.abc import Sequence

from sayso.analysis.summary import Result
from sayso.notices import counted
from sayso.report import plots
from sayso.report.document import (
    DASH,
    Grid,
    Report,
    Section,
    independent_items,
    interval,
    is_undefined,
    number,
)
from sayso.report.pages.claims import claim_sections
from sayso.report.pages.legend import legend
from sayso.scoring.measure import Measure


def _system(row: Result, *, alone: bool) -> str:
    return str(row["system"] or ("all" if alone else "(none)"))


def _flagged(row: Result) -> str:
    if "flagged" not in row:
        return DASH
    bounds = {"low": row["flagged_low"], "high": row["flagged_high"]}
    return f"{number(row['flagged'])} {interval(bounds)}"


def _flag_rule(measure: Measure) -> str:
    side = "over" if measure.higher_is_better is False else "under"
    return f"at or {side} {measure.flag_threshold:g}"


def _flag_verdict(measure: Measure, rows: Sequence[Result]) -> str:
    if measure.flag_threshold is None:
        return ""
    sizes = [row["n"] + row["unscored"] for row in rows]
    flagged = round(sum(row["flagged"] * size for row, size in zip(rows, sizes, strict=True)))
    return f" Flagged, {_flag_rule(measure)}: {flagged:,} of {counted(sum(sizes), 'row')}."


def _verdict(measure: Measure, rows: Sequence[Result]) -> str:
    defined = sorted(
        (row for row in rows if not is_undefined(row["value"])), key=lambda r: r["value"]
    )
    if not defined:
        return f"{measure.label}: {rows[0]['reason']}."
    unscored = sum(row["unscored"] for row in rows)
    coverage = f" Unscored rows: {unscored:,}." if unscored else ""
    coverage = _flag_verdict(measure, rows) + coverage
    low, high = defined[0], defined[-1]
    if low["value"] == high["value"]:
        return f"{measure.label} is {number(low['value'])}.{coverage}"
    return (
        f"{measure.label} runs from {number(low['value'])} ({_system(low, alone=False)}) to "
        f"{number(high['value'])} ({_system(high, alone=False)})"
        f"{'; lower is better' if measure.higher_is_better is False else ''}.{coverage}"
    )


def score_report(
    source: str,
    measures: Sequence[Measure],
    results: Sequence[Result],
    explained: Sequence[Result] = (),
) -> Report:
    alone = len(results) == len(measures)
    flag_notes = [
        f"Flagged is the share of all rows with {measure.label} {_flag_rule(measure)}."
        for measure in measures
        if measure.flag_threshold is not None
    ]
    rows = [
        [
            row["metric"],
            _system(row, alone=alone),
            number(row["value"]) + (" (corpus)" if row["aggregate"] == "corpus" else ""),
            interval(row) or DASH,
            *([_flagged(row)] if flag_notes else []),
            *(f"{row[count]:,}" for count in ("n", "unscored", "cut")),
        ]
        for row in results
    ]
    each = "Intervals rest on" if alone else "Each system's intervals rest on"
    scored = [row for row in results if row["n"]]
    notes = [f"{each} {independent_items(scored)}."] if scored else []
    notes += flag_notes + (
        [] if alone else ["Whether a gap between systems is real is for `sayso compare` to say."]
    )
    headers = ["metric", "system", "value", "95% interval", *(["flagged"] if flag_notes else [])]
    headers += ["scored", "unscored", "cut"]
    section, verdict = Section("Scores", [Grid("Scores by system", headers, rows, notes)]), []
    for measure in measures:
        own = [row for row in results if row["metric"] == measure.label]
        verdict.append(_verdict(measure, own))
        named = [(_system(row, alone=alone), row) for row in own]
        section.plots += plots.intervals(f"{measure.label} by system", named, axis=measure.label)
    sections = [section, *claim_sections(measures, explained)]
    return Report(f"sayso score: {source}", verdict, sections, legend(measures))
