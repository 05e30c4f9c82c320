"""The reports of `estimate`, `sample` and `compare --human`."""

from collections.abc import Sequence
from dataclasses import replace

from sayso.analysis.compare import Comparison
from sayso.analysis.questions import question_with
from sayso.analysis.sampled_labels import Labels
from sayso.analysis.slices import SMALL_SLICE, slice_name
from sayso.analysis.summary import Result
from sayso.notices import counted
from sayso.report import plots
from sayso.report.document import (
    Grid,
    Rate,
    Report,
    Section,
    independent_items,
    is_undefined,
    number,
    p_value,
    percent,
    side_figure,
    with_interval,
)
from sayso.report.pages.comparison import compare_report
from sayso.report.pages.legend import legend
from sayso.report.pages.slices import slice_cell, some_of
from sayso.scoring.scored import Scored

_MOST_BARS = 12


def _name(row: Result) -> str:
    return slice_cell(row) if "slice" in row else row["system"] or "all"


def _rate(labels: Labels, row: Result) -> Rate:
    """Where the question is known, a rate is of the responses that fail it."""
    detail = f"{row['labelled']:,} of {counted(row['n'], 'row')} labelled"
    note = f"From the labels, helped by {row['metric']}."
    rate = Rate(row["value"], row["low"], row["high"], f"Average {labels.name}", detail, note=note)
    if not labels.is_pass_fail:
        return replace(rate, scale=labels.scale)
    if title := question_with(labels.asked).title:
        failing = {"value": 1 - row["value"], "low": 1 - row["high"], "high": 1 - row["low"]}
        return replace(rate, text=f"{title} (corrected)", **failing)
    return replace(rate, text=f"Responses that people would give a yes for {labels.name}")


def _headline(labels: Labels, row: Result) -> str:
    if is_undefined(row["value"]):
        return f"There is no estimate: {row['reason']}."
    rate = _rate(labels, row)
    if not labels.is_pass_fail:
        return f"People would give {labels.name} a mean of {rate.figure} (likely {rate.span})."
    if failing := question_with(labels.asked).failing:
        return f"{rate.figure} of responses {failing} (likely {rate.span})."
    return (
        f"People would give {rate.figure} of responses a yes for {labels.name} (likely "
        f"{rate.span}), and {percent(1 - row['value'])} a no."
    )


def _basis(labels: Labels, row: Result) -> str:
    span = _rate(labels, side_figure(row, "labels_only")).span
    said = f"This is corrected with labels for {row['labelled']:,} of {counted(row['n'], 'row')}."
    if row["labels_saved"] > row["labelled"] / 20:
        said += (
            f" Without {row['metric']} they give {span}, and it would take about "
            f"{row['labels_saved']:,} more to be as precise."
        )
    elif row["labelled"] < row["n"]:
        said += f" {row['metric']} adds little to them: alone they give {span}."
    if "flagged" in row:
        return f"{said} Uncorrected, {row['metric']} flags {percent(row['flagged'])}."
    return f"{said} Uncorrected, {row['metric']} averages {number(row['uncorrected'])}."


def _doubts(rows: Sequence[Result]) -> list[str]:
    warnings = dict.fromkeys(row["warning"] for row in rows if row["biased"])
    return [f"Do not rely on this: {warning}." for warning in warnings]


def _slice_sentence(rows: Sequence[Result]) -> str:
    clear = [row for row in rows if row["verdict"] != "unclear"]
    shown = [row for row in clear if row["verdict"] == "worse"] or clear
    if not shown:
        return "No slice clearly differs from the other rows."
    names = some_of(list(dict.fromkeys(map(slice_name, shown))))
    return f"People's labels are {shown[0]['verdict']} where {names} than in the other rows."


def _grid(caption: str, rows: Sequence[Result], notes: Sequence[str]) -> Grid:
    several = len({row["metric"] for row in rows}) > 1
    body = [
        [
            *(
                row["metric"] * several,
                _name(row),
                with_interval(row),
                with_interval(row, "labels_only"),
            ),
            *(number(row["uncorrected"]), f"{row['labelled']:,} of {row['n']:,}"),
            *(f"{row['labels_saved']:,}", p_value(row.get("p_adjusted")), row.get("verdict", "")),
        ]
        for row in rows
    ]
    headers = ["metric", "slice" if "slice" in rows[0] else "system", "estimate", "labels only"]
    headers += ["uncorrected", "labelled", "labels saved", "Holm p", "verdict"]
    about: dict[str, dict[str, None]] = {}
    for row in rows:
        if why := row.get("reason") or row["warning"]:
            about.setdefault(why, {})[_name(row)] = None
    every = [*notes, *(f"{some_of(list(names))}: {why}." for why, names in about.items())]
    optional = ["labels only", "uncorrected", "labels saved", "Holm p"]
    return Grid(caption, headers, body, every, optional=optional).without_empty_columns()


