"""p-values, and what to do with several of them."""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from itertools import permutations

import numpy as np

from sayso.stats.arrays import ROUNDING_NOISE, Codes, Floats, is_constant
from sayso.stats.correlation import chance_level, correlate_rows
from sayso.stats.resampling import Estimate

_MOST_ROWS_ENUMERATED = 8


@cache
def _orderings(size: int) -> Codes:
    return np.array(list(permutations(range(size))))


def independent_p(statistic: str, scores: Floats, ratings: Floats) -> float:
    """Test, two-sided, for no association among independent rows.

    Up to eight rows every ordering is tried, since the usual approximations give a perfect
    ranking of four systems p = 0. Above that, these are SciPy's tests.
    """
    from scipy import stats

    if is_constant(scores) and chance_level(statistic):
        return 1.0
    if len(scores) <= _MOST_ROWS_ENUMERATED:
        null = correlate_rows(statistic, scores[_orderings(len(scores))], ratings)
        distance = np.abs(null - chance_level(statistic))
        return (
            math.nan if np.isnan(distance[0]) else float(np.mean(distance >= distance[0] - 1e-12))
        )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A constant input gives NaN, which the caller explains.
        if statistic == "roc_auc":
            return float(stats.mannwhitneyu(scores[ratings == 1], scores[ratings == 0]).pvalue)
        if statistic == "spearman":
            # SciPy gives a perfect ranking p = 0, but chance finds it or its mirror this often.
            least = 2 * math.exp(-math.lgamma(len(scores) + 1))
            return float(np.maximum(stats.spearmanr(scores, ratings).pvalue, least))
        test = stats.pearsonr if statistic == "pearson" else stats.kendalltau
        return float(test(scores, ratings).pvalue)


def t_test_p(found: Estimate, null: float, units: int) -> float:
    from scipy.special import stdtr

    if not found.error > 0:
        return math.nan
    return float(2 * stdtr(units - 1, -abs(found.value - null) / found.error))


def percentile_p(replicates: Floats, null: float, units: int) -> float:
    """Return the level at which the bootstrap's interval would just reach `null`."""
    from scipy.special import ndtri, stdtr

    defined = replicates[~np.isnan(replicates)]
    if units < 2 or len(defined) < 2:
        return math.nan
    tail = min(np.mean(defined <= null), np.mean(defined >= null), 0.5)
    return float(2 * stdtr(units - 1, ndtri(tail) / math.sqrt(units / (units - 1))))


def williams_p(first: float, second: float, between: float, size: int) -> float:
    """Test, two-sided, whether two correlations with the same ratings differ (Williams, 1959)."""
    from scipy.special import stdtr

    if size <= 3:
        return math.nan
    if abs(first - second) < ROUNDING_NOISE:
        return 1.0
    determinant = 1 - first**2 - second**2 - between**2 + 2 * first * second * between
    variance = 2 * determinant * (size - 1) / (size - 3)
    variance += ((first + second) / 2) ** 2 * (1 - between) ** 3
    if not variance > 0:
        return math.nan
    t = abs(first - second) * math.sqrt((size - 1) * (1 + between) / variance)
    return float(2 * stdtr(size - 3, -t))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust for the number of tests (Holm, 1979). A NaN is no test."""
    order = sorted((p, index) for index, p in enumerate(p_values) if not math.isnan(p))
    adjusted, highest = [math.nan] * len(p_values), 0.0
    for done, (p, index) in enumerate(order):
        adjusted[index] = highest = max(highest, min(1.0, p * (len(order) - done)))
    return adjusted


def corrected_away(tests: int) -> str:
    """Say why a difference is unclear although its interval lies to one side of 0."""
    return (
        f"the interval leaves out 0, but among {tests:,} comparisons that can be chance, and the "
        "verdict allows for them all"
    )


def rank_groups(best_first: Sequence[str], beats: Callable[[str, str], bool]) -> dict[str, int]:
    """Start a new rank at each entry that a member of the current rank significantly beats."""
    ranks: dict[str, int] = {}
    rank = 1
    for name in best_first:
        rank += any(beats(other, name) for other in ranks if ranks[other] == rank)
        ranks[name] = rank
    return ranks
