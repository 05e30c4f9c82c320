"""Array types, and sums over groups of rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]
Flags = NDArray[np.bool_]

ROUNDING_NOISE = 1e-12


def dense_codes(values: NDArray[Any]) -> tuple[Codes, int]:
    """Number the distinct values from 0 in ascending order, and count them."""
    distinct, codes = np.unique(values, return_inverse=True)
    return codes, len(distinct)


def ratio(above: Any, below: Any) -> Floats:
    """Divide, giving NaN where the divisor is zero."""
    return np.asarray(above / np.where(below == 0, np.nan, below))


def is_constant(values: Floats) -> bool:
    return bool(len(values) == 0 or (values == values[0]).all())


def effective_items(sizes: NDArray[Any]) -> float:
    """Count the items of equal size that items with these numbers of rows are worth (Kish)."""
    return float(sizes.sum()) ** 2 / float(sizes @ sizes or 1)


def unit_scale(values: Floats) -> Floats:
    """Rescale each row by a power of two, which is exact, so that its squares stay in range."""
    _, exponent = np.frexp(np.abs(values).max(axis=-1, keepdims=True, initial=0))
    return np.asarray(np.ldexp(values, -exponent))


def real_change(old: Floats, new: Floats) -> Floats:
    """Subtract, giving 0 for rounding noise, which a test would take for a small steady change."""
    return np.where(np.abs(new - old) <= ROUNDING_NOISE * np.abs(old), 0.0, new - old)


class GroupSums:
    """Sums the rows of any matrix by group, each row times its factor."""

    def __init__(self, groups: Codes, count: int, factors: NDArray[Any] | None = None) -> None:
        from scipy import sparse

        rows = len(groups)
        weights = np.ones(rows) if factors is None else factors.astype(float)
        self._matrix = sparse.csr_array((weights, (groups, np.arange(rows))), shape=(count, rows))
        self._matrix.eliminate_zeros()

    def __call__(self, values: Floats) -> Floats:
        return np.asarray(self._matrix @ values)
