"""Intervals that allow for an outcome which the sample lacks, as a bootstrap cannot."""

import math
from collections.abc import Sequence

import numpy as np

from sayso.stats.arrays import ROUNDING_NOISE, Floats, effective_items
from sayso.stats.resampling import CONFIDENCE, SIGNIFICANCE, Estimate

Scale = tuple[float, float]
UNBOUNDED: Scale = (-math.inf, math.inf)
_TAIL = (1 - CONFIDENCE) / 2
_MOST = 0.75
_NEAR_END = 0.05
_MOST_INSPECTED = 100_003
# The limit that a p of 1 implies is infinite.
_FLATTEST_P = 0.6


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
    bound = float(betaincinv(mean * trials, (1 - mean) * trials, _TAIL))
    # The beta distribution has too short a tail where the items lie close together.
    return top * min(bound, float(mean / (1 - weights[-1]) * (1 - unseen_share(items))))


def bounded_mean(
    totals: Floats, sizes: Floats, scale: Scale, items: float | None = None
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


def proportion(share: float, items: float) -> Estimate:
    """Give Clopper and Pearson's interval for a share of independent items."""
    from scipy.special import betaincinv

    hits, misses = share * items, (1 - share) * items
    low = betaincinv(hits, misses + 1, _TAIL) if hits > 0 else 0
    high = betaincinv(hits + 1, misses, 1 - _TAIL) if misses > 0 else 1
    return Estimate(share, float(low), float(high))


def mean_of_independent(parts: Sequence[Estimate]) -> Estimate:
    """Average figures from separate rows, whose margins add in quadrature."""
    value = sum(part.value for part in parts) / len(parts)
    below = math.hypot(*(part.value - part.low for part in parts)) / len(parts)
    above = math.hypot(*(part.high - part.value for part in parts)) / len(parts)
    return Estimate(value, value - below, value + above)


def scale_of(values: Floats, declared: Scale = UNBOUNDED) -> Scale:
    """Complete a declared range from the scores, which may hold NaN but not only that."""
    lowest, highest = float(np.nanmin(values)), float(np.nanmax(values))
    if 0 <= lowest <= highest <= 1 and not 0 < highest <= 0.5:
        seen = 0.0, 1.0
    elif lowest == highest:
        seen = lowest - abs(lowest), highest + abs(highest)
    else:
        seen = lowest, highest
    low, high = (
        end if math.isfinite(end) else own for end, own in zip(declared, seen, strict=True)
    )
    return min(low, lowest), max(high, highest)


def is_lopsided(values: Floats, scale: Scale = UNBOUNDED) -> bool:
    """Whether a mean hangs on its exceptions, which a sample can lack.

    That is so for scores with two values, and where most have one value or are at one end of the
    scale.
    """
    values = values[:: 1 + len(values) // _MOST_INSPECTED]
    counts, margin = np.unique(values, return_counts=True)[1], _NEAR_END * (scale[1] - scale[0])
    piles = [counts.max()]
    if math.isfinite(margin):
        piles += [np.count_nonzero(np.abs(values - end) <= margin) for end in scale]
    return bool(len(counts) <= 2 or max(piles) >= _MOST * len(values))


def unseen_share(items: float) -> float:
    """Return the largest share of items that a sample of this many could well miss."""
    return float(1 - _TAIL ** (1 / items))


def stretched(found: Estimate, low: float, high: float) -> Estimate:
    """Widen an interval to hold another. Where there is none, there stays none."""
    if math.isnan(found.low):
        return found
    return found._replace(low=min(found.low, float(low)), high=max(found.high, float(high)))


def agreeing_with(p: float, found: Estimate) -> Estimate:
    """Make the interval of a difference hold 0 exactly when its test is not significant.

    Where the two disagree, the end nearer 0 becomes the one that `p` implies (Miettinen's
    test-based limit).
    """
    from scipy.special import ndtri

    if math.isnan(p + found.low) or (p < SIGNIFICANCE) != (found.low <= 0 <= found.high):
        return found
    end = found.value * float(1 - ndtri(_TAIL) / ndtri(min(p, _FLATTEST_P) / 2))
    return found._replace(low=end) if found.value > 0 else found._replace(high=end)
