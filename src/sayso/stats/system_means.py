"""Systems' means, under resamples of both the items and the systems."""

from collections.abc import Sequence

import numpy as np

from sayso.stats.arrays import Codes, Floats, dense_codes, ratio
from sayso.stats.resampling import Clusters


def system_means(
    sides: Sequence[Floats], systems: Codes, clusters: Clusters
) -> tuple[Floats, Floats]:
    """Return means by side and system, and means by side, resample and drawn system."""
    from scipy import sparse

    codes, count = dense_codes(systems)
    # Summed by system and cluster once, so that a resample never touches the rows.
    sizes, *sums = (
        sparse.csr_array((values, (codes, clusters.of_row)), shape=(count, clusters.count))
        for values in (np.ones(len(codes)), *sides)
    )

    def means(draws: Floats) -> Floats:
        return _without_rounding_noise(ratio(np.array([s @ draws for s in sums]), sizes @ draws))

    observed, by_items = means(np.ones((clusters.count, 1)))[..., 0], clusters.bootstrap(means)
    # A system with few rows is often missed by a draw. It keeps its mean, and the draw counts.
    by_items = np.where(np.isnan(by_items), observed[..., None], by_items)
    resamples = by_items.shape[-1]
    drawn = clusters.resampling.generator(4).integers(count, size=(resamples, count))
    return observed, by_items[:, drawn, np.arange(resamples)[:, None]]


def _without_rounding_noise(values: Floats) -> Floats:
    """Keep 12 digits, so that equal means which were summed in another order still tie."""
    fraction, exponent = np.frexp(values)
    return np.asarray(np.ldexp(fraction.round(12), exponent))