def _bars(labels: Labels, rows: Sequence[Result], by: str) -> list[Rate]:
    rates = [(row, _rate(labels, row)) for row in rows[:_MOST_BARS]]
    bars = [replace(rate, name=_name(row), text=f"{rate.text}, by {by}") for row, rate in rates]
    if len(rows) > _MOST_BARS:
        bars[-1] = replace(bars[-1], note=f"The table has all {len(rows):,}.")
    return bars


def estimate_report(
    scored: Scored, labels: Labels, results: Sequence[Result], raters: Result | None
) -> Report:
    first = results[0]
    whole = [row for row in results if "slice" not in row]
    sliced = [row for row in results if "slice" in row]
    verdict = [*_doubts([first]), _headline(labels, first)]
    verdict += [_basis(labels, first)] if first["labelled"] else []
    notes = [f"The intervals rest on {independent_items([first])}."]
    notes += [f"The labels answer: {labels.asked}"] * bool(labels.asked)
    if raters:
        notes.append(
            f"On the {counted(raters['n'], 'row')} with several raters, Krippendorff's alpha is "
            f"{number(raters['alpha'])}."
        )
    if question_with(labels.asked).failing and labels.is_pass_fail:
        caption = "The share of responses that would be labelled good"
    else:
        caption = f"The mean that people would give for {labels.name}"
    grid = _grid(caption, whole, notes)
    own = [row for row in whole if row["metric"] == first["metric"]]
    drawn = plots.intervals(grid.caption, [(_name(row), row) for row in own], axis=labels.name)
    sections = [Section("Estimates", [grid], [replace(plot, file_only=True) for plot in drawn])]
    if sliced:
        verdict.append(_slice_sentence(sliced))
        notes = ["The verdict compares a slice with the rest, corrected for the number of slices."]
        notes += [f"A small slice has labels on under {SMALL_SLICE} independent items."] * any(
            row["small_slice"] for row in sliced
        )
        mine = [row for row in sliced if row["metric"] == first["metric"]]
        bars = [
            rate
            for column in dict.fromkeys(name for row in mine for name in row["slice"])
            for rate in _bars(labels, [row for row in mine if column in row["slice"]], column)
        ]
        sections.append(Section("Slices", [_grid("By slice", sliced, notes)], rates=bars))
    rates = [_rate(labels, first), *_bars(labels, own[1:], "system")]
    title = f"sayso estimate: {scored.rows.table.name}"
    return Report(title, verdict, sections, legend(scored.measures), rates=rates)


def sample_report(scored: Scored, content: Result, next_step: str) -> Report:
    earlier = content["sampled"] - content["added"]
    chosen = f"Chose {content['added']:,} of {counted(len(scored), 'row')} to label"
    verdict = [chosen + f", beside the {earlier:,} of the earlier sample" * bool(earlier) + "."]
    verdict += [f"Expect a margin of about ±{content['margin']:.2g}.", next_step]
    body = [
        [f"±{row['precision']:g}", f"{row['labels']:,}" if row["labels"] else "more than the file"]
        for row in content["needed"]
    ]
    note = (
        "These go by the labels so far."
        if content["from_labels"]
        else "These are for the worst case. Label some, and ask again with --labels for a forecast."
    )
    grid = Grid("Labels needed, in all", ["margin", "labels"], body, [note])
    title = f"sayso sample: {scored.rows.table.name}"
    return Report(title, verdict, [Section("Precision", [grid])], legend(scored.measures))


def corrected_comparison_report(comparison: Comparison) -> Report:
    several = len(comparison.scored[0].measures) > 1
    results = [
        row | {"metric": row["human"] + f" (with {row['metric']})" * several}
        for row in comparison.results
    ]
    report = compare_report(replace(comparison, results=results))
    whole = [row for row in comparison.results if "slice" not in row]
    body = [
        [
            *(f"{row['new']} − {row['old']}", row["metric"], with_interval(row, "difference")),
            *(with_interval(row, "labels_only"), number(row["uncorrected"])),
            f"{row['old_labelled']:,} / {row['new_labelled']:,}",
        ]
        for row in whole
    ]
    headers = ["systems", "metric", "estimate", "labels only", "uncorrected", "labelled"]
    notes = ["Labelled rows are given as old / new. Each side is corrected by its own labels."]
    grid = Grid(
        "The difference that people would find", headers, body, notes, optional=headers[3:5]
    )
    report.sections.append(Section("People's labels", [grid]))
    report.verdict[:0] = _doubts(whole)
    return report
