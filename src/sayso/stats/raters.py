"""How well people agree with each other."""

from typing import NamedTuple

import numpy as np

from sayso.stats.arrays import Codes, Floats, ratio


class Singles(NamedTuple):
    """Single raters' ratings in one flat list, since texts have any number of them."""

    values: Floats
    rows: Codes
    """The text that each is about, in ascending order."""

    def take(self, rows: Codes) -> "Singles":
        """Keep the ratings of these texts, which ascend, and number the texts anew."""
        kept = np.isin(self.rows, rows)
        return Singles(self.values[kept], np.searchsorted(rows, self.rows[kept]))


def alpha_terms(singles: Singles) -> Floats:
    """Return each text's terms of Krippendorff's alpha. Each needs two ratings or more."""
    centred = singles.values - np.median(singles.values)
    count, total, squares = (np.bincount(singles.rows, centred**power) for power in range(3))
    return np.column_stack([count, total, squares, (count * squares - total**2) / (count - 1)])


def alpha_from_sums(sums: Floats) -> Floats:
    """Compute alpha for interval data (Krippendorff, 2011). On 0/1 labels it is the nominal one."""
    count, total, squares, within = sums
    return 1 - ratio(within * (count - 1), count * squares - total**2)


def one_against_rest(singles: Singles) -> tuple[Floats, Floats, Codes]:
    """Pair each single rating with the mean of the text's others, and give the text's row."""
    single, rows = singles
    rest = (np.bincount(rows, single)[rows] - single) / (np.bincount(rows)[rows] - 1)
    return single, rest.round(12), rows
