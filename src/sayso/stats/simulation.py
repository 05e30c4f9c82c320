"""Q²'s simulated systems, which differ only in how often they give an inconsistent reply.

Honovich et al., Q², EMNLP 2021.
"""

import numpy as np

from sayso.stats.arrays import Codes, Flags, Floats, ratio
from sayso.stats.resampling import Resampling

RATES = (0.05, 0.10, 0.15, 0.20, 0.25)
CONTEXTS = 350
_DRAWS_AT_ONCE = 200


def simulated_means(
    scores: Floats, items: Codes, consistent: Flags, resampling: Resampling
) -> Floats:
    """Return each simulated system's mean score, by metric, draw and rate.

    `scores` has a row for each metric, and all metrics meet the same systems. `items` number from
    0, and each has replies of both kinds; where it has several of a kind, one is drawn. A mean
    leaves out NaN.
    """
    groups = 2 * items + consistent
    by_group, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    firsts = sizes.cumsum() - sizes
    bad_counts = np.array([round(rate * CONTEXTS) for rate in RATES])
    pattern = np.arange(CONTEXTS) >= bad_counts[:, None]
    generator, means = np.random.default_rng(resampling.seed), []
    for done in range(0, resampling.resamples, _DRAWS_AT_ONCE):
        draws = min(_DRAWS_AT_ONCE, resampling.resamples - done)
        contexts = generator.integers(len(sizes) // 2, size=(draws, 1, CONTEXTS))
        is_good = generator.permuted(np.tile(pattern, (draws, 1, 1)), axis=-1)
        drawn = 2 * contexts + is_good
        # The systems of one draw share each context's two replies.
        within = (generator.random(contexts.shape) * sizes[drawn]).astype(np.intp)
        values = scores[:, by_group[firsts[drawn] + within]]
        # Sorted, so that the same scores in another order have the same sum, and tie.
        totals = np.nansum(np.sort(values, axis=-1), axis=-1)
        means.append(ratio(totals, (~np.isnan(values)).sum(axis=-1)))
    return np.concatenate(means, axis=1)
