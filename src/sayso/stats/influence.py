"""How much each row sways a correlation: the derivative by its weight (Jaeckel, 1972).

On a large sample, a resample's statistic is the observed one plus the weighted sum of these.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sayso.stats.arrays import Codes, Floats, dense_codes, unit_scale

# Fewer units than this carrying the variance is a rare class, an outlier or a small sample.
_FEWEST_THAT_MATTER = 200


def _above_less_below(codes: Codes, amounts: Floats) -> Floats:
    """For each row, sum the amounts of the rows with higher codes, less those with lower."""
    totals = np.bincount(codes, amounts)
    return np.asarray((totals.sum() - 2 * totals.cumsum() + totals)[codes])


def _of_cosine(whole: Sequence[Any], changes: Sequence[Floats]) -> Floats:
    """Differentiate xy / sqrt(xx * yy), given those three sums and their derivatives."""
    (xy, xx, yy), (d_xy, d_xx, d_yy) = whole, changes
    return np.asarray((d_xy - xy / 2 * (d_xx / xx + d_yy / yy)) / np.sqrt(xx * yy))


def _pearson(scores: Floats, ratings: Floats) -> Floats:
    x, y = (side - side.mean() for side in map(unit_scale, (scores, ratings)))
    return _of_cosine((x @ y, x @ x, y @ y), (x * y, x * x, y * y))


def _spearman(x: Codes, y: Codes) -> Floats:
    u, v = (-_above_less_below(codes, np.ones(len(x))) / 2 for codes in (x, y))
    # A row's weight also moves the ranks of all the others.
    d_uv = u * v + (_above_less_below(x, v) + _above_less_below(y, u)) / 2
    d_uu, d_vv = u * u + _above_less_below(x, u), v * v + _above_less_below(y, v)
    return _of_cosine((u @ v, u @ u, v @ v), (d_uv, d_uu, d_vv))


def _concordant_less_discordant(x: Codes, y: Codes) -> Floats:
    """Count for each row, taking the pairs by the first bit at which their coarser codes differ."""
    coarse, fine = sorted((x, y), key=np.max)
    levels, surplus = fine.max() + 1, np.zeros(len(x))
    for bit in range(int(coarse.max()).bit_length()):
        starts = (coarse >> bit + 1) * levels
        keys, is_high = starts + fine, (coarse >> bit & 1) == 1
        for own, sign in ((is_high, 1), (~is_high, -1)):
            place = np.sort(keys[~own]).searchsorted
            below = place(keys[own]) - place(starts[own])
            above = place(starts[own] + levels) - place(keys[own] + 1)
            surplus[own] += sign * (below - above)
    return surplus


def influences(statistics: Sequence[str], scores: Floats, ratings: Floats) -> Floats:
    """Return a row for each row and a column for each statistic. Neither side may be constant."""
    (x, _), (y, _) = dense_codes(scores), dense_codes(ratings)
    found = {}
    if "pearson" in statistics:
        found["pearson"] = _pearson(scores, ratings)
    if "spearman" in statistics:
        found["spearman"] = _spearman(x, y)
    if set(statistics) - found.keys():
        surplus = _concordant_less_discordant(x, y)
        x_pairs, y_pairs = (len(codes) - 1.0 * np.bincount(codes)[codes] for codes in (x, y))
        each = (surplus, x_pairs, y_pairs)
        found["kendall"] = _of_cosine([counts.sum() / 2 for counts in each], each)
        accuracy = (surplus - surplus.sum() * y_pairs / y_pairs.sum()) / y_pairs.sum()
        found["pairwise_accuracy"] = found["roc_auc"] = accuracy
    return np.column_stack([found[name] for name in statistics])


def is_spread_out(sums: Floats) -> bool:
    """Whether, in each column, so many units' influences matter that their sum is near normal."""
    squares = unit_scale(sums.T) ** 2
    return bool((squares.sum(axis=1) ** 2 > _FEWEST_THAT_MATTER * (squares**2).sum(axis=1)).all())
