"""Tables of agreement with one rating."""

from collections.abc import Sequence

from sayso.analysis.agreement import Agreement
from sayso.analysis.summary import Result
from sayso.analysis.thresholds import CONFUSION
from sayso.notices import counted
from sayso.report.document import (
    DASH,
    Grid,
    independent_items,
    is_undefined,
    joined,
    number,
    p_value,
    shortened,
    with_interval,
)
from sayso.stats.correlation import CORRELATIONS

STATISTIC_NAMES = {
    "pearson": "Pearson",
    "spearman": "Spearman",
    "kendall": "Kendall",
    "roc_auc": "ROC AUC",
    "f1": "F1",
    "krippendorff_alpha": "Krippendorff's alpha",
    **{
        f"{kind}_{name}": f"{words}, {name.title()}"
        for kind, words in (
            ("rater_vs_rest", "one rater against the rest"),
            ("metric_vs_rest", "in one rater's place"),
            ("metric_minus_rater", "minus one rater"),
        )
        for name in CORRELATIONS
    },
}
LEVEL_NAMES = {
    "row": "row level (all rows pooled)",
    "item": "item level (within each item, then averaged)",
    "system": "system level (system means)",
}
_MOST_GAPS = 150
_RANKED = (*CORRELATIONS, "roc_auc", "average_precision")


def statistic_name(statistic: str) -> str:
    return STATISTIC_NAMES.get(statistic, statistic.replace("_", " "))


def metric_name(row: Result) -> str:
    marks = [mark for mark in ("negated", "baseline") if row.get(mark)]
    return f"{row['metric']} ({', '.join(marks)})" if marks else str(row["metric"])


def _by_metric(rows: Sequence[Result], order: Sequence[Result]) -> list[dict[str, Result]]:
    found: dict[str, dict[str, Result]] = {row["metric"]: {} for row in order}
    for row in rows:
        found.setdefault(row["metric"], {})[row["statistic"]] = row
    return [cells for cells in found.values() if cells]


def _cell(row: Result | None) -> str:
    return DASH if row is None else with_interval(row)


def _count(row: Result) -> str:
    dropped = row.get("dropped", 0)
    return f"{row['n']:,} of {row['n'] + dropped:,}" if dropped else f"{row['n']:,}"


def _reasons(rows: Sequence[Result]) -> list[str]:
    return list(
        dict.fromkeys(f"{row['metric']}: {row['reason']}." for row in rows if "reason" in row)
    )


def _caveats(agreement: Agreement, rows: Sequence[Result]) -> list[str]:
    published = {row["metric"] for row in rows if "published" in row}
    notes = []
    for measure in agreement.measures:
        if measure.filled is not None:
            unscored = counted(int(measure.filled.sum()), "unscored row")
            notes.append(f"{measure.label}: {unscored}, counted at its worst score.")
        if (
            measure.label in published
            and measure.computed
            and measure.computed.metric.fidelity != "exact"
        ):
            fidelity = measure.computed.metric.fidelity
            notes.append(
                f"{measure.label} is {fidelity}, so it need not match the published figures."
            )
    return notes


def _level_grid(agreement: Agreement, level: str, title: str, extra: Sequence[Result]) -> Grid:
    rows = [
        r for r in (*agreement.results, *extra) if r["level"] == level and r["statistic"] in _RANKED
    ]
    headline = agreement.headline[level]
    statistics = list(dict.fromkeys([headline, *(row["statistic"] for row in rows)]))
    body = []
    for cells in _by_metric(rows, agreement.ranking(level)):
        main = cells[headline]
        figures = [_cell(cells.get(statistic)) for statistic in statistics]
        names = [str(main.get("rank", DASH)), metric_name(main)]
        body.append([*names, *figures, p_value(main["p"]), _count(main)])
        published = [cells.get(statistic, {}).get("published") for statistic in statistics]
        if any(figure is not None for figure in published):
            shown = ["" if figure is None else number(figure) for figure in published]
            body.append(["", "(published)", *shown, "", ""])
    counted_rows = [row for row in rows if level == "row" and row.get("items")]
    notes = [
        f"Rank and p are for {statistic_name(headline)}. No paired test separates equal ranks.",
        *([f"The figures rest on {independent_items(counted_rows)}."] if counted_rows else []),
        *dict.fromkeys(f"Warning: {row['warning']}." for row in rows if "warning" in row),
        *_reasons(rows),
        *(_caveats(agreement, rows) if level == "row" else []),
    ]
    first, *others = map(statistic_name, statistics)
    return Grid(
        f"{title}: {LEVEL_NAMES[level]}",
        ["rank", "metric", first, *others, "p", f"{level}s"],
        body,
        notes,
        optional=[*others[:1], "p", *others[1:]],
    )


