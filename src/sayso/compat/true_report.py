"""The report of TRUE's meta_evaluation_scores.py."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sayso.errors import InputError
from sayso.io.table import Table
from sayso.io.writers import write_table
from sayso.report.export import never_a_formula

_COLUMNS = {
    "accuracy": "accuracy",
    "roc_auc": "roc_auc",
    **{
        f"{name}_{figure}": prefix + figure
        for name, prefix in (("grounded", ""), ("ungrounded", "negative_"))
        for figure in ("precision", "recall", "f1")
    },
}


def write_true_report(path: Path, results: Sequence[Mapping[str, Any]]) -> None:
    if len({row["human"] for row in results}) > 1:
        raise InputError("--output_path holds the figures for one label. Give one --human.")
    by_metric: dict[str, dict[str, Mapping[str, Any]]] = {}
    for row in results:
        if row["level"] == "row":
            by_metric.setdefault(row["metric"], {})[row["statistic"]] = row
    rows = [
        {"metric": never_a_formula(metric)}
        | {column: _value(found[statistic]) for column, statistic in _COLUMNS.items()}
        for metric, found in by_metric.items()
        if found["accuracy"]["threshold_origin"] == "given"  # Not the baseline that sayso adds.
    ]
    write_table(path, Table.of(path.name, rows), as_suffix=".csv")


def _value(row: Mapping[str, Any]) -> Any:
    """TRUE writes an undefined precision, recall or F1 as 0."""
    return (
        0.0 if row["value"] is None and row["n"] and row["statistic"] != "roc_auc" else row["value"]
    )
