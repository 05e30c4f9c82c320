"""How well the raters agree with each other: the mark that a metric is held against."""

import numpy as np

from sayso.analysis.levels.base import Study, result
from sayso.analysis.summary import Result
from sayso.stats.correlation import WeightedSample
from sayso.stats.raters import alpha_from_sums, alpha_terms, one_against_rest
from sayso.stats.resampling import estimate

_STATISTICS = ("pearson", "spearman", "kendall")


def rater_agreement(study: Study) -> list[Result]:
    singles = study.rating.singles
    rows = np.flatnonzero((~np.isnan(singles)).sum(axis=1) > 1)
    if len(rows) < 2:
        return []
    found = {
        "krippendorff_alpha": study.clusters(rows).estimate_from_sums(
            alpha_terms(singles[rows]), alpha_from_sums
        )
    }
    one, rest, owners = one_against_rest(singles[rows])
    sample, clusters = WeightedSample(one, rest), study.clusters(rows[owners])
    values, replicates = clusters.bootstrap_rows(
        lambda weights: sample.compute(_STATISTICS, weights)
    )
    for statistic, value, draws in zip(_STATISTICS, values, replicates, strict=True):
        found[f"rater_vs_rest_{statistic}"] = estimate(value, draws, clusters.count)
    constant = "the ratings are all the same"
    return [
        {"human": study.rating.name}
        | result(statistic, figure, np.nan, constant if np.isnan(figure.value) else None)
        | {"n": len(rows), "dropped": len(singles) - len(rows)}
        for statistic, figure in found.items()
    ]
