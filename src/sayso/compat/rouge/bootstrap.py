"""ROUGE-1.5.5's "Average" and interval, which come from resamples with fixed seeds.

Sums are taken in Perl's order throughout, since the last printed digit can depend on it.
"""

import numpy as np

from sayso.stats.arrays import Floats
from sayso.stats.resampling import Estimate

# drand48, the generator behind Perl's rand.
_MULTIPLIER, _INCREMENT, _SEED_TAIL, _PERIOD = 0x5DEECE66D, 11, 0x330E, 1 << 48


def resampled_sums(items: Floats, resamples: int) -> Floats:
    """Sum each resample of the rows of `items`. The first axis of the result is the resample."""
    states = np.arange(resamples, dtype=np.uint64) * np.uint64(1 << 16) + np.uint64(_SEED_TAIL)
    sums = np.zeros((resamples, *items.shape[1:]))
    for _ in items:
        states = (states * np.uint64(_MULTIPLIER) + np.uint64(_INCREMENT)) & np.uint64(_PERIOD - 1)
        sums += items.take((states / _PERIOD * len(items)).astype(np.intp), axis=0)
    return sums


def average_of(replicates: Floats, confidence: float) -> Estimate:
    count = len(replicates)
    ordered = [*np.sort(replicates).tolist(), 0.0]  # Perl reads past the end as zero.
    tail = count * ((100 - confidence) / 2) / 100
    upper = int(count - tail - 1)
    fraction = count - tail - 1 - upper
    low, high = (
        ordered[index] + (ordered[index + 1] - ordered[index]) * fraction
        for index in (int(tail), upper)
    )
    return Estimate(float(np.cumsum(ordered)[-1]) / count, low, high)
