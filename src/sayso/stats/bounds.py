"""Intervals that allow for an outcome which the sample lacks, as a bootstrap cannot."""

import math

import numpy as np

from sayso.stats.arrays import ROUNDING_NOISE, Floats
from sayso.stats.resampling import CONFIDENCE, Estimate

_TAIL = (1 - CONFIDENCE) / 2


def effective_items(sizes: Floats) -> float:
    """Count the items of equal size that items with these numbers of rows are worth (Kish)."""
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def _lower_bound(heights: Floats, sizes: Floats, items: float) -> float:
    """Bound the mean of items whose means lie `heights` above the end of the scale."""
    from scipy.special import betaincinv

    if (top := float(heights.max())) <= 0:
        return 0.0
    shares = np.append(heights / top, 0)
    weights = np.append(sizes / sizes.sum() * items, 1) / (items + 1)
    mean = weights @ shares
    variance = np.sum((weights * (shares - mean)) ** 2) * (items + 1) / (items + 2)
    trials = max(mean * (1 - mean) / variance - 1, ROUNDING_NOISE)
    return top * float(betaincinv(mean * trials, (1 - mean) * trials, _TAIL))


def bounded_mean(
    totals: Floats, sizes: Floats, scale: tuple[float, float], items: float | None = None
) -> Estimate:
    """Estimate a mean on a bounded scale, from each item's total and its number of rows.

    Each bound adds one item at that end of the scale, and is a quantile of the mean under
    Dirichlet weights (Gaffke's bound), taken from the beta distribution with the same mean and
    variance. On independent 0/1 rows that is exactly Clopper and Pearson's interval.
    `items` is their effective number, for totals in which several items were merged.
    """
    totals, sizes = totals[sizes > 0], sizes[sizes > 0]
    if not len(sizes):
        return Estimate(math.nan)
    value, means = float(totals.sum() / sizes.sum()), totals / sizes
    items = items or effective_items(sizes)
    low = scale[0] + _lower_bound(means - scale[0], sizes, items)
    high = scale[1] - _lower_bound(scale[1] - means, sizes, items)
    return Estimate(value, min(low, value), max(high, value))
