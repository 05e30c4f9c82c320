"""Checking metrics against the ratings in a user's table."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real

import numpy as np

from sayso.analysis.agreement import Agreement, agreement_in, assess
from sayso.analysis.labels import RatingReader
from sayso.analysis.levels.base import Study
from sayso.analysis.ratings import Rating
from sayso.analysis.slices import Slice, each_slice
from sayso.analysis.summary import Result
from sayso.errors import InputError, quoted
from sayso.io.columns import FieldMapping
from sayso.io.sample_file import PROBABILITY
from sayso.io.table import Table
from sayso.notices import counted, notice
from sayso.scoring.measure import Measure, warn_if_direction_assumed
from sayso.scoring.requests import Request
from sayso.scoring.rows import InputRows
from sayso.scoring.scored import Scored
from sayso.scoring.selection import Choice, choose
from sayso.stats.arrays import Codes
from sayso.stats.correlation import CORRELATIONS
from sayso.stats.resampling import Resampling
from sayso.stats.significance import holm

BASELINE = "length"

Thresholds = float | Sequence[float] | Mapping[str, float] | None


@dataclass(frozen=True, kw_only=True)
class Question:
    """Which ratings to check against, and how."""

    humans: Sequence[str]
    raters: Sequence[str] = ()
    labels: Sequence[Table] = ()
    on: Sequence[str] = ()
    positive: object = None
    statistic: str = "spearman"

    def __post_init__(self) -> None:
        if not self.humans and not self.raters:
            raise InputError("Name the column of people's ratings with --human.")
        if self.statistic not in CORRELATIONS:
            raise InputError(
                f"--statistic must be one of {', '.join(CORRELATIONS)}, not {self.statistic!r}."
            )

    def ratings_in(self, rows: InputRows) -> list[Rating]:
        reader = RatingReader(rows, self.labels, self.on, [*self.humans, *self.raters])
        if reader.is_in_files(PROBABILITY):
            notice(
                f"These figures describe the labelled rows, whatever their {PROBABILITY}. "
                "`sayso estimate` gives the rate in all the rows."
            )
        return reader.read(self.humans, self.raters, self.positive)


@dataclass(frozen=True)
class Assessment:
    scored: Scored
    agreements: list[Agreement]
    by_slice: dict[str, list[Result]]
    """The slices' `results`, `comparisons` and `ceiling`."""


def baseline_for(mapping: FieldMapping, requests: Sequence[Request]) -> list[Choice]:
    if any(request.label.lower() == BASELINE for request in requests):
        return []
    if mapping.columns("response"):
        return [choose(BASELINE)]
    notice(f"The {BASELINE} baseline is left out. To add it, give --map response=COLUMN.")
    return []


def marking_baseline(measures: Iterable[Measure]) -> list[Measure]:
    return [replace(measure, is_baseline=measure.label.lower() == BASELINE) for measure in measures]


def thresholds_by_label(given: Thresholds, labels: Sequence[str]) -> dict[str, float]:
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
    if not all(
        isinstance(threshold, Real) and math.isfinite(threshold) for threshold in given.values()
    ):
        raise InputError("--thresholds must be finite numbers.")
    return dict(given)


def explain_if_nearly_binary(rating: Rating) -> None:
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


def _warn_if_items_merge(scored: Scored) -> None:
    """A system that answers a derived item twice suggests that it is really two items."""
    layout, mapping = scored.layout, scored.rows.mapping
    is_given = mapping.columns("item") or layout.items_from in mapping.columns("id")
    if is_given or len(layout.system_names) < 2:
        return
    answers = layout.items.astype(np.int64) * len(layout.system_names) + layout.systems
    if repeats := len(answers) - len(np.unique(answers)):
        notice(
            f"Items were derived from the texts, and in {counted(repeats, 'row')} a system answers "
            "one a second time. If those are different items, name them with --map item=COLUMN."
        )


def assess_ratings(
    scored: Scored,
    ratings: Sequence[Rating],
    resampling: Resampling,
    *,
    statistic: str,
    thresholds: Mapping[str, float],
    slices: Sequence[Slice] = (),
) -> Assessment:
    scored = replace(scored, measures=marking_baseline(scored.measures))
    _warn_if_items_merge(scored)
    for measure in scored.measures:
        warn_if_direction_assumed(measure)
    agreements = [
        assess(scored, rating, resampling, statistic=statistic, thresholds=thresholds)
        for rating in ratings
    ]

    def within(rating: Rating, rows: Codes) -> Agreement:
        part = scored.take(rows)
        own = replace(rating.take(rows), is_graded=not rating.is_binary)
        study = Study(own, part.layout, resampling)
        return agreement_in(study, part.measures, statistic, thresholds, len(slices))

    found: dict[str, list[Result]] = {"results": [], "comparisons": [], "ceiling": []}
    for rating in ratings:
        rated = [part for part in slices if not np.isnan(rating.values[part.rows]).all()]
        for part, agreement in each_slice(rated, partial(within, rating)):
            for key, rows in found.items():
                rows += part.labelled(getattr(agreement, key))
    _correct_across_slices(found["results"])
    return Assessment(scored, agreements, found)


def _correct_across_slices(results: Sequence[Result]) -> None:
    families: dict[tuple[str, ...], list[Result]] = {}
    for row in results:
        if row["p"] is not None and not math.isnan(row["p"]):
            key = row["metric"], row["human"], row["level"], row["statistic"]
            families.setdefault(key, []).append(row)
    for rows in families.values():
        for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True):
            row["p_adjusted"] = p
