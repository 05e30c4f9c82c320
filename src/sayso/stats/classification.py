"""Scores against two-valued labels. A score above the threshold predicts the positive class."""

import math
from typing import NamedTuple

import numpy as np

from sayso.stats.arrays import Flags, Floats, GroupSums, dense_codes, ratio
from sayso.stats.bounds import bounded_mean, mean_of_independent, stretched
from sayso.stats.resampling import CONFIDENCE, Clusters, Estimate, estimate

THRESHOLD_STATISTICS = (
    *("accuracy", "balanced_accuracy", "precision", "recall", "f1"),
    *("negative_precision", "negative_recall", "negative_f1"),
)
FOLDS = 5


class AveragePrecision:
    """Precision summed over the steps of recall, under many weightings of the rows."""

    def __init__(self, scores: Floats, positive: Flags) -> None:
        levels, count = dense_codes(-scores)
        self._all, self._positive = GroupSums(levels, count), GroupSums(levels, count, positive)

    def __call__(self, weights: Floats) -> Floats:
        found = self._positive(weights)
        precision = np.nan_to_num(ratio(found.cumsum(axis=0), self._all(weights).cumsum(axis=0)))
        return ratio((found * precision).sum(axis=0), found.sum(axis=0))


def outcomes(predicted: Flags, positive: Flags) -> Floats:
    """Mark each row as a true positive, false positive, false negative or true negative."""
    kinds = [a & b for a in (predicted, ~predicted) for b in (positive, ~positive)]
    return np.column_stack(kinds).astype(float)


def threshold_statistics(counts: Floats) -> dict[str, Floats]:
    """Compute the figures from the sums of `outcomes`, given as four rows."""
    hit, false_alarm, miss, rejection = counts
    figures = {"accuracy": ratio(hit + rejection, counts.sum(axis=0))}
    classes = {"": (hit, false_alarm, miss), "negative_": (rejection, miss, false_alarm)}
    for prefix, (right, wrongly_in, wrongly_out) in classes.items():
        figures[prefix + "precision"] = ratio(right, right + wrongly_in)
        figures[prefix + "recall"] = ratio(right, right + wrongly_out)
        figures[prefix + "f1"] = ratio(2 * right, 2 * right + wrongly_in + wrongly_out)
    figures["balanced_accuracy"] = (figures["recall"] + figures["negative_recall"]) / 2
    return figures


def threshold_estimates(
    predicted: Flags, positive: Flags, clusters: Clusters
) -> dict[str, Estimate]:
    """Give each figure with an interval that holds where a class, or an error, is rare."""
    kinds = outcomes(predicted, positive)
    hit, false_alarm, miss, rejection = kinds.T.astype(bool)

    def share(right: Flags, wrong: Flags) -> Estimate:
        among = right | wrong
        sizes = clusters.sums(among.astype(float))
        return bounded_mean(
            clusters.sums(right.astype(float)), sizes, (0, 1), clusters.worth(among)
        )

    found = {"accuracy": share(hit | rejection, false_alarm | miss)}
    classes = {"": (hit, false_alarm, miss), "negative_": (rejection, miss, false_alarm)}
    for prefix, (right, wrongly_in, wrongly_out) in classes.items():
        found[prefix + "precision"] = share(right, wrongly_in)
        found[prefix + "recall"] = share(right, wrongly_out)
        found[prefix + "f1"] = f1_from_overlap(share(right, wrongly_in | wrongly_out))
    sums = clusters.sums(kinds)
    draws = threshold_statistics(clusters.bootstrap(lambda drawn: sums.T @ drawn))
    balanced = mean_of_independent([found["recall"], found["negative_recall"]])
    # The bootstrap sees what the two recalls' own intervals do not: items with both classes.
    resampled = estimate(balanced.value, draws["balanced_accuracy"], clusters.count)
    found["balanced_accuracy"] = stretched(resampled, balanced.low, balanced.high)
    values = threshold_statistics(sums.sum(axis=0))
    return {
        name: Estimate(float(values[name]), *(figure[1:3] if clusters.count > 1 else ()))
        for name, figure in found.items()
    }


def _kappa(counts: Floats) -> Floats:
    hit, false_alarm, miss, rejection = counts
    by_chance = (hit + false_alarm) * (false_alarm + rejection) + (hit + miss) * (miss + rejection)
    return ratio(2 * (hit * rejection - miss * false_alarm), by_chance)


def kappa_estimate(kinds: Floats, clusters: Clusters) -> Estimate:
    """Give Cohen's kappa of `outcomes`.

    The bootstrap keeps an item's rows together, but never draws an outcome that the sample lacks.
    So its interval is stretched over that of Jeffreys's posterior for the four counts.
    """
    found = clusters.estimate_from_sums(kinds, _kappa)
    if math.isnan(found.value) or clusters.count < 2:
        return Estimate(found.value)
    shape = (4, clusters.resampling.resamples)
    draws = clusters.resampling.generator(7).gamma(kinds.sum(axis=0)[:, None] + 0.5, size=shape)
    low, high = np.quantile(_kappa(draws), [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    ends = np.clip([np.fmin(found.low, low), np.fmax(found.high, high)], -1, 1)
    return Estimate(found.value, min(ends[0], found.value), max(ends[1], found.value))


def f1_from_overlap(overlap: Estimate) -> Estimate:
    """F1 rises with the hits' share of all that is predicted or true, which is a proportion."""
    return Estimate(*(2 * share / (1 + share) for share in overlap[:3]))


class Sweep(NamedTuple):
    thresholds: Floats
    """Minus infinity, then each distinct score in ascending order."""
    figures: dict[str, Floats]


def sweep(scores: Floats, positive: Flags) -> Sweep:
    thresholds = np.concatenate([[-np.inf], np.unique(scores)])
    miss, rejection = (
        np.searchsorted(np.sort(scores[rows]), thresholds, side="right")
        for rows in (positive, ~positive)
    )
    counts = [positive.sum() - miss, (~positive).sum() - rejection, miss, rejection]
    return Sweep(thresholds, threshold_statistics(np.array(counts, dtype=float)))


def tune_threshold(scores: Floats, positive: Flags) -> float:
    """Find the lowest score that maximises the geometric mean of the two recalls (TRUE's rule)."""
    if positive.all() or not positive.any():
        return math.nan
    thresholds, figures = sweep(scores, positive)
    product = (figures["recall"] * figures["negative_recall"])[1:]
    return float(thresholds[1:][np.argmax(product >= product.max() - 1e-12)])


def cross_fitted_predictions(scores: Floats, positive: Flags, clusters: Clusters) -> Flags | None:
    """Predict each row with a threshold tuned on other clusters. None if there are too few."""
    order = clusters.resampling.generator(3).permutation(clusters.count)
    # Dealing the clusters out in order of their labels puts both classes in every fold.
    share = clusters.sums(positive.astype(float)) / np.bincount(clusters.of_row)
    order = order[np.argsort(share[order], kind="stable")]
    folds = (np.argsort(order) % FOLDS)[clusters.of_row]
    predicted = np.zeros(len(scores), dtype=bool)
    for fold in np.unique(folds):
        held_out = folds == fold
        threshold = tune_threshold(scores[~held_out], positive[~held_out])
        if math.isnan(threshold):
            return None
        predicted[held_out] = scores[held_out] > threshold
    return predicted
