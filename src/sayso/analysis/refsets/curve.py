"""Agreement with people against the number of references."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median_low

import numpy as np

from sayso.analysis.levels.base import FEWEST_ROWS
from sayso.analysis.levels.system import ENOUGH_SYSTEMS, FEWEST_SYSTEMS
from sayso.analysis.meta import Question
from sayso.analysis.ratings import Rating
from sayso.analysis.refsets.subsets import Subsets, SubsetScores
from sayso.analysis.summary import Result, figures, side_figures, warn_if_few_items
from sayso.errors import InputError
from sayso.notices import counted, notice
from sayso.scoring.layout import Layout
from sayso.scoring.rows import sample_of
from sayso.scoring.workload import Workload
from sayso.stats.arrays import Codes, Floats, dense_codes, ratio
from sayso.stats.correlation import WeightedSample, chance_level, correlate_groups, correlate_rows
from sayso.stats.resampling import Clusters, Resampling, estimate
from sayso.stats.system_means import system_means

Figures = tuple[Floats, Floats, int]
"""A level's figure by subset, its mean over the subsets by resample, and n."""


class _Levels:
    """Agreement of any scores with one rating. All get the same resamples, so gains are paired."""

    def __init__(
        self, layout: Layout, rating: Rating, rows: Codes, statistic: str, resampling: Resampling
    ) -> None:
        self._resampling = resampling
        self._ratings = rating.values[rows]
        self._cluster_labels = layout.clusters[rows]
        self.clusters = Clusters(self._cluster_labels, self._resampling)
        self._items, self._item_count = dense_codes(layout.items[rows])
        self._is_named = np.array([name is not None for name in layout.system_names])
        self._is_named = self._is_named[layout.systems[rows]]
        self._systems, self._system_count = dense_codes(layout.systems[rows][self._is_named])
        self._of_rows, self._of_systems = "roc_auc" if rating.is_binary else statistic, statistic
        self._varied = ~np.isnan(self._by_item(self._ratings))

    def __iter__(self) -> Iterator[tuple[str, str, Callable[[Floats], Figures]]]:
        yield "row", self._of_rows, self._row
        if self._varied.sum() > 1:
            yield "item", self._of_rows, self._item
        if self._system_count >= FEWEST_SYSTEMS:
            if self._system_count < ENOUGH_SYSTEMS:
                notice(f"With {self._system_count} systems, system-level intervals are unreliable.")
            yield "system", self._of_systems, self._system

    def _row(self, subsets: Floats) -> Figures:
        samples = [WeightedSample(scores, self._ratings) for scores in subsets]
        observed, replicates = self.clusters.bootstrap_rows(
            lambda weights: np.array(
                [sample.compute([self._of_rows], weights)[0] for sample in samples]
            )
        )
        return observed, replicates.mean(axis=0), len(self._ratings)

    def _by_item(self, scores: Floats) -> Floats:
        return correlate_groups(self._of_rows, scores, self._ratings, self._items, self._item_count)

    def _item(self, subsets: Floats) -> Figures:
        """Where an item's scores tie it earns chance, so that every point has the same items."""
        values = np.array([self._by_item(scores)[self._varied] for scores in subsets])
        values = np.nan_to_num(values, nan=chance_level(self._of_rows))
        labels = np.zeros(self._item_count, np.intp)
        labels[self._items] = self.clusters.of_row
        means = values.mean(axis=0)
        _, replicates = Clusters(labels[self._varied], self._resampling).bootstrap_rows(
            lambda weights: ratio(means @ weights, weights.sum(axis=0))
        )
        return values.mean(axis=1), replicates, len(means)

    def _system(self, subsets: Floats) -> Figures:
        """Resample both the items and the systems, as `meta` does."""
        named = self._is_named
        clusters = Clusters(self._cluster_labels[named], self._resampling)
        sides = [side[named] for side in (self._ratings, *subsets)]
        observed, (ratings, *scores) = system_means(sides, self._systems, clusters)
        replicates = [correlate_rows(self._of_systems, subset, ratings) for subset in scores]
        values = correlate_rows(self._of_systems, observed[1:], observed[:1])
        return values, np.mean(replicates, axis=0), self._system_count


