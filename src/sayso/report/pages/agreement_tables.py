"""Tables of agreement with one rating."""

from collections.abc import Sequence

from sayso.analysis.agreement import Agreement
from sayso.analysis.summary import Result
from sayso.report.document import DASH, Grid, number, p_value, shortened, with_interval
from sayso.stats.correlation import CORRELATIONS

STATISTIC_NAMES = {
    "pearson": "Pearson",
    "spearman": "Spearman",
    "kendall": "Kendall",
    "roc_auc": "ROC AUC",
    "f1": "F1",
    "krippendorff_alpha": "Krippendorff's alpha",
    **{
        f"rater_vs_rest_{name}": f"one rater against the rest, {name.title()}"
        for name in CORRELATIONS
    },
}
LEVEL_NAMES = {
    "row": "row level (all rows pooled)",
    "item": "item level (within each item, then averaged)",
    "system": "system level (system means)",
}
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
    if row is None:
        return DASH
    published = f" (published {number(row['published'])})" if "published" in row else ""
    return with_interval(row) + published


def _reasons(rows: Sequence[Result]) -> list[str]:
    return list(
        dict.fromkeys(f"{row['metric']}: {row['reason']}." for row in rows if "reason" in row)
    )


def _level_grid(agreement: Agreement, level: str, title: str, extra: Sequence[Result]) -> Grid:
    rows = [
        r for r in (*agreement.results, *extra) if r["level"] == level and r["statistic"] in _RANKED
    ]
    statistics, headline = (
        list(dict.fromkeys(r["statistic"] for r in rows)),
        agreement.headline[level],
    )
    body = []
    for cells in _by_metric(rows, agreement.ranking(level)):
        main = cells[headline]
        figures = [_cell(cells.get(statistic)) for statistic in statistics]
        counts = [f"{main['n']:,}", f"{main.get('dropped', 0):,}"]
        body.append(
            [str(main.get("rank", DASH)), metric_name(main), *figures, p_value(main["p"]), *counts]
        )
    notes = [
        f"Rank, p and n are for {statistic_name(headline)}. No paired test separates metrics that "
        "share a rank.",
        *dict.fromkeys(f"Warning: {row['warning']}." for row in rows if "warning" in row),
        *_reasons(rows),
    ]
    headers = ["rank", "metric", *map(statistic_name, statistics), "p", f"n {level}s", "dropped"]
    return Grid(f"{title}: {LEVEL_NAMES[level]}", headers, body, notes)


def _threshold_grids(agreement: Agreement, title: str) -> list[Grid]:
    rows = [row for row in agreement.results if "threshold" in row]
    overall, by_class = [], []
    for cells in _by_metric(rows, agreement.ranking("row")):
        main = cells["accuracy"]
        sign = "<" if main.get("negated") else ">"
        rule = f"{sign} {number(main['threshold'])} ({main['threshold_origin']})"
        figures = map(_cell, (main, cells["balanced_accuracy"]))
        overall.append([metric_name(main), rule, *figures, f"{main['n']:,}"])
        by_class += [
            [
                metric_name(main),
                name,
                *(_cell(cells[prefix + s]) for s in ("precision", "recall", "f1")),
            ]
            for name, prefix in (("positive", ""), ("negative", "negative_"))
        ]
    notes = _reasons(rows)
    if any(row["threshold_origin"] == "tuned" for row in rows):
        notes.append(
            "A tuned threshold is the one to use next. The figures judge each row at a threshold "
            "tuned on other items."
        )
    headers = ["metric", "positive if", "accuracy", "balanced accuracy", "n rows"]
    grids = [
        Grid(f"{title}: at a threshold", headers, overall, notes),
        Grid(f"{title}: each class", ["metric", "class", "precision", "recall", "F1"], by_class),
    ]
    return grids if rows else []


def agreement_grids(agreement: Agreement, title: str, inapplicable: Sequence[Result]) -> list[Grid]:
    grids = [_level_grid(agreement, level, title, inapplicable) for level in agreement.headline]
    grids[1:1] = _threshold_grids(agreement, title)
    if agreement.ceiling:
        rows = [
            [statistic_name(row["statistic"]), with_interval(row), f"{row['n']:,}"]
            for row in agreement.ceiling
        ]
        grids.append(
            Grid(f"{title}: the ceiling, rater against rater", ["", "value", "n rows"], rows)
        )
    return grids


def detail_grids(agreement: Agreement) -> list[Grid]:
    gaps = [
        [
            *(row["level"], row["metric"], row["other"], statistic_name(row["statistic"])),
            with_interval(row, "difference"),
            *(p_value(row[kind]) for kind in ("p", "p_adjusted", "williams_p")),
            f"{row['n']:,}",
        ]
        for row in agreement.comparisons
    ]
    texts = [
        [
            *(
                row["metric"],
                row["id"] or row["place"],
                number(row["score"]),
                f"{row['rating']:.3g}",
            ),
            *(shortened(row["last_turn"]), shortened(row["response"])),
        ]
        for row in agreement.disagreements
    ]
    gap_headers = ["level", "metric", "against", "on", "gap", "p", "Holm p", "Williams p", "n"]
    text_headers = ["metric", "row", "score", "rating", "last turn", "response"]
    grids = [
        Grid("Where metric and raters disagree most", text_headers, texts, page_only=True),
        Grid("Paired tests between metrics", gap_headers, gaps, page_only=True),
    ]
    return [grid for grid in grids if grid.rows]
