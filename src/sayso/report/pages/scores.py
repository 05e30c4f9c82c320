"""The report of `score`."""

from collections.abc import Sequence
from dataclasses import replace

from sayso.analysis.summary import Result
from sayso.notices import counted
from sayso.report import plots
from sayso.report.document import (
    DASH,
    Grid,
    Rate,
    Report,
    Section,
    independent_items,
    interval,
    is_undefined,
    number,
    with_interval,
)
from sayso.report.explorer import ReadableRow
from sayso.report.pages.claims import claim_sections
from sayso.report.pages.legend import legend
from sayso.report.pages.rates import (
    MOST_SYSTEMS_WITH_CARDS,
    Filters,
    answered_count,
    card,
    flag_rule,
    flag_sentence,
    flagged_count,
    system_name,
)
from sayso.report.pages.rows import ReadableRows, note_grids, worst_grid
from sayso.report.pages.slices import score_slices
from sayso.scoring.measure import Measure

_UNCHECKED = "Metrics make mistakes. To correct a rate with people's labels, run sayso estimate."
_ON_SLICES = (
    "“Clearly” marks a slice whose average score differs from the other rows' by more than chance. "
    "With few rows, a figure is rough."
)


def _of(measure: Measure, results: Sequence[Result]) -> list[Result]:
    return [row for row in results if row["metric"] == measure.label]


def _flag_note(measure: Measure, rows: Sequence[Result]) -> str:
    size = counted(sum(map(answered_count, rows)), "row")
    flagged = sum(map(flagged_count, rows))
    return f"{measure.label}: Flagged, {flag_rule(measure)}: {flagged:,} of {size}."


def _sentence(measure: Measure, rows: Sequence[Result]) -> str:
    defined = sorted(
        (row for row in rows if not is_undefined(row["value"])), key=lambda r: r["value"]
    )
    if not defined:
        return f"{measure.label}: {rows[0]['reason']}."
    unscored = sum(row["unscored"] for row in rows)
    coverage = f" Unscored rows: {unscored:,}." if unscored else ""
    if measure.flag_threshold is not None:
        return flag_sentence(measure, rows) + coverage
    low, high = defined[0], defined[-1]
    if low["value"] == high["value"]:
        return f"{measure.label} is {number(low['value'])}.{coverage}"
    return (
        f"{measure.label} runs from {number(low['value'])} ({system_name(low)}) to "
        f"{number(high['value'])} ({system_name(high)})"
        f"{'; lower is better' if measure.higher_is_better is False else ''}.{coverage}"
    )


def _statistics(measures: Sequence[Measure], results: Sequence[Result]) -> Section:
    alone = len(results) == len(measures)
    flag_notes = [
        _flag_note(measure, _of(measure, results))
        for measure in measures
        if measure.flag_threshold is not None
    ]
    rows = [
        [
            row["metric"],
            row["system"] or ("all" if alone else "(none)"),
            number(row["value"]) + (" (corpus)" if row["aggregate"] == "corpus" else ""),
            interval(row) or DASH,
            *([with_interval(row, "flagged") if "flagged" in row else DASH] if flag_notes else []),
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
    section = Section("Statistics", [Grid("Scores by system", headers, rows, notes)], appendix=True)
    for measure in measures:
        named = [(line[1], row) for line, row in zip(rows, results, strict=True)]
        named = [(name, row) for name, row in named if row["metric"] == measure.label]
        drawn = plots.intervals(f"{measure.label} by system", named, axis=measure.label)
        section.plots += [replace(plot, file_only=True) for plot in drawn]  # The cards show them.
    return section


def _slice_cards(rows: ReadableRows, sliced: Sequence[Result]) -> list[Rate]:
    systems = rows.scored.layout.system_names
    if len(systems) > MOST_SYSTEMS_WITH_CARDS:
        return []
    groups: dict[tuple[str, str, str | None], list[Result]] = {}
    for row in sliced:
        groups.setdefault((next(iter(row["slice"])), row["metric"], row["system"]), []).append(row)
    measures, rates = {measure.label: measure for measure in rows.measures}, []
    for (column, label, _), own in groups.items():
        whose = f" ({system_name(own[0])})" if len(systems) > 1 else ""
        bars = card(measures[label], own, _slice_name, rows.filters)
        rates += [replace(rate, text=f"{rate.text}, by {column}{whose}") for rate in bars]
    return rates


def _slice_name(row: Result) -> str:
    [value] = row["slice"].values()
    return str(value or "(blank)")


def summary_report(
    source: str,
    measures: Sequence[Measure],
    results: Sequence[Result],
    filters: Filters = lambda row: None,
) -> Report:
    flagging = [measure for measure in measures if measure.flag_threshold is not None]
    others = [measure for measure in measures if measure.flag_threshold is None]
    # Beside rates, an average needs no sentence of its own, unless it could not be computed.
    said = [
        measure
        for measure in others
        if not flagging or not any(r["n"] for r in _of(measure, results))
    ]
    verdict = [_sentence(measure, _of(measure, results)) for measure in flagging + said]
    name = system_name if len(results) > len(measures) else lambda row: ""
    rates = [
        rate
        for measure in flagging + others
        for rate in card(measure, _of(measure, results), name, filters)
    ]
    sections = [_statistics(measures, results)]
    return Report(f"sayso score: {source}", verdict, sections, legend(measures), rates=rates)


def score_report(
    rows: ReadableRows,
    results: Sequence[Result],
    sliced: Sequence[Result],
    explained: Sequence[Result],
    worst: Sequence[ReadableRow],
) -> Report:
    measures = rows.scored.measures
    report = summary_report(rows.scored.rows.table.name, measures, results, rows.filters)
    if sliced:
        sentence, grid = score_slices(sliced)
        report.verdict.append(sentence)
        cards = _slice_cards(rows, sliced)
        opening = _ON_SLICES if cards else ""
        report.sections.append(Section("Slices", [grid], opening=opening, rates=cards))
    report.sections += claim_sections(measures, explained)
    grids = [worst_grid(rows.ranking.label, worst)] if worst else note_grids(rows)
    report.sections.append(Section("Rows", grids, explorer=rows.explorer))
    if any(row["n"] and "flagged" in row for row in results):
        report.verdict.append(_UNCHECKED)
    return report