def _points(levels: _Levels, values: Floats) -> Iterator[Result]:
    for level, statistic, compute in levels:
        curve = [compute(subsets) for subsets in values]
        for size, (observed, replicates, n) in enumerate(curve, 1):
            units = n if level == "system" else min(n, levels.clusters.count)
            found = estimate(observed.mean(), replicates, units)
            gain = estimate(found.value - curve[0][0].mean(), replicates - curve[0][1], units)
            reason = {"reason": "the scores or the ratings are all the same"}
            yield {
                **{"level": level, "statistic": statistic, "references": size, **figures(found)},
                **side_figures(gain, "gain"),
                **{"worst_subset": observed.min(), "best_subset": observed.max(), "n": n},
                **(reason if np.isnan(found.value) else {}),
            }


@dataclass(frozen=True)
class Curves:
    workload: Workload
    scores: list[SubsetScores]
    results: list[Result]


def _check_metrics(workload: Workload) -> None:
    if workload.rows.reader.unit == "dialogue":
        raise InputError("References belong to single replies. Use --unit last or --unit turns.")
    for choice in workload.choices:
        if "references" not in choice.metric.needs or choice.metric.level == "system":
            raise InputError(
                f"{choice.label} does not score rows against references, so it has no curve."
            )


def _usable_rows(
    workload: Workload, ratings: Sequence[Rating], most: int | None
) -> tuple[Codes, int]:
    """Every point of a curve must rest on the same rows, so those with few references drop out."""
    rows = sample_of(len(workload.rows), workload.sample)
    rows = rows[~np.isnan([rating.values[rows] for rating in ratings]).all(axis=0)]
    sizes = np.array([len(entry.record.references) for entry in workload.rows])[rows]
    most = most or int(median_low(sizes[sizes > 1].tolist() or [2]))
    if (enough := int((sizes >= most).sum())) < FEWEST_ROWS:
        raise InputError(
            f"{workload.rows.table.name}: a curve needs at least {FEWEST_ROWS} rated rows with "
            f"{most} references or more, and there are {enough}."
        )
    if enough < len(rows):
        notice(
            f"Left out {counted(len(rows) - enough, 'rated row')} with fewer than {most} "
            "references. --up-to sets that number."
        )
    return rows[sizes >= most], most


def reference_curves(
    workload: Workload,
    question: Question,
    resampling: Resampling,
    *,
    most: int | None,
    draws: int,
    rescore: bool,
) -> Curves:
    _check_metrics(workload)
    ratings = question.ratings_in(workload.rows)
    rows, most = _usable_rows(workload, ratings, most)
    workload = workload.select(rows)
    subsets = Subsets(workload, resampling, most=most, draws=draws)
    scores = [subsets.scores(choice, rescore=rescore) for choice in workload.choices]
    scored = ~np.any([np.isnan(curve.values).any(axis=(0, 1)) for curve in scores], axis=0)
    if not scored.all():
        notice(f"Left out {counted(int((~scored).sum()), 'row')} that a metric could not score.")
    results = []
    for rating in (rating.take(rows) for rating in ratings):
        usable = np.flatnonzero(scored & ~np.isnan(rating.values))
        if len(usable) < FEWEST_ROWS:
            raise InputError(f"Too few rows are both scored and rated in {rating.name!r}.")
        levels = _Levels(workload.rows.layout, rating, usable, question.statistic, resampling)
        warn_if_few_items(levels.clusters.sizes)
        for curve in scores:
            names: Result = {"metric": curve.pairs.label, "human": rating.name}
            names |= {"combined": curve.combined}
            if curve.pairs.higher_is_better is False:
                names["negated"] = True
                notice(f"{curve.pairs.label}: lower is better, so it is negated.")
            results += [names | point for point in _points(levels, curve.values[..., usable])]
    return Curves(workload, scores, results)
