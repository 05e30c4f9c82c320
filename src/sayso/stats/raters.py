"""How well people agree with each other. Ratings come as a row per text, padded with NaN."""

import numpy as np

from sayso.stats.arrays import Codes, Floats, ratio


def alpha_terms(ratings: Floats) -> Floats:
    """Return each text's terms of Krippendorff's alpha. Each needs two ratings or more."""
    centred = ratings - np.nanmedian(ratings)
    count = (~np.isnan(centred)).sum(axis=1)
    total, squares = np.nansum(centred, axis=1), np.nansum(centred**2, axis=1)
    return np.column_stack([count, total, squares, (count * squares - total**2) / (count - 1)])


def alpha_from_sums(sums: Floats) -> Floats:
    """Compute alpha for interval data (Krippendorff, 2011). On 0/1 labels it is the nominal one."""
    count, total, squares, within = sums
    return 1 - ratio(within * (count - 1), count * squares - total**2)


def one_against_rest(ratings: Floats) -> tuple[Floats, Floats, Codes]:
    """Pair each single rating with the mean of the text's others, and give the text's row."""
    rated = ~np.isnan(ratings)
    rows, single = np.nonzero(rated)[0], ratings[rated]
    rest = (np.nansum(ratings, axis=1)[rows] - single) / (rated.sum(axis=1)[rows] - 1)
    return single, rest.round(12), rows
