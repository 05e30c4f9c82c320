"""The mean that people would give, from a few of their labels and a metric's scores on all rows.

This is the regression estimator of survey sampling, also called prediction-powered inference: the
mean of the predicted labels, plus the weighted mean of the predictions' errors. Its interval is
about new items, so it holds the chance in the log as well as the chance in the labels.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sayso.stats.arrays import Codes, Floats
from sayso.stats.bounds import Scale
from sayso.stats.prediction import predict_labels
from sayso.stats.resampling import Estimate
from sayso.stats.score_interval import ErrorShape, Headroom, error_shape

Z_95 = 1.959963984540054
_FEWEST_TO_PREDICT = 8
_LARGEST_Z = 7.0


@dataclass(frozen=True)
class CorrectedMean:
    value: float
    """Which chance can take beyond the scale."""
    predicted: Floats
    """Each item's share of the estimate's error, through its predicted labels."""
    residuals: Floats
    """And through the errors of those predictions, where it has labels."""
    weights: Floats
    """Each item's share of the labels' weight."""
    below: tuple[Headroom, ...]
    above: tuple[Headroom, ...]
    scale: Scale
    labelled: int
    labelled_items: int
    pass_fail: float
    """The share of labels that are a pass or failure, and alone in their item."""
    spent: int = 0
    """For a difference, the degrees of freedom that its fitting took."""

    @property
    def errors(self) -> Floats:
        return self.predicted + self.residuals

    @cached_property
    def _shape(self) -> ErrorShape:
        return error_shape(self.errors, self.residuals, self.weights, self.pass_fail)

    def _within_scale(self, value: float) -> float:
        return min(max(value, self.scale[0]), self.scale[1])

    def _bound(self, sign: int, z: float) -> float:
        unseen = max(room.unseen(z) for room in (self.above if sign > 0 else self.below))
        margin = self._shape.margin(sign, z)
        if self.spent:
            # A difference's variance need not shrink towards 0, whatever its skewness suggests.
            items, variance = self.labelled_items, float(self.errors @ self.errors)
            student = ErrorShape(variance * (1 + self.spent / (items - 1)), freedom=items - 1)
            margin = max(margin, student.margin(sign, z))
        ends = self.value + sign * margin, self._within_scale(self.value) + sign * unseen
        return self._within_scale(max(ends) if sign > 0 else min(ends))

    def estimate(self) -> Estimate:
        if not self.labelled_items:
            return Estimate(math.nan)
        value = self._within_scale(self.value)
        if self.labelled_items < 2:
            return Estimate(value, *self.scale)
        error = math.sqrt(self._shape.variance)
        return Estimate(value, self._bound(-1, Z_95), self._bound(1, Z_95), error)

    def p(self) -> float:
        """Test a difference: return the level at which its interval reaches 0."""
        from scipy.optimize import brentq
        from scipy.special import ndtr

        if self.labelled_items < 2:
            return math.nan
        sign = 1 if self.value > 0 else -1

        def gap(z: float) -> float:
            return sign * self._bound(-sign, z)

        if gap(0) <= 0:
            return 1.0
        return float(2 * ndtr(-_LARGEST_Z if gap(_LARGEST_Z) > 0 else -brentq(gap, 0, _LARGEST_Z)))


def label_weights(probabilities: Floats | None, labelled: Codes) -> Floats:
    """Weigh each labelled row by the rows that it stands for. The weights add up to 1."""
    weights = np.ones(len(labelled)) if probabilities is None else 1 / probabilities[labelled]
    return np.asarray(weights / weights.sum())


def corrected_mean(
    labels: Floats,
    scores: Floats | None,
    clusters: Codes,
    probabilities: Floats | None = None,
    systems: Codes | None = None,
    scale: Scale = (0, 1),
) -> CorrectedMean:
    """Estimate the mean label. Each array has an entry for each row, NaN where there is none.

    With no `scores` the labels stand alone, and with no `probabilities` they are a simple random
    sample. `clusters` number the independent items from 0.
    """
    labelled, count = np.flatnonzero(~np.isnan(labels)), int(clusters.max(initial=-1)) + 1
    if not len(labelled):
        nothing = np.zeros(count)
        return CorrectedMean(math.nan, nothing, nothing, nothing, (), (), scale, 0, 0, 0)
    values, weights = labels[labelled], label_weights(probabilities, labelled)

    def by_item(terms: Floats | float) -> Floats:
        return np.asarray(np.bincount(clusters[labelled], weights * terms, count))

    def headroom(end: float) -> Headroom:
        room = by_item(np.abs(end - np.clip(centre + held_out, *scale)))
        return Headroom(float(room.sum()), float(room @ room))

    shares = by_item(1)
    items = int(np.count_nonzero(shares))
    if scores is None or items < _FEWEST_TO_PREDICT:
        fitted, held_out = np.zeros(len(labels)), np.zeros(len(labelled))
    else:
        fitted, held_out = predict_labels(labels, weights, scores, clusters, systems)
    value = float(values[0] + weights @ (values - values[0] - fitted[labelled]))
    # A model's errors on its own labels would be too small.
    fitted[labelled] = held_out
    centre = float(values[0] + weights @ (values - values[0] - held_out))
    return CorrectedMean(
        value,
        predicted=np.bincount(clusters, fitted - fitted.mean(), count) / len(labels),
        residuals=by_item(values - held_out - centre),
        weights=shares,
        below=(headroom(scale[0]),),
        above=(headroom(scale[1]),),
        scale=scale,
        labelled=len(labelled),
        labelled_items=items,
        pass_fail=items / len(labelled) if np.isin(values, scale).all() else 0,
    )


def corrected_difference(old: CorrectedMean, new: CorrectedMean) -> CorrectedMean:
    """Estimate `new` less `old`, whose items are numbered alike.

    Each side was corrected by its own labels, so a metric that favours one side gains it nothing.
    """
    count = max(len(old.weights), len(new.weights))

    def both(name: str) -> tuple[Floats, Floats]:
        first, second = getattr(old, name), getattr(new, name)
        return np.pad(first, (0, count - len(first))), np.pad(second, (0, count - len(second)))

    predicted, residuals, weights = both("predicted"), both("residuals"), both("weights")
    return CorrectedMean(
        new.value - old.value,
        predicted=predicted[1] - predicted[0],
        residuals=residuals[1] - residuals[0],
        weights=(weights[0] + weights[1]) / 2,
        below=new.below + old.above,
        above=new.above + old.below,
        scale=(new.scale[0] - old.scale[1], new.scale[1] - old.scale[0]),
        labelled=old.labelled + new.labelled,
        labelled_items=min(old.labelled_items, new.labelled_items),
        pass_fail=min(old.pass_fail, new.pass_fail),
        spent=1,
    )


def useful_share(alone: CorrectedMean, corrected: CorrectedMean) -> float:
    """Find how much of the metric's correction narrows a difference most.

    Where both sides of an item are labelled and mostly agree, the metric's noise can outweigh it.
    """
    change = corrected.errors - alone.errors
    spread = float(change @ change)
    return float(np.clip(-(alone.errors @ change) / spread, 0, 1)) if spread else 0.0


def blended(
    alone: CorrectedMean, corrected: CorrectedMean, share: float | None = None
) -> CorrectedMean:
    """Use a share of the metric's correction: by default, the useful one."""
    if np.array_equal(corrected.errors, alone.errors):
        return corrected
    share = useful_share(alone, corrected) if share is None else share
    return replace(
        corrected,
        value=alone.value + share * (corrected.value - alone.value),
        predicted=share * corrected.predicted,
        residuals=alone.residuals + share * (corrected.residuals - alone.residuals),
        # Tuning the share makes the errors look smaller, and the estimate less steady.
        spent=corrected.spent + 2,
    )
