"""Correlations reported by Yeh, Eskenazi and Mehri (2021), to show beside our own."""

import csv
from functools import cache
from importlib.resources import files

CITATION = "Yeh, Eskenazi and Mehri, A Comprehensive Assessment of Dialog Evaluation Metrics, 2021"


@cache
def _cells() -> dict[tuple[str, str], dict[str, str]]:
    lines = files("sayso.datasets").joinpath("published.csv").read_text("utf-8").splitlines()
    return {(row["dataset"], row["metric"]): row for row in csv.DictReader(lines)}


def published_figure(dataset: str, metric: str, level: str, statistic: str) -> float | None:
    """Look up a metric's correlation, with default options, with a data set's main rating."""
    cell = _cells().get((dataset, metric), {}).get(f"{level}_{statistic}")
    return float(cell) if cell else None
