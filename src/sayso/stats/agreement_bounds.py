"""Widening the bootstrap intervals of agreement where errors, or one class, are rare."""

import math

import numpy as np

from sayso.stats.arrays import ROUNDING_NOISE
from sayso.stats.bounds import proportion, stretched, unseen_share
from sayso.stats.resampling import Estimate

_Z = 1.959963984540054
_FEW_ERRORS = 5
_PERFECT = 1 - 1e-9


def allowing_for_unseen(found: Estimate, chance: float, items: float) -> Estimate:
    """Where resamples agree perfectly, allow for unseen items on which agreement is by chance."""
    if not max(found.high - chance, chance - found.low) / (1 - chance) > _PERFECT:
        return found
    # A pair of rows keeps its order only if neither is such an item.
    diluted = chance + (found.value - chance) * (1 - unseen_share(items)) ** 2
    return stretched(found, diluted, diluted)


def with_fisher(found: Estimate, items: float) -> Estimate:
    """Hold Fisher's interval too, for a correlation that hangs on a few rows."""
    if items <= 3 or not abs(found.value) < _PERFECT:
        return found
    centre, reach = math.atanh(found.value), _Z / math.sqrt(items - 3)
    return stretched(found, math.tanh(centre - reach), math.tanh(centre + reach))


def with_newcombe(found: Estimate, positives: float, negatives: float) -> Estimate:
    """Hold the score interval for ROC AUC too (Newcombe, 2006), where few items are misranked."""
    errors = min(positives, negatives) * min(found.value, 1 - found.value)
    if errors >= _FEW_ERRORS and found.high - found.low > ROUNDING_NOISE:
        return found
    area = np.linspace(0, 1, 10_001)
    shape = (1 - area) / (2 - area) + area / (1 + area)
    variance = area * (1 - area) * (1 + ((positives + negatives) / 2 - 1) * shape)
    gaps = np.maximum(np.abs(area - found.value) - area[1], 0)
    inside = area[gaps**2 <= _Z**2 * variance / (positives * negatives)]
    return stretched(found, inside[0], inside[-1])


def with_binomial(found: Estimate, positives: float) -> Estimate:
    """Hold a binomial interval for average precision too (Boyd et al., 2013), if errors are few."""
    if positives * min(found.value, 1 - found.value) >= _FEW_ERRORS:
        return found
    return stretched(found, *proportion(min(found.value, 1), positives)[1:3])


def with_some_width(gap: Estimate, items: float) -> Estimate:
    """Allow for unseen items on which two figures differ, where no resample tells them apart."""
    if gap.high - gap.low > ROUNDING_NOISE:
        return gap
    return stretched(gap, gap.value - unseen_share(items), gap.value + unseen_share(items))
