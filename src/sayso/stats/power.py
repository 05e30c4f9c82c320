"""The smallest true loss that the swap test finds four times in five."""

import math
from functools import lru_cache

import numpy as np

from sayso.stats.resampling import SIGNIFICANCE, can_be_significant, smallest_p

_POWER = 0.8


def _standard_errors(units: float, tests: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(units - 1, [1 - SIGNIFICANCE / tests / 2, _POWER]).sum())


def detectable_shift(error: float, units: int, tests: int = 1) -> float:
    """For a loss that moves every item alike, given the standard error of the difference."""
    from scipy.special import ndtri

    if not can_be_significant(units, tests) or not error > 0:
        return math.nan
    errors = _standard_errors(units, tests)
    if 2 * smallest_p(units) * tests >= SIGNIFICANCE:
        # The test passes only if every single item is worse.
        errors = max(errors, float(ndtri(_POWER ** (1 / units))) * math.sqrt(units))
    return error * errors


def _sign_test_power(pairs: int, gains: float, losses: float, level: float) -> float:
    """Sum the exact test's chance of finding a loss over the number of pairs that differ."""
    from scipy.special import bdtr, ndtri

    differing = min(gains + losses, 1.0)
    centre, reach = pairs * differing, 6 * math.sqrt(pairs * differing) + 6
    counts = np.arange(max(1, int(centre - reach)), min(pairs, int(centre + reach)) + 1)
    chances = bdtr(counts, pairs, differing) - bdtr(counts - 1, pairs, differing)
    # The most gains that are still significant lie near the normal approximation's.
    guess = ((counts + ndtri(level / 2) * np.sqrt(counts)) // 2).astype(int)
    near = np.clip(guess + np.arange(-3, 4)[:, None], 0, counts)
    most = np.where(2 * bdtr(near, counts, 0.5) < level, near, -1).max(axis=0)
    found = bdtr(np.maximum(most, 0), counts, gains / (gains + losses))
    return float(chances @ np.where(most < 0, 0, found))


@lru_cache(maxsize=4096)
def _detectable_share(pairs: int, gains: float, passing: float, level: float) -> float:
    from scipy.optimize import brentq

    def shortfall(loss: float) -> float:
        # A new failure also undoes a gain that would have happened by chance.
        kept = gains * max(0.0, 1 - loss / passing) if passing else 0.0
        return _sign_test_power(pairs, kept, kept + loss, level) - _POWER

    return float(brentq(shortfall, 0.1 / pairs, 1, rtol=1e-4))


def detectable_failures(
    items: int, rows: float, gains: float, passing: float, tests: int = 1
) -> float:
    """For a loss that comes as further failures, as a share of the rows.

    `rows` is the number of independent pairs that all pairs are worth. `gains` is the share of
    them that improve by chance, and `passing` the share that could fail.
    """
    if not can_be_significant(items, tests):
        return math.nan
    level, rows = SIGNIFICANCE / tests, max(rows, math.floor(2 - math.log2(SIGNIFICANCE / tests)))
    loss = _detectable_share(round(rows), gains, passing, level)
    if rows > items:
        # The test swaps whole items: it has fewer degrees of freedom, and enough must be hit.
        loss *= _standard_errors(items, tests) / _standard_errors(rows, tests)
        loss = max(loss, 1 - (1 - _detectable_share(items, 0.0, 1.0, level)) ** (items / rows))
    return loss
