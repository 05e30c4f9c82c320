"""Intervals and tests for an estimate whose error is a sum over independent items.

A normal interval fails with few labels or a rare class, since the variance changes with the mean.
Wilson's interval allows for that on 0/1 rows. This is its like for weighted errors of any shape.
"""

import math
from typing import NamedTuple

import numpy as np

from sayso.stats.arrays import ROUNDING_NOISE, Floats, effective_items

# A few items can look two-valued by chance.
_DOUBTFUL_ITEMS = 3
_MOST_FREEDOM = 1e9


class ErrorShape(NamedTuple):
    """If the truth lies d from the estimate, the variance is `variance + slope d + bend d²`."""

    variance: float
    slope: float = 0
    bend: float = 0
    freedom: float = _MOST_FREEDOM

    def margin(self, sign: int, z: float) -> float:
        """Return the distance to the upper (1) or lower (-1) bound, at the normal quantile `z`.

        With Gart and Nam's correction for skewness, it solves
        d + skew (slope + 2 bend d) = t sqrt(variance + slope d + bend d²).
        """
        from scipy.special import ndtr, stdtrit

        t = -float(stdtrit(self.freedom, ndtr(-z)))
        slope, skew = sign * self.slope, (min(max(z, 1), 2) ** 2 - 1) / 6
        gain, offset = 1 + 2 * skew * self.bend, skew * slope
        a, b = gain**2 - t * t * self.bend, t * t * slope - 2 * gain * offset
        root = math.sqrt(max(b * b + 4 * a * (t * t * self.variance - offset**2), 0))
        return max((b + root) / (2 * a), 0)


def error_shape(errors: Floats, residuals: Floats, weights: Floats, pass_fail: float) -> ErrorShape:
    """Find how the variance changes when the items' `errors` are tilted to move their sum.

    `residuals` are the part of the errors that comes from labels, and `weights` are those labels'.
    `pass_fail` is the share of items that are a single pass or failure.
    """
    variance, own = float(errors @ errors), residuals[weights > 0]
    if not variance or not (spread := float(own @ own)):
        return ErrorShape(variance)
    items, shares = effective_items(weights), own * own / spread
    doubt = _DOUBTFUL_ITEMS / items
    # Kurtosis less squared skewness less 1: 0 for two values, and 2 for a normal distribution.
    excess = len(own) * (shares @ shares - (shares @ own) ** 2 / spread) - 1
    # The share of the variance that the mean does not fix.
    free = float(np.clip(excess / 2 + doubt, ROUNDING_NOISE, 1))
    cubes = (errors / math.sqrt(variance)) ** 3
    skewness = float(cubes.sum())
    if pass_fail and skewness:
        # A few wrong verdicts either way give a skewness that is mostly chance.
        skewness *= 1 - free * min(1, 2 * float(cubes @ cubes) / skewness**2)
    freedom = max(items - 1, 1) / min(free, doubt + 1 - pass_fail)
    return ErrorShape(
        variance * (1 + 1 / freedom),
        slope=skewness * math.sqrt(variance),
        bend=-(1 - free) / items * min(spread / variance, 1),
        freedom=min(freedom, _MOST_FREEDOM),
    )


class Headroom(NamedTuple):
    """How the mean would shift, and with what variance, were every label at one end."""

    shift: float
    variance: float

    def unseen(self, z: float) -> float:
        """Return how far such labels could move the mean while none was sampled (Wilson)."""
        above = z * z * self.variance * self.shift
        return above / (self.shift**2 + z * z * self.variance) if above > 0 else 0.0