def _threshold_grids(agreement: Agreement, title: str) -> list[Grid]:
    rows = [row for row in agreement.results if "threshold" in row]
    overall, by_class, gaps = [], [], []
    origins: dict[str, list[str]] = {}
    for cells in _by_metric(rows, agreement.ranking("row")):
        main = cells["accuracy"]
        sign = "<" if main.get("negated") else ">"
        # In full, since users copy it, and 0.9996 is no threshold once it is rounded.
        rule = DASH if is_undefined(main["threshold"]) else f"{sign} {main['threshold']:.6g}"
        if rule != DASH:
            origins.setdefault(main["threshold_origin"], []).append(main["metric"])
        if "threshold_gap_middle" in main:
            gaps.append(
                f"{main['metric']}: the threshold is at the edge of a wide gap in the scores. The "
                f"middle, {main['threshold_gap_middle']:.6g}, splits these rows alike, and is "
                "safer for new ones."
            )
        figures = map(_cell, (main, cells["balanced_accuracy"]))
        overall.append([metric_name(main), rule, *figures, _count(main)])
        by_class += [
            [
                metric_name(main),
                name,
                *(_cell(cells[prefix + s]) for s in ("precision", "recall", "f1")),
            ]
            for name, prefix in (("positive", ""), ("negative", "negative_"))
        ]
    notes = _reasons(rows)
    if "tuned" in origins:
        whose = f" for {joined(origins['tuned'])}" if len(origins) > 1 else ""
        notes.append(
            f"The threshold{whose} is tuned on all rows, and is the one to use next. The figures "
            "judge each row at one tuned on other items."
        )
    notes += gaps
    headers = ["metric", "positive if", "accuracy", "balanced accuracy", "rows"]
    class_headers = ["metric", "class", "precision", "recall", "F1"]
    grids = [
        Grid(f"{title}: at a threshold", headers, overall, notes, optional=headers[3:4]),
        Grid(f"{title}: each class", class_headers, by_class, optional=["F1"]),
    ]
    return grids if rows else []


def _verdict_grids(agreement: Agreement, title: str) -> list[Grid]:
    rows = [row for row in agreement.results if row["statistic"] == "kappa"]
    body = [
        [metric_name(row), *(f"{row[count]:,}" for count in CONFUSION), with_interval(row)]
        for row in rows
    ]
    headers = ["metric", "both pass", "only metric", "only people", "both fail", "kappa"]
    note = (
        "The counts are of rows, by who passes them. Cohen's kappa is 1 for full agreement, and 0 "
        "for no more than chance."
    )
    return [Grid(f"{title}: pass and fail", headers, body, [note, *_reasons(rows)])] if rows else []


def agreement_grids(agreement: Agreement, title: str, inapplicable: Sequence[Result]) -> list[Grid]:
    grids = [_level_grid(agreement, level, title, inapplicable) for level in agreement.headline]
    grids[1:1] = [*_verdict_grids(agreement, title), *_threshold_grids(agreement, title)]
    return [*grids, _ceiling_grid(agreement, title)] if agreement.ceiling else grids


def _ceiling_grid(agreement: Agreement, title: str) -> Grid:
    rows = [
        [
            " ".join(filter(None, (row["metric"], statistic_name(row["statistic"])))),
            with_interval(row),
            f"{row['n']:,}",
        ]
        for row in agreement.ceiling
    ]
    note = (
        "Hold a metric against a rater here, where both have the same target. "
        "Agreeing with the mean of all raters, as above, is easier."
    )
    caption = f"{title}: the ceiling, rater against rater"
    return Grid(caption, ["statistic", "value", "rows"], rows, [note])


def _gaps_shown(agreement: Agreement) -> tuple[list[Result], list[str]]:
    """Choose the paired tests to list, with the notes that they need."""
    shown, notes = agreement.comparisons, []
    if len(shown) > _MOST_GAPS:
        best = {row["level"]: row["metric"] for row in reversed(shown)}
        notes = [f"Of {len(shown):,} tests, these are the best metric's. The JSON has them all."]
        shown = [row for row in shown if row["metric"] == best[row["level"]]]
    disagreeing: dict[str, list[str]] = {}
    for row in shown:
        if "warning" in row:
            pair = f"{row['metric']} against {row['other']} by {row['level']}"
            disagreeing.setdefault(row["warning"], []).append(pair)
    return shown, notes + [f"{joined(pairs)}: {why}." for why, pairs in disagreeing.items()]


def detail_grids(agreement: Agreement) -> list[Grid]:
    shown, notes = _gaps_shown(agreement)
    gaps = [
        [
            *(row["level"], row["metric"], row["other"], statistic_name(row["statistic"])),
            with_interval(row, "difference"),
            *(p_value(row[kind]) for kind in ("p", "p_adjusted", "williams_p")),
            f"{row['n']:,}",
        ]
        for row in shown
    ]
    texts = [
        [
            *(row["metric"], row["id"] or row["place"], number(row["score"])),
            f"{row['rating']:.3g}",
            *(shortened(row.get(text), 300) for text in ("last_turn", "source", "response")),
        ]
        for row in agreement.disagreements
    ]
    gap_headers = ["level", "metric", "against", "on", "gap", "p", "Holm p", "Williams p", "n"]
    text_headers = ["metric", "row", "score", "rating", "last turn", "source", "response"]
    grids = [
        Grid("Where metric and ratings disagree most", text_headers, texts, page_only=True),
        Grid("Paired tests between metrics", gap_headers, gaps, notes, page_only=True),
    ]
    return [grid.without_empty_columns() for grid in grids if grid.rows]
