"""The figures that only two-valued labels have."""

import math

import numpy as np

from sayso.analysis.levels.base import Study, rare_class_warning, result, why_undefined
from sayso.analysis.summary import Result
from sayso.scoring.measure import Measure
from sayso.stats import classification
from sayso.stats.agreement_bounds import with_binomial
from sayso.stats.arrays import Flags, Floats
from sayso.stats.classification import THRESHOLD_STATISTICS, AveragePrecision, threshold_estimates
from sayso.stats.resampling import Clusters, Estimate, estimate

CONFUSION = ("true_positives", "false_positives", "false_negatives", "true_negatives")
_UNDEFINED = Estimate(math.nan)
_WIDE_GAP = 0.1
_MOST_STEPS_OF_A_SCALE = 11


def _cross_fitted(
    scores: Floats, positive: Flags, clusters: Clusters, tuned: float
) -> dict[str, Estimate]:
    """Judge each row at a threshold tuned on other items.

    The folds' thresholds differ from `tuned`, the one that is reported, and trade the two recalls
    differently. So each interval is stretched over that threshold's as well.
    """
    predicted = classification.cross_fitted_predictions(scores, positive, clusters)
    if predicted is None:
        return {}
    reported = threshold_estimates(scores > tuned, positive, clusters)
    return {
        name: Estimate(
            held_out.value,
            float(np.fmin(held_out.low, reported[name].low)),
            float(np.fmax(held_out.high, reported[name].high)),
        )
        for name, held_out in threshold_estimates(predicted, positive, clusters).items()
    }


def _middle_of_wide_gap(scores: Floats, threshold: float) -> float | None:
    """TRUE's rule gives an observed score, so a new row just above it passes."""
    distinct = np.unique(scores)
    above = distinct[distinct > threshold]
    if len(distinct) <= _MOST_STEPS_OF_A_SCALE or not len(above):
        return None
    gap = float(above[0]) - threshold
    return threshold + gap / 2 if gap > _WIDE_GAP * np.ptp(distinct) else None


def _kappa_result(predicted: Flags, positive: Flags, clusters: Clusters) -> Result:
    kinds = classification.outcomes(predicted, positive)
    found = classification.kappa_estimate(kinds, clusters)
    why = "the verdicts and the labels are all the same" if math.isnan(found.value) else None
    confusion = dict(zip(CONFUSION, kinds.sum(axis=0).astype(int).tolist(), strict=True))
    return result("kappa", found, math.nan, why) | confusion


def label_results(study: Study, measure: Measure, threshold: float | None) -> list[Result]:
    rows = study.rows(measure)
    scores, labels = measure.oriented[rows], study.rating.values[rows]
    counts = {"n": len(rows), "dropped": len(study.rows()) - len(rows)} | rare_class_warning(labels)
    clusters, positive = study.clusters(rows), labels == 1
    sign = -1 if measure.higher_is_better is False else 1

    found, reason = _UNDEFINED, why_undefined(scores, labels, "roc_auc")
    if not reason:
        value, replicates = clusters.bootstrap_rows(AveragePrecision(scores, positive))
        found = estimate(float(value), replicates, clusters.count)
        found = with_binomial(found, clusters.worth(positive))
    results = [result("average_precision", found, math.nan, reason) | counts]

    notes: Result
    if threshold is None:
        tuned = classification.tune_threshold(scores, positive)
        figures = {} if reason else _cross_fitted(scores, positive, clusters, tuned)
        notes = {"threshold": sign * tuned if figures else math.nan, "threshold_origin": "tuned"}
        if figures and (middle := _middle_of_wide_gap(scores, tuned)) is not None:
            notes["threshold_gap_middle"] = sign * middle
    else:
        figures = (
            threshold_estimates(scores > sign * threshold, positive, clusters) if len(rows) else {}
        )
        notes = {"threshold": threshold, "threshold_origin": "given"}
    for statistic in THRESHOLD_STATISTICS:
        found, why = _UNDEFINED, reason or "too few items to tune a threshold; give --thresholds"
        if figures:
            found = figures[statistic]
            why = "no row is in that class, or predicted to be" if math.isnan(found.value) else ""
        results.append(result(statistic, found, math.nan, why) | counts | notes)
    is_verdict = np.isin(scores * sign, (0, 1)).all()
    if len(rows) and (is_verdict or threshold is not None):
        predicted = scores > sign * (0.5 if threshold is None else threshold)
        results.append(_kappa_result(predicted, positive, clusters) | counts)
    return results
