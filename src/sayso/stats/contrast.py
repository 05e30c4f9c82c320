"""Whether the mean of some rows differs from that of the others."""

import math

import numpy as np

from sayso.stats.arrays import Codes, Flags, Floats, dense_codes, is_constant, unit_scale


def contrast_p(values: Floats, inside: Flags, clusters: Codes) -> float:
    """Give the two-sided p of a score test, in which the rows of a cluster count together.

    The variance is the larger of two. The one from each cluster's own residual allows for a slice
    that varies more than the rest. The pooled one allows for a small slice that happens to lack the
    rare outcome.
    """
    from scipy.special import stdtr

    codes, count = dense_codes(clusters)
    fewest = min(len(np.unique(codes[side])) for side in (inside, ~inside))
    if fewest < 2:
        return math.nan
    if is_constant(values):
        return 1.0
    residuals, weights = unit_scale(values), inside - inside.mean()
    residuals = residuals - residuals.mean()
    shares = np.bincount(codes, weights * residuals, count)
    pooled = float(weights @ weights) * float(residuals @ residuals) / (len(values) - 1)
    error = math.sqrt(max(float(shares @ shares), pooled))
    return float(2 * stdtr(max(fewest - 1, count // 4), -abs(shares.sum()) / error))
