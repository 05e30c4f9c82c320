"""Plots of agreement with one rating."""

import numpy as np

from sayso.analysis.agreement import Agreement
from sayso.report import plots
from sayso.report.document import Plot
from sayso.report.pages.agreement_tables import metric_name, statistic_name
from sayso.stats.classification import Sweep, sweep
from sayso.stats.correlation import chance_level


def interval_plots(agreement: Agreement, title: str) -> list[Plot]:
    found = []
    for level, statistic in agreement.headline.items():
        ranking = agreement.ranking(level)
        crosses = " (× published)" if any("published" in row for row in ranking) else ""
        found += plots.intervals(
            f"{title}: {level} level{crosses}",
            [(metric_name(row), row) for row in ranking],
            axis=statistic_name(statistic),
            line=chance_level(statistic),
        )
    return found


def detail_plots(agreement: Agreement, title: str) -> list[Plot]:
    study = agreement.study
    scatters, by_threshold, sweeps = [], [], {}
    thresholds = {
        row["metric"]: row["threshold"] for row in agreement.results if "threshold" in row
    }
    for measure in agreement.measures:
        rows = study.rows(measure)
        if measure.per_system or not len(rows):
            continue
        ratings = study.rating.values[rows]
        scatters.append(
            plots.scatter(
                f"{title}: ratings against {measure.label}",
                measure.values[rows],
                ratings,
                x_axis=measure.label,
                y_axis=study.rating.name,
                jitter=len(np.unique(ratings)) <= 20,
            )
        )
        if study.rating.is_binary and 0 < ratings.mean() < 1:
            sweeps[measure.label] = swept = sweep(measure.oriented[rows], ratings == 1)
            if not measure.is_baseline:
                sign = -1 if measure.higher_is_better is False else 1
                caption = f"{title}: thresholds for {measure.label}"
                by_threshold.append(
                    _against_threshold(caption, swept, sign, thresholds.get(measure.label))
                )
    return [*(_curves(sweeps, title) if sweeps else []), *by_threshold, *scatters]


def _curves(sweeps: dict[str, Sweep], title: str) -> list[Plot]:
    figures = {label: swept.figures for label, swept in sweeps.items()}
    roc = {
        label: (1 - rates["negative_recall"], rates["recall"]) for label, rates in figures.items()
    }
    return [
        plots.curves(
            f"{title}: ROC curves",
            roc,
            x_axis="false positive rate",
            y_axis="true positive rate",
            diagonal=True,
        ),
        *(
            plots.curves(
                f"{title}: precision and recall, {name} class",
                {
                    label: (f[prefix + "recall"], f[prefix + "precision"])
                    for label, f in figures.items()
                },
                x_axis="recall",
                y_axis="precision",
                steps=steps,
            )
            for name, prefix, steps in (
                ("positive", "", "steps-post"),
                ("negative", "negative_", "steps-pre"),
            )
        ),
    ]


def _against_threshold(caption: str, swept: Sweep, sign: int, threshold: float | None) -> Plot:
    lines = {
        f"{name} {figure}": (sign * swept.thresholds[1:], swept.figures[prefix + figure][1:])
        for name, prefix in (("positive", ""), ("negative", "negative_"))
        for figure in ("precision", "recall")
    }
    return plots.curves(
        caption,
        lines,
        x_axis="threshold",
        y_axis="",
        steps="steps-post",
        paired=True,
        mark=threshold,
    )
