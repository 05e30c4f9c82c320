"""The Fréchet distance between Gaussians fitted to two sets of vectors."""

import numpy as np
from numpy.typing import ArrayLike

from sayso.stats.arrays import Floats


def _fitted(vectors: ArrayLike) -> tuple[Floats, Floats]:
    """Return the mean, and a matrix R for which R'R is the sample covariance."""
    rows = np.asarray(vectors, np.float64)
    mean = rows.mean(axis=0)
    return mean, np.linalg.qr(rows - mean, mode="r") / np.sqrt(len(rows) - 1)


def frechet_distance(first: ArrayLike, second: ArrayLike) -> float:
    """Return the squared distance, as FID does. Each set needs two rows or more.

    The trace of the root of the covariances' product is the sum of the singular values of R₁R₂'.
    That stays exact with fewer rows than dimensions, where a matrix root does not.
    """
    (mean, root), (other_mean, other_root) = _fitted(first), _fitted(second)
    spreads = np.square(root).sum() + np.square(other_root).sum()
    shared = np.linalg.svd(root @ other_root.T, compute_uv=False).sum()
    return max(0.0, float(np.square(mean - other_mean).sum() + spreads - 2 * shared))
