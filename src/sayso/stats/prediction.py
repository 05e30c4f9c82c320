"""Predicting people's labels from a metric's scores, with few labels to learn from."""

from itertools import product
from typing import NamedTuple

import numpy as np

from sayso.stats.arrays import ROUNDING_NOISE, Codes, Floats, dense_codes, unit_scale

_FOLDS = 20
_WAVES = np.arange(1, 6)
_MOST_SYSTEMS = 30
_LINE, _CURVE, _UNSCORED, _SYSTEM = range(4)
# The candidate models: for each kind of feature, the prior variance of its effect over the noise's.
_PRIORS = np.array(list(product((0, 0.7), (0, 0.7), (1,), (0, 0.3))))


class Prediction(NamedTuple):
    """How far each row's label is expected to lie from the mean of all rows' labels."""

    fitted: Floats
    """For every row, from all the labels."""
    held_out: Floats
    """For each labelled row, from a model that saw no label of its item."""


def _curves(scores: Floats) -> Floats:
    """Smooth functions of a score's rank, the more wavy the smaller."""
    _, codes, counts = np.unique(scores, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2) / len(scores)
    return np.asarray((np.cos(np.pi * np.outer(ranks, _WAVES)) * _WAVES**-1.5)[codes])


def _features(scores: Floats, systems: Codes | None, labelled: Codes) -> tuple[Floats, Codes]:
    """Return features that average 0 over all rows, and the kind of each."""
    is_scored = np.isfinite(scores)
    blocks = {_UNSCORED: 1.0 - is_scored[:, None]}
    if len(seen := scores[labelled][is_scored[labelled]]):
        # No label says what a score beyond these means.
        within = np.clip(scores[is_scored], seen.min(), seen.max())
        line = unit_scale(within - within[0])[:, None]
        for kind, values in ((_LINE, line), (_CURVE, _curves(within))):
            values = values - values.mean(axis=0)
            spread = np.sqrt(np.vdot(values, values) / len(values))
            blocks[kind] = np.zeros((len(scores), values.shape[1]))
            blocks[kind][is_scored] = values / spread if spread > ROUNDING_NOISE else 0
    if systems is not None and 1 < len(names := np.unique(systems[labelled])) <= _MOST_SYSTEMS:
        blocks[_SYSTEM] = (systems[:, None] == names).astype(float)
    features = np.hstack(list(blocks.values()))
    kinds = np.repeat(list(blocks), [block.shape[1] for block in blocks.values()])
    return features - features.mean(axis=0), kinds


def _averaged_slopes(moments: Floats, priors: Floats, items: Floats) -> Floats:
    """Fit each candidate's ridge regression to each set of moments, and average by evidence.

    `moments` are the weighted sums of products of (1, features, label).
    """
    totals = moments[:, 0, 1:]
    centred = moments[:, 1:, 1:] - totals[:, :, None] * totals[:, None, :] / moments[:, :1, :1]
    roots = np.sqrt(priors)
    grams = centred[:, None, :-1, :-1] * (roots[:, :, None] * roots[:, None, :])
    grams += np.eye(priors.shape[1])
    targets, spread = centred[:, None, :-1, -1] * roots, centred[:, -1, -1:]
    slopes = np.linalg.solve(grams, targets[..., None])[..., 0]
    unexplained = np.maximum(spread - (slopes * targets).sum(axis=-1), ROUNDING_NOISE)
    evidence = -(np.linalg.slogdet(grams)[1] + (items[:, None] - 1) * np.log(unexplained)) / 2
    shares = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return np.asarray(np.einsum("fc,fcp->fp", shares, slopes * roots))


def predict_labels(
    labels: Floats, weights: Floats, scores: Floats, clusters: Codes, systems: Codes | None = None
) -> Prediction:
    """Regress labels, which are NaN where there is none, on the scores and the systems.

    `weights` has one for each labelled row. At least two items must be labelled.
    """
    labelled = np.flatnonzero(~np.isnan(labels))
    features, kinds = _features(scores, systems, labelled)
    priors = (_PRIORS if _SYSTEM in kinds else _PRIORS[_PRIORS[:, _SYSTEM] == 0])[:, kinds]
    own, values = features[labelled], labels[labelled] - labels[labelled].mean()
    spread = float(values.std()) or 1.0

    items, count = dense_codes(clusters[labelled])
    fold_count = min(count, _FOLDS)
    folds = items % fold_count
    # The labels count for no more than their items are worth.
    shares = np.bincount(items, weights) / weights.sum()
    weights = weights / weights.sum() / (shares @ shares)

    rows = np.column_stack([np.ones(len(own)), own, values / spread])
    weighted, members = rows.T * weights, folds == np.arange(fold_count)[:, None]
    by_fold = np.stack([weighted[:, inside] @ rows[inside] for inside in members])
    whole = by_fold.sum(axis=0, keepdims=True)
    moments = np.concatenate([whole - by_fold, whole])
    slopes = _averaged_slopes(moments, priors, moments[:, 0, 0]) * spread
    return Prediction(features @ slopes[-1], (own * slopes[folds]).sum(axis=1))
