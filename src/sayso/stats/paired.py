"""The difference between two means on the same rows: its interval, its test and their power."""

from typing import NamedTuple

import numpy as np

from sayso.stats.arrays import Floats, real_change
from sayso.stats.bounds import Scale, agreeing_with, bounded_mean, is_lopsided
from sayso.stats.power import detectable_failures, detectable_shift
from sayso.stats.resampling import SIGNIFICANCE, Clusters, Estimate

# Once this many items have changed, the largest change stands for those that the sample lacks.
_ENOUGH_CHANGES = 10


class Difference(NamedTuple):
    estimate: Estimate
    p: float
    detectable: float


def mean_difference(
    old: Floats,
    new: Floats,
    clusters: Clusters,
    scale: Scale,
    *,
    lopsided: bool,
    lower_is_better: bool = False,
    tests: int = 1,
) -> Difference:
    """`lopsided` says that the scores are like passes and failures, a whole scale apart."""
    change = real_change(old, new)
    p, sums = clusters.mean_is_zero_p(change), clusters.sums(change)
    if clusters.count < 2 or not (lopsided or is_lopsided(change)):
        found = clusters.mean(change)
        return Difference(
            agreeing_with(p, found), p, detectable_shift(found.error, clusters.count, tests)
        )
    step = float(np.abs(change).max())
    if lopsided or np.count_nonzero(sums) < _ENOUGH_CHANGES:
        step = max(step, scale[1] - scale[0]) or 1.0
    found = bounded_mean(sums, clusters.sizes, (-step, step), clusters.effective_items)
    steps = change / step * (-1 if lower_is_better else 1)
    # Changes against the real trend show how much the rows move by chance.
    by_chance = (
        np.minimum(steps, 0) if p < SIGNIFICANCE and steps.sum() > 0 else np.maximum(steps, 0)
    )
    passing = abs(old.mean() - scale[lower_is_better]) / step
    rows = _effective_rows(steps, clusters)
    gains = float(np.mean(by_chance**2))
    # The rate is itself estimated, and power falls faster below the target than it rises above.
    gains += min(gains, 0.5 / rows)
    share = detectable_failures(clusters.items, rows, gains, passing, tests)
    return Difference(agreeing_with(p, found), p, share * step)


def _effective_rows(change: Floats, clusters: Clusters) -> float:
    """Count the independent rows that these are worth. With no sign of it, an item moves as one."""
    if np.ptp(change) == 0:
        return clusters.effective_items
    centred = change - change.mean()
    design_effect = np.sum(clusters.sums(centred) ** 2) / np.sum(centred**2)
    return max(len(change) / max(float(design_effect), 1), clusters.effective_items)
