"""What the levels share. Each gives a measure's figures, and tests the gap between two."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sayso.analysis.ratings import Rating
from sayso.analysis.summary import FEW_ITEMS, Result, figures
from sayso.scoring.layout import Layout
from sayso.scoring.measure import Measure
from sayso.stats.arrays import ROUNDING_NOISE, Codes, Floats, is_constant, ratio, unit_scale
from sayso.stats.correlation import CORRELATIONS, chance_level, correlate_rows, mid_ranks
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

    def basis(self, *measures: Measure) -> Result:
        """Say how many independent items the figures of these measures rest on."""
        items = len(np.unique(self.layout.clusters[self.rows(*measures)]))
        return {"items": items, "items_from": self.layout.items_from}

    @property
    def statistics(self) -> Sequence[str]:
        return ("roc_auc",) if self.rating.is_binary else CORRELATIONS


class Level(Protocol):
    name: str
    statistics: Sequence[str]
    size: int
    """How many rows, items or systems are rated."""

    def results(self, measure: Measure) -> list[Result]: ...

    def gap(self, first: Measure, second: Measure, statistic: str) -> Result: ...


def key_of(measure: Measure, rows: Codes) -> Hashable:
    """Name a measure on some rows, so that what many pairs need of it is computed once."""
    return measure.label, measure.higher_is_better, hash(rows.tobytes())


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
    row = {"statistic": statistic, **figures(found), "p": p}
    if math.isnan(found.low):
        return row | {"warning": "there are too few items for an interval"}
    return row | ({"warning": _NO_WIDTH} if found.high - found.low < ROUNDING_NOISE else {})


def rare_class_warning(labels: Floats) -> Result:
    rarer = int(min(labels.sum(), len(labels) - labels.sum()))
    warning = f"with under {FEW_ITEMS} rows in one class, a single label can move the figures a lot"
    return {"warning": warning} if 0 < rarer < FEW_ITEMS else {}


def gap_result(found: Estimate, p: float, n: int, williams: float = math.nan) -> Result:
    why = {"reason": "undefined on what both scored"} if math.isnan(found.value) else {}
    return {**figures(found, "difference"), "p": p, "williams_p": williams, "n": n, **why}


def on_one_scale(values: Floats, statistic: str) -> Floats:
    """Standardise, so that two measures' values can be swapped."""
    if statistic != "pearson":
        return mid_ranks(values)
    values = unit_scale(values)
    return ratio(values - values.mean(), values.std())


def williams_test(statistic: str, first: Floats, second: Floats, ratings: Floats) -> float:
    """Take all three as `on_one_scale` gives them."""
    if statistic not in ("pearson", "spearman"):
        return math.nan
    pairs = correlate_rows(
        "pearson", np.array([first, second, first]), np.array([ratings, ratings, second])
    )
    of_first, of_second, between = pairs.tolist()
    return williams_p(of_first, of_second, between, len(ratings))
