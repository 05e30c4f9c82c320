"""How well the raters agree with each other, and how a metric does in one rater's place."""

import math
from collections.abc import Sequence

import numpy as np

from sayso.analysis.levels.base import Study, result, why_undefined
from sayso.analysis.summary import Result
from sayso.scoring.measure import Measure
from sayso.stats.agreement_bounds import allowing_for_unseen, with_some_width
from sayso.stats.arrays import Codes
from sayso.stats.correlation import WeightedSample
from sayso.stats.raters import alpha_from_sums, alpha_terms, one_against_rest
from sayso.stats.resampling import Estimate, estimate

_STATISTICS = ("pearson", "spearman", "kendall")
_CONSTANT = "the ratings are all the same"


def rater_agreement(study: Study, measures: Sequence[Measure], statistic: str) -> list[Result]:
    rows = np.flatnonzero(np.bincount(study.rating.singles.rows) > 1)
    if len(rows) < 2:
        return []
    found = _results(study, None, rows, _among_raters(study, rows), _CONSTANT)
    statistic = statistic if statistic in _STATISTICS else "spearman"
    for measure in measures:
        scored = np.intersect1d(rows, study.rows(measure))
        if len(scored) > 1 and not measure.per_system and not measure.is_baseline:
            figures = _as_a_rater(study, measure, scored, statistic)
            reason = why_undefined(measure.values[scored], study.rating.values[scored], statistic)
            found += _results(study, measure.label, scored, figures, reason or _CONSTANT)
    return found


def _among_raters(study: Study, rows: Codes) -> dict[str, Estimate]:
    singles, texts = study.rating.singles.take(rows), study.clusters(rows)
    alpha = texts.estimate_from_sums(alpha_terms(singles), alpha_from_sums)
    found = {"krippendorff_alpha": alpha}
    single, rest, owners = one_against_rest(singles)
    sample, clusters = WeightedSample(single, rest), study.clusters(rows[owners])
    values, replicates = clusters.bootstrap_rows(
        lambda weights: sample.compute(_STATISTICS, weights)
    )
    for statistic, value, draws in zip(_STATISTICS, values, replicates, strict=True):
        found[f"rater_vs_rest_{statistic}"] = estimate(value, draws, clusters.count)
    return {
        name: allowing_for_unseen(figure, 0, texts.effective_items)
        for name, figure in found.items()
    }


def _as_a_rater(study: Study, measure: Measure, rows: Codes, statistic: str) -> dict[str, Estimate]:
    """Give a measure the rater's target. The mean of all raters is less noisy, and so easier."""
    single, rest, owners = one_against_rest(study.rating.singles.take(rows))
    samples = [WeightedSample(side, rest) for side in (measure.oriented[rows][owners], single)]
    clusters = study.clusters(rows[owners])
    (own, raters), (own_draws, raters_draws) = clusters.bootstrap_rows(
        lambda weights: np.concatenate([sample.compute([statistic], weights) for sample in samples])
    )
    alone = estimate(own, own_draws, clusters.count)
    gap = estimate(own - raters, own_draws - raters_draws, clusters.count)
    items = study.clusters(rows).effective_items
    return {
        f"metric_vs_rest_{statistic}": allowing_for_unseen(alone, 0, items),
        f"metric_minus_rater_{statistic}": with_some_width(gap, items),
    }


def _results(
    study: Study, metric: str | None, rows: Codes, figures: dict[str, Estimate], reason: str
) -> list[Result]:
    return [
        {"human": study.rating.name, "metric": metric}
        | result(statistic, figure, math.nan, reason if math.isnan(figure.value) else None)
        | {"n": len(rows), "dropped": len(study.rating.values) - len(rows)}
        for statistic, figure in figures.items()
    ]
