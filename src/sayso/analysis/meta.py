"""Checking metrics against the ratings in a user's table."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from sayso.analysis.agreement import Agreement, assess
from sayso.analysis.labels import RatingReader
from sayso.analysis.measures import (
    Measure,
    Request,
    choices_of,
    columns_of,
    gather,
    requests_for,
    warn_if_direction_assumed,
)
from sayso.analysis.ratings import Rating
from sayso.errors import InputError, quoted
from sayso.io.columns import FieldMapping, map_fields
from sayso.io.sidecar import read_sidecar
from sayso.io.table import Table
from sayso.notices import counted, notice
from sayso.scoring.selection import MetricLike, choose, default_metrics
from sayso.scoring.settings import Settings
from sayso.scoring.workload import Workload
from sayso.stats.correlation import CORRELATIONS

BASELINE = "length"

Thresholds = float | Sequence[float] | Mapping[str, float] | None


@dataclass(frozen=True, kw_only=True)
class Question:
    """Which ratings to check against, and how."""

    humans: Sequence[str]
    raters: Sequence[str] = ()
    labels: Table | None = None
    on: Sequence[str] = ()
    positive: object = None
    thresholds: Thresholds = None
    statistic: str = "spearman"
    lower_is_better: Collection[str] = ()

    def __post_init__(self) -> None:
        if not self.humans and not self.raters:
            raise InputError("Name the column of people's ratings with --human.")
        if self.statistic not in CORRELATIONS:
            raise InputError(
                f"--statistic must be one of {', '.join(CORRELATIONS)}, not {self.statistic!r}."
            )


@dataclass(frozen=True)
class Assessment:
    workload: Workload
    measures: list[Measure]
    agreements: list[Agreement]
    unrated: int


def requests_or_defaults(
    table: Table, names: MetricLike | Iterable[MetricLike] | None, settings: Settings
) -> list[Request]:
    """With no names, take the columns that `score` wrote, else metrics that suit the fields."""
    return (
        requests_for(table, names)
        or [Request(column, column=column) for column in read_sidecar(table)]
        or requests_for(
            table, default_metrics(map_fields(table, settings.map).fields, table.columns)
        )
    )


def baseline_for(mapping: FieldMapping, requests: Sequence[Request]) -> list[Request]:
    if any(request.label.lower() == BASELINE for request in requests):
        return []
    if mapping.columns("response"):
        return [Request(BASELINE, choice=choose(BASELINE))]
    notice(f"The {BASELINE} baseline is left out. To add it, give --map response=COLUMN.")
    return []


def marking_baseline(measures: Iterable[Measure]) -> list[Measure]:
    return [replace(one, is_baseline=one.label.lower() == BASELINE) for one in measures]


def _thresholds_by_label(given: Thresholds, labels: Sequence[str]) -> dict[str, float]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        values = (
            list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        )
        if len(values) not in (1, len(labels)):
            raise InputError(
                f"--thresholds has {len(values)} values for {len(labels)} metrics. Give one for "
                "each, in order, or one for all."
            )
        given = dict(zip(labels, values * (len(labels) // len(values)), strict=True))
    if unknown := given.keys() - set(labels):
        raise InputError(f"There are thresholds for {quoted(unknown)}, but no such metrics.")
    if not all(isinstance(one, Real) and math.isfinite(one) for one in given.values()):
        raise InputError("--thresholds must be finite numbers.")
    return dict(given)


def _explain_if_nearly_binary(rating: Rating) -> None:
    if rating.is_binary:
        return
    values, singles = rating.values[~np.isnan(rating.values)], rating.singles
    if np.isin(singles.values, (0, 1)).all() and np.bincount(singles.rows, minlength=1).max() > 1:
        split = counted(int((values % 1 > 0).sum()), "row")
        notice(
            f"{rating.name}: the raters' labels differ in {split}, so the rating is the share of "
            "positive labels. ROC AUC needs a column of agreed labels."
        )
    elif len(np.unique(values)) == 2:
        notice(f"{rating.name} has just two values. If they are labels, give --positive.")


def _warn_if_items_merge(workload: Workload) -> None:
    """A system that answers a derived item twice suggests that it is really two items."""
    layout = workload.layout
    is_given = workload.mapping.columns("item") or layout.items_from in workload.mapping.columns(
        "id"
    )
    if is_given or len(layout.system_names) < 2:
        return
    answers = layout.items.astype(np.int64) * len(layout.system_names) + layout.systems
    if repeats := len(answers) - len(np.unique(answers)):
        notice(
            f"Items were derived from the texts, and in {counted(repeats, 'row')} a system answers "
            "one a second time. If those are different items, name them with --map item=COLUMN."
        )


def check_metrics(
    table: Table, requests: Sequence[Request], question: Question, settings: Settings
) -> Assessment:
    thresholds = _thresholds_by_label(question.thresholds, [one.label for one in requests])
    rating_columns = [table.find(name) or name for name in (*question.humans, *question.raters)]
    mapping = map_fields(table, settings.map, taken=[*rating_columns, *columns_of(requests)])
    requests = [*requests, *baseline_for(mapping, requests)]
    workload = Workload(table, mapping, choices_of(requests), settings)
    workload.announce()
    reader = RatingReader(
        workload, question.labels, question.on, [*question.humans, *question.raters]
    )
    ratings = reader.read(question.humans, question.raters, question.positive)
    for rating in ratings:
        _explain_if_nearly_binary(rating)
    if thresholds and not any(rating.is_binary for rating in ratings):
        raise InputError("--thresholds are for two-valued labels, and these ratings are graded.")

    sampled = settings.sampled(workload.size)
    rated = sampled[~np.isnan([rating.values[sampled] for rating in ratings]).all(axis=0)]
    if not len(rated):
        raise InputError(f"{table.name}: none of the sampled rows is rated. Raise --sample.")
    workload = workload.select(rated)
    _warn_if_items_merge(workload)
    measures = marking_baseline(gather(workload, requests, question.lower_is_better))
    for measure in measures:
        warn_if_direction_assumed(measure)
    agreements = [
        assess(
            workload, one.take(rated), measures, statistic=question.statistic, thresholds=thresholds
        )
        for one in ratings
    ]
    return Assessment(workload, measures, agreements, len(sampled) - len(rated))
