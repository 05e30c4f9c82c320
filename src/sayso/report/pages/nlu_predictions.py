"""The report of a team's own predicted intents or slots."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sayso.nlu.scoring.assessment import LabelAssessment, Row
from sayso.notices import counted
from sayso.report.document import (
    Grid,
    Highlighted,
    Report,
    Section,
    independent_items,
    joined,
    number,
    p_value,
    shortened,
    with_interval,
)
from sayso.report.pages.nlu_confusion import Cells, matrix_plot, matrix_section

_NO_PREDICTION = "(blank)"
_IN_TERMINAL, _ON_PAGE = 10, 30
_MEANINGS = {
    "accuracy": "The share of rows with the right intent.",
    "macro_f1": "The mean F1 of the intents that are true or predicted at least once.",
    "span_f1": "F1 over all spans. The slot and both ends must be right.",
    "exact_match": "The share of rows with everything right.",
}


def _overall(found: LabelAssessment) -> Grid:
    rows = [row for row in found.results if row["label"] is None]
    body = [[row["system"], row["statistic"], with_interval(row), f"{row['n']:,}"] for row in rows]
    notes = [
        f"{table['name']}: true = {table['true']}; predicted = {', '.join(table['predicted'])}."
        for table in found.predictions.mappings
    ]
    notes.append(f"Intervals rest on {independent_items(rows)}.")
    return Grid("Scores", ["model", "statistic", "value", "n"], body, notes)


def _comparison(found: LabelAssessment) -> Grid:
    several, first = len(found.comparisons) > 1, found.comparisons[0]
    body = [
        [
            *(row["new"], with_interval(row, "difference"), p_value(row["p_adjusted"])),
            *(row["verdict"], f"{row['fixed']:,}", f"{row['broken']:,}"),
        ]
        for row in found.comparisons
    ]
    is_mcnemar = first["metric"] != "span_f1" and first["items"] == first["n"]
    test = "McNemar's exact test" if is_mcnemar else "A paired permutation test"
    by = found.predictions.mappings[0].get("paired_by")
    note = f"{test} on {counted(first['n'], 'row')}{f', paired by {by}' if by else ''}."
    headers = ["model", "difference", "Holm p" if several else "p", "verdict"]
    warnings = [f"{row['new']}: {row['warning']}." for row in found.comparisons if "warning" in row]
    caption = f"Change in {first['metric']} from {first['old']}"
    return Grid(caption, [*headers, "rows fixed", "rows broken"], body, [note, *warnings])


def _verdict(row: Row) -> str:
    claim = "not clearly better or worse" if row["verdict"] == "unclear" else row["verdict"]
    return f"{row['new']} is {claim} than {row['old']} on {row['metric']}."


def _label_grids(system: str, noun: str, rows: Sequence[Row]) -> Iterator[Grid]:
    by_label: dict[str, dict[str, Row]] = {}
    for row in rows:
        by_label.setdefault(row["label"], {})[row["statistic"]] = row
    # A label that is never true has an F1 of 0, but is not what a team must fix first.
    order = sorted(
        by_label.values(), key=lambda figures: (not figures["f1"]["n"], figures["f1"]["value"])
    )
    body = [
        [
            *(figures["f1"]["label"], with_interval(figures["f1"])),
            *(number(figures[statistic]["value"]) for statistic in ("precision", "recall")),
            *(f"{figures[statistic]['n']:,}" for statistic in ("recall", "precision")),
        ]
        for figures in order
    ]
    headers = [noun, "F1", "precision", "recall", "true", "predicted"]
    is_long = len(body) > 2 * _IN_TERMINAL
    if is_long:
        note = f"--html, --json and --table with .csv give all {len(body):,}."
        caption = f"{system}: the weakest {noun}s"
        yield Grid(caption, headers, body[:_IN_TERMINAL], [note], terminal_only=True)
    yield Grid(f"{system}: each {noun}, the weakest first", headers, body, page_only=is_long)


def _confused_pairs(system: str, confusions: Sequence[Row]) -> Grid:
    body = [
        [
            *(row["true"], row["predicted"] or _NO_PREDICTION, f"{row['count']:,}"),
            *(number(row["share"]), Highlighted(shortened(row["example"], 100))),
        ]
        for row in confusions[:_IN_TERMINAL]
    ]
    headers = ["true", "predicted", "rows", "share of true", "example"]
    return Grid(f"{system}: the most confused pairs", headers, body).without_empty_columns()


def _matrix(rows: Sequence[Row], confusions: Sequence[Row]) -> Cells:
    cells = Counter({(r["true"], r["predicted"] or _NO_PREDICTION): r["count"] for r in confusions})
    for row in rows:
        if row["statistic"] == "recall" and row["n"]:
            cells[row["label"], row["label"]] = round(row["value"] * row["n"])
    return cells


def _span_errors(found: LabelAssessment, system: str) -> list[Grid]:
    read = found.predictions

    def listed(text: str, spans: frozenset[tuple[str, int, int]]) -> str:
        values = (f"{slot}: {text[a:b] or f'{a}-{b}'}" for slot, a, b in sorted(spans))
        return shortened("; ".join(values))

    rows = zip(read.places, read.texts, read.true, read.by_system[system], strict=True)
    wrong = [row for row in rows if row[2] != row[3]]
    body = [
        [
            place,
            Highlighted(shortened(text)),
            listed(text, true - given),
            listed(text, given - true),
        ]
        for place, text, true, given in wrong[:_ON_PAGE]
    ]
    caption = f"{system}: the first {len(body)} of {counted(len(wrong), 'row')} with an error"
    grid = Grid(caption, ["row", "text", "missed", "wrongly predicted"], body, page_only=True)
    return [grid.without_empty_columns()] if body else []


def _system_sections(found: LabelAssessment, system: str) -> list[Section]:
    rows = [row for row in found.results if row["system"] == system and row["label"] is not None]
    if found.predictions.shape == "slot":
        return [
            Section(system, [*_label_grids(system, "slot", rows), *_span_errors(found, system)])
        ]
    confusions = [row for row in found.confusions if row["system"] == system]
    grids = [_confused_pairs(system, confusions)] if confusions else []
    grids += _label_grids(system, "intent", rows)
    cells = _matrix(rows, confusions)
    return [Section(system, grids, [matrix_plot(system, cells)]), matrix_section(system, cells)]


def predictions_report(found: LabelAssessment) -> Report:
    systems = found.predictions.by_system
    main = [next(row for row in found.results if row["system"] == name) for name in systems]
    verdict = [_verdict(row) for row in found.comparisons]
    verdict += [
        f"{row['system']}: {row['statistic']} {with_interval(row)} on {counted(row['n'], 'row')}."
        for row in main
    ]
    grids = [_overall(found), *([_comparison(found)] if found.comparisons else [])]
    sections = [Section("Overall", grids)]
    for system in systems:
        sections += _system_sections(found, system)
    used = {row["statistic"] for row in found.results}
    legend = {statistic: [text] for statistic, text in _MEANINGS.items() if statistic in used}
    names = joined([mapping["name"] for mapping in found.predictions.mappings])
    return Report(f"sayso nlu evaluate: {names}", verdict, sections, legend)
