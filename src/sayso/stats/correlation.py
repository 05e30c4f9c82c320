"""Agreement between scores and ratings: one long weighted sample, or many short ones.

Pairwise accuracy is the share of the pairs that people ordered which the scores order the same
way, a tie in the scores counting half. For two-valued labels that is ROC AUC.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sayso.stats.arrays import Codes, Floats, GroupSums, dense_codes, ratio, unit_scale

CORRELATIONS = ("pearson", "spearman", "kendall", "pairwise_accuracy")


def chance_level(statistic: str) -> float:
    return 0.5 if statistic in ("pairwise_accuracy", "roc_auc") else 0.0


def _column_dot(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", first, second))


class _Variable:
    def __init__(self, values: Floats) -> None:
        self.values = unit_scale(values)
        self.codes, self.levels = dense_codes(values)
        self.totals = GroupSums(self.codes, self.levels)


class _BitLevel:
    """Counts the pairs whose `coarse` codes first differ at one bit, signed by `fine`'s order."""

    def __init__(self, coarse: Codes, fine: _Variable, bit: int) -> None:
        keys, cells = np.unique((coarse >> bit + 1) * fine.levels + fine.codes, return_inverse=True)
        prefixes = keys // fine.levels
        self._starts = np.searchsorted(prefixes, prefixes, side="left")
        self._ends = np.searchsorted(prefixes, prefixes, side="right")
        is_high = coarse >> bit & 1
        self._high = GroupSums(cells, len(keys), is_high)
        self._low = GroupSums(cells, len(keys), 1 - is_high)

    def __call__(self, weights: Floats) -> Floats:
        low = self._low(weights)
        running = np.zeros((len(low) + 1, low.shape[1]))
        np.cumsum(low, axis=0, out=running[1:])
        below_less_above = running[:-1] + running[1:] - running[self._starts] - running[self._ends]
        return _column_dot(self._high(weights), below_less_above)


class WeightedSample:
    """Statistics of (score, rating) rows under many weightings, sorting only once.

    A whole-number weight acts as that many copies of its row.
    """

    def __init__(self, scores: Floats, ratings: Floats) -> None:
        self._x, self._y = _Variable(scores), _Variable(ratings)

    @cached_property
    def _bit_levels(self) -> list[_BitLevel]:
        coarse, fine = sorted((self._y, self._x), key=lambda variable: variable.levels)
        return [
            _BitLevel(coarse.codes, fine, bit) for bit in range((coarse.levels - 1).bit_length())
        ]

    def compute(self, statistics: Sequence[str], weights: Floats) -> Floats:
        """Return a row per statistic, and a column per column of `weights`."""
        size = weights.sum(axis=0)
        totals = self._x.totals(weights), self._y.totals(weights)
        x_pairs, y_pairs = ((size**2 - _column_dot(total, total)) / 2 for total in totals)
        results = {}
        if "pearson" in statistics:
            centred = [v.values[:, None] - v.values @ weights / size for v in (self._x, self._y)]
            results["pearson"] = self._cosine(weights, *centred)
        if "spearman" in statistics:
            ranks = [total.cumsum(axis=0) - total / 2 - size / 2 for total in totals]
            results["spearman"] = self._cosine(
                weights, ranks[0][self._x.codes], ranks[1][self._y.codes]
            )
        for name in results:
            results[name][x_pairs * y_pairs == 0] = np.nan
        if set(statistics) - results.keys():
            surplus = sum((level(weights) for level in self._bit_levels), np.zeros_like(size))
            results["kendall"] = ratio(surplus, np.sqrt(x_pairs * y_pairs)).clip(-1, 1)
            results["pairwise_accuracy"] = results["roc_auc"] = (1 + ratio(surplus, y_pairs)) / 2
        return np.array([results[name] for name in statistics])

    @staticmethod
    def _cosine(weights: Floats, x: Floats, y: Floats) -> Floats:
        weighted = weights * x
        spread = np.sqrt(_column_dot(weighted, x)) * np.sqrt(_column_dot(weights * y, y))
        return ratio(_column_dot(weighted, y), spread).clip(-1, 1)


def correlate(statistic: str, scores: Floats, ratings: Floats) -> float:
    weights = np.ones((len(scores), 1))
    return float(WeightedSample(scores, ratings).compute([statistic], weights)[0, 0])


def mid_ranks(values: Floats) -> Floats:
    from scipy.stats import rankdata

    if values.ndim == 1 and not np.isnan(values).any():
        # SciPy's checks cost more than ranking a short list.
        place = np.sort(values).searchsorted
        return np.asarray((place(values, "left") + place(values, "right") + 1) / 2)
    return np.asarray(rankdata(values, axis=-1), dtype=float)


def correlate_rows(statistic: str, scores: Floats, ratings: Floats) -> Floats:
    """Compute a statistic within each row of two matrices. A row with a NaN gives NaN."""
    if statistic in ("pearson", "spearman"):
        varies = (np.ptp(scores, axis=-1) > 0) & (np.ptp(ratings, axis=-1) > 0)
        x, y = map(mid_ranks if statistic == "spearman" else unit_scale, (scores, ratings))
        x, y = (side - side.mean(axis=-1, keepdims=True) for side in (x, y))
        spread = np.linalg.norm(x, axis=-1) * np.linalg.norm(y, axis=-1)
        return ratio((x * y).sum(axis=-1), spread * varies).clip(-1, 1)
    scores, ratings = np.broadcast_arrays(scores, ratings)
    if scores.shape[1] > min(8 * len(scores) + 256, 1000) and not np.isnan(scores + ratings).any():
        # Comparing every pair would be slower than sorting.
        return np.array([correlate(statistic, *row) for row in zip(scores, ratings, strict=True)])
    surplus, x_pairs, y_pairs = np.zeros((3, len(scores)))
    for gap in range(1, scores.shape[1]):
        x, y = (np.sign(side[:, gap:] - side[:, :-gap]) for side in (scores, ratings))
        surplus += (x * y).sum(axis=1)
        x_pairs += np.abs(x).sum(axis=1)
        y_pairs += np.abs(y).sum(axis=1)
    if statistic == "kendall":
        return ratio(surplus, np.sqrt(x_pairs * y_pairs))
    return (1 + ratio(surplus, y_pairs)) / 2


def correlate_groups(
    statistic: str, scores: Floats, ratings: Floats, groups: Codes, count: int
) -> Floats:
    """Compute a statistic within each of `count` groups, leaving out rows with a NaN."""
    rows = np.flatnonzero(~np.isnan(scores) & ~np.isnan(ratings))
    rows = rows[np.argsort(groups[rows], kind="stable")]
    sizes = np.bincount(groups[rows], minlength=count)
    starts = sizes.cumsum() - sizes
    results = np.full(count, np.nan)
    for size in np.unique(sizes[sizes > 1]):
        alike = np.flatnonzero(sizes == size)
        members = rows[starts[alike, None] + np.arange(size)]
        results[alike] = correlate_rows(statistic, scores[members], ratings[members])
    return results
