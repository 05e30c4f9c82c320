"""The figures that only two-valued labels have."""

import math
from functools import partial

import numpy as np

from sayso.analysis.levels.base import Study, rare_class_warning, result, why_undefined
from sayso.analysis.measures import Measure
from sayso.analysis.summary import Result
from sayso.stats import classification
from sayso.stats.arrays import Floats
from sayso.stats.classification import THRESHOLD_STATISTICS, AveragePrecision
from sayso.stats.resampling import Estimate, estimate


def _figure(statistic: str, counts: Floats) -> Floats:
    return classification.threshold_statistics(counts)[statistic]


def label_results(study: Study, measure: Measure, threshold: float | None) -> list[Result]:
    """Without a threshold, each row is judged at one that was tuned on other items."""
    rows = study.rows(measure)
    scores, labels = measure.oriented[rows], study.rating.values[rows]
    counts = {"n": len(rows), "dropped": len(study.rows()) - len(rows)} | rare_class_warning(labels)
    clusters, positive = study.clusters(rows), labels == 1
    undefined, sign = Estimate(math.nan), -1 if measure.higher_is_better is False else 1

    reason = why_undefined(scores, labels, "roc_auc")
    found = undefined
    if not reason:
        value, replicates = clusters.bootstrap_rows(AveragePrecision(scores, positive))
        found = estimate(float(value), replicates, clusters.count)
    results = [result("average_precision", found, math.nan, reason) | counts]

    predicted = None
    if threshold is not None and len(rows):
        predicted = scores > sign * threshold
    elif not reason:
        predicted = classification.cross_fitted_predictions(scores, positive, clusters)
    notes = {
        "threshold": threshold
        if threshold is not None
        else sign * classification.tune_threshold(scores, positive),
        "threshold_origin": "tuned" if threshold is None else "given",
    }
    for statistic in THRESHOLD_STATISTICS:
        found, why = undefined, reason or "too few items to tune a threshold; give --thresholds"
        if predicted is not None:
            outcomes = classification.outcomes(predicted, positive)
            found = clusters.estimate_from_sums(outcomes, partial(_figure, statistic))
            why = "no row is in that class, or predicted to be" if np.isnan(found.value) else ""
        results.append(result(statistic, found, math.nan, why) | counts | notes)
    return results
