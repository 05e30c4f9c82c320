"""What the levels share. Each gives a measure's figures, and tests the gap between two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sayso.analysis.measures import Measure
from sayso.analysis.ratings import Rating
from sayso.analysis.summary import Result, figures
from sayso.scoring.runner import Layout
from sayso.stats.arrays import Codes, Floats, is_constant, ratio
from sayso.stats.correlation import (
    CORRELATIONS,
    chance_level,
    correlate,
    mid_ranks,
)
from sayso.stats.resampling import Clusters, Estimate, Resampling
from sayso.stats.significance import williams_p

FEWEST_ROWS = 3
_NO_WIDTH = "an interval with no width means that this sample has no exception, not that none exist"


@dataclass(frozen=True)
class Study:
    rating: Rating
    layout: Layout
    resampling: Resampling

    def rows(self, *measures: Measure) -> Codes:
        """Return the rows that are rated, and scored by all of these measures."""
        sides = [self.rating.values, *(measure.values for measure in measures)]
        return np.flatnonzero(~np.isnan(sides).any(axis=0))

    def clusters(self, rows: Codes) -> Clusters:
        return Clusters(self.layout.clusters[rows], self.resampling)

    @property
    def statistics(self) -> Sequence[str]:
        return ("roc_auc",) if self.rating.is_binary else CORRELATIONS


class Level(Protocol):
    name: str
    statistics: Sequence[str]

    def results(self, measure: Measure) -> list[Result]: ...

    def gap(self, first: Measure, second: Measure, statistic: str) -> Result: ...


def why_undefined(scores: Floats, ratings: Floats, statistic: str) -> str | None:
    if len(scores) < (2 if statistic == "roc_auc" else FEWEST_ROWS):
        return "too few rows are both scored and rated"
    if is_constant(ratings):
        return "the ratings are all the same"
    if is_constant(scores) and not chance_level(statistic):
        return "the scores are all the same"
    return None


def result(statistic: str, found: Estimate, p: float, reason: str | None) -> Result:
    if reason:
        return {"statistic": statistic, **figures(Estimate(math.nan)), "p": None, "reason": reason}
    flat = {"warning": _NO_WIDTH} if found.low == found.high else {}
    return {"statistic": statistic, **figures(found), "p": p, **flat}


def gap_result(found: Estimate, p: float, n: int, williams: float = math.nan) -> Result:
    bounds = {"difference": found.value, "low": found.low, "high": found.high}
    return {**bounds, "p": p, "williams_p": williams, "n": n}


def on_one_scale(values: Floats, statistic: str) -> Floats:
    """Standardise, so that two measures' values can be swapped."""
    if statistic != "pearson":
        return mid_ranks(values)
    return ratio(values - values.mean(), values.std())


def williams_test(statistic: str, first: Floats, second: Floats, ratings: Floats) -> float:
    if statistic not in ("pearson", "spearman"):
        return math.nan
    pairs = ((first, ratings), (second, ratings), (first, second))
    one, other, between = (correlate(statistic, *pair) for pair in pairs)
    return williams_p(one, other, between, len(ratings))
