"""Penalised linear fits whose output runs from 0 to 1, and which can start from an earlier fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sayso.stats.arrays import Codes, Floats
from sayso.stats.correlation import mid_ranks

_LOGISTIC_TO_NORMAL = 1.7
_NEWTON_STEPS = 10


def _sigmoid(values: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(values / 2)


@dataclass(frozen=True)
class Linear:
    centre: Floats
    spread: Floats
    weights: Floats
    gain: float = 1.0
    offset: float = 0.0

    @classmethod
    def blank(cls, inputs: Floats) -> "Linear":
        spread = inputs.std(0)
        return cls(inputs.mean(0), np.where(spread > 1e-3, spread, 1), np.zeros(inputs.shape[1]))

    @classmethod
    def unpacked(cls, packed: Floats) -> "Linear":
        centre, spread, weights = packed[:-2].reshape(3, -1)
        return cls(centre, spread, weights, packed[-2], packed[-1])

    def packed(self) -> Floats:
        return np.concatenate([self.centre, self.spread, self.weights, [self.gain, self.offset]])

    def standardised(self, inputs: Floats) -> Floats:
        return (inputs - self.centre) / self.spread

    def __call__(self, inputs: Floats) -> Floats:
        return _sigmoid(self.standardised(inputs) @ self.weights * self.gain + self.offset)


def fit_ranks(
    inputs: Floats, ratings: Floats, groups: Codes, penalties: Sequence[float], start: Linear
) -> Linear:
    """Fit ranks within each group by ridge regression, shrinking towards `start`.

    Groups weigh alike, and may be rated on different scales. The output is roughly the share of
    these rows that a row beats.
    """
    standard = start.standardised(inputs)
    gram, moments = np.diag(np.asarray(penalties, float)), np.zeros(inputs.shape[1])
    labels = np.unique(groups)
    for rows in (groups == label for label in labels):
        ranks, centred = mid_ranks(ratings[rows]), standard[rows] - standard[rows].mean(0)
        if ranks.std():
            weight = len(ratings) / len(labels) / rows.sum()
            residuals = (ranks - ranks.mean()) / ranks.std() - centred @ start.weights
            gram += weight * centred.T @ centred
            moments += weight * centred.T @ residuals
    weights = start.weights + np.linalg.solve(gram, moments)
    predicted = standard @ weights
    gain = _LOGISTIC_TO_NORMAL / max(float(predicted.std()), 0.01)
    return replace(start, weights=weights, gain=gain, offset=-gain * float(predicted.mean()))


def fit_labels(inputs: Floats, labels: Floats, penalty: float, start: Linear) -> Linear:
    """Fit a logistic regression to labels of 0 and 1, shrinking towards `start`."""
    standard = np.column_stack([start.standardised(inputs), np.ones(len(inputs))])
    penalties = np.append(np.full(inputs.shape[1], penalty), 1e-3)
    weights = prior = np.append(start.weights, start.offset)
    for _ in range(_NEWTON_STEPS):
        chances = _sigmoid(standard @ weights)
        slope = standard.T @ (chances - labels) + penalties * (weights - prior)
        # The floor on each row's curvature keeps a confident wrong start from overshooting.
        curvature = (standard.T * np.maximum(chances * (1 - chances), 0.01)) @ standard
        weights = weights - np.linalg.solve(curvature + np.diag(penalties), slope)
    return replace(start, weights=weights[:-1], offset=float(weights[-1]))
