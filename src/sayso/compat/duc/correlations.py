"""The study's correlations over systems, and their differences from the standard setting."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from sayso.analysis.levels.system import ENOUGH_SYSTEMS, FEWEST_SYSTEMS
from sayso.compat.duc.files import HumanScores
from sayso.compat.duc.tables import MEASURES, METRICS, RougeScores
from sayso.errors import InputError, quoted
from sayso.notices import notice
from sayso.stats.arrays import Floats
from sayso.stats.correlation import WeightedSample
from sayso.stats.resampling import Clusters, Estimate, Resampling, estimate

COEFFICIENTS = ("pearson", "spearman", "kendall")
COMPARED_METRICS = ("R1", "R2", "RL", "RSU")


class Figure(NamedTuple):
    value: float
    replicates: Floats
    """The value on each resample of the systems. All figures share the resamples."""
    n: int

    def estimate(self) -> Estimate:
        return estimate(self.value, self.replicates, self.n)


class Key(NamedTuple):
    measure: str
    statistic: str
    metric: str | None
    """None for a mean over the metrics."""
    length: int | None
    """None for a mean over the lengths."""


Figures = dict[Key, Figure]


def lengths_in(keys: Iterable[tuple[object, ...]]) -> list[int]:
    return sorted({key[-1] for key in keys if isinstance(key[-1], int)})


def _cell(scores: Floats, ratings: Floats, weights: Floats, pairwise: bool) -> list[Figure]:
    kept = np.flatnonzero(~np.isnan(scores) & ~np.isnan(ratings))
    if len(kept) < FEWEST_SYSTEMS:
        return [Figure(math.nan, np.empty(0), len(kept))] * len(COEFFICIENTS)
    if pairwise:
        first, second = (kept[side] for side in np.triu_indices(len(kept), 1))
        sample = WeightedSample(scores[first] - scores[second], ratings[first] - ratings[second])
        weights = weights[first] * weights[second]
    else:
        sample, weights = WeightedSample(scores[kept], ratings[kept]), weights[kept]
    with np.errstate(invalid="ignore", divide="ignore"):  # A resample may hold none of them.
        values = sample.compute(COEFFICIENTS, weights)
    return [Figure(float(row[0]), row[1:], len(kept)) for row in values]


def _check_systems(name: str, scores: RougeScores, rated: set[str]) -> None:
    scored = {key[0] for key, value in scores.items() if not math.isnan(value)}
    if len(scored & rated) < FEWEST_SYSTEMS:
        raise InputError(
            f"{name}: only {len(scored & rated)} of its systems have human scores, and a "
            f"correlation needs {FEWEST_SYSTEMS}. Are both tables from the same year?"
        )
    if unrated := sorted(scored - rated):
        notice(f"Systems with no human score are left out: {quoted(unrated)}.")


def correlations(
    human: HumanScores,
    tables: Mapping[str, RougeScores],
    *,
    pairwise: bool,
    resampling: Resampling | None,
) -> dict[str, Figures]:
    """Correlate the systems that both tables have: their scores, or each pair's differences."""
    rated = {system for system, _ in human}
    for name, scores in tables.items():
        _check_systems(name, scores, rated)
    systems = sorted(rated & {key[0] for scores in tables.values() for key in scores})
    weights = np.ones((len(systems), 1))
    if resampling:
        drawn = Clusters(np.arange(len(systems)), resampling).bootstrap(lambda counts: counts)
        weights = np.hstack([weights, drawn])
    found: dict[str, Figures] = {name: {} for name in tables}
    for name, scores in tables.items():
        for measure, metric, length in product(MEASURES, METRICS, lengths_in(scores)):
            ours = np.array([scores.get((s, metric, measure, length), np.nan) for s in systems])
            theirs = np.array([human.get((system, length), np.nan) for system in systems])
            figures = _cell(ours, theirs, weights, pairwise)
            for statistic, figure in zip(COEFFICIENTS, figures, strict=True):
                found[name][Key(measure, statistic, metric, length)] = figure
    sizes = {figure.n for figures in found.values() for figure in figures.values()}
    if resampling and any(FEWEST_SYSTEMS <= size < ENOUGH_SYSTEMS for size in sizes):
        notice(f"Where a cell has fewer than {ENOUGH_SYSTEMS} systems, its interval is unreliable.")
    return found


def _gap(variant: Figure | None, standard: Figure) -> Figure:
    """The study subtracts the printed, two-decimal figures."""
    if variant is None or math.isnan(variant.value - standard.value):
        return Figure(math.nan, np.empty(0), 0)
    value = round(variant.value, 2) - round(standard.value, 2)
    return Figure(value, variant.replicates - standard.replicates, min(variant.n, standard.n))


def _mean(figures: Sequence[Figure], *, missing_is_zero: bool) -> Figure:
    present = [figure for figure in figures if figure.n]
    if not present:
        return Figure(0.0, np.empty(0), 0)
    count = len(figures if missing_is_zero else present)
    value = float(np.cumsum([figure.value for figure in present])[-1]) / count
    replicates = np.sum([figure.replicates for figure in present], axis=0) / count
    return Figure(value, replicates, max(figure.n for figure in present))


def differences(variant: Figures, standard: Figures) -> Figures:
    """Subtract, and average as the study does: a length with no value counts as no difference."""
    lengths, found = lengths_in(standard), Figures()
    for table in product(MEASURES, COEFFICIENTS):
        for metric in COMPARED_METRICS:
            keys = [Key(*table, metric, length) for length in lengths]
            gaps = {key: _gap(variant.get(key), standard[key]) for key in keys}
            found |= gaps
            found[Key(*table, metric, None)] = _mean(list(gaps.values()), missing_is_zero=True)
        means = {
            Key(*table, None, length): _mean(
                [found[Key(*table, metric, length)] for metric in COMPARED_METRICS],
                missing_is_zero=False,
            )
            for length in lengths
        }
        found |= means
        found[Key(*table, None, None)] = _mean(list(means.values()), missing_is_zero=True)
    return found
