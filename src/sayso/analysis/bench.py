"""Checking metrics against public data sets, beside the published figures."""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

import numpy as np

from sayso.analysis.agreement import Agreement, assess
from sayso.analysis.meta import marking_baseline
from sayso.analysis.ratings import Rating
from sayso.analysis.summary import Result, figures
from sayso.datasets.base import Dataset
from sayso.datasets.catalogue import SUITES
from sayso.datasets.published import published_figure
from sayso.io.columns import FieldMapping
from sayso.metrics.base import Metric, worst_score
from sayso.metrics.catalogue import is_packaged
from sayso.metrics.options import declared_options
from sayso.notices import counted, notice
from sayso.scoring.measure import Measure
from sayso.scoring.scored import Scored
from sayso.stats.bounds import mean_of_independent
from sayso.stats.resampling import Estimate, Resampling

_STORED = " (stored)"


@dataclass(frozen=True)
class BenchRun:
    """One data set's scores and, after `assess_set`, how they agree with its ratings."""

    dataset: Dataset
    scored: Scored
    ratings: Sequence[Rating]
    peers: Sequence[Measure]
    """Other tools' scores, which some sets store. They predict the main rating only."""
    missing: Mapping[str, str]
    """For each metric that does not apply, the field that the set lacks."""
    averaged: Collection[str]
    """The metrics whose score is the mean over a dialogue's turns."""
    costs: dict[str, dict[str, float]]
    """Time per row for each metric, if no score can have come from the cache."""
    fitted: list[str]
    """The metrics that were fitted on some of these rows."""
    agreements: Sequence[Agreement] = ()
    inapplicable: Sequence[Result] = ()


@dataclass(frozen=True)
class Benchmark:
    runs: list[BenchRun]
    skipped: dict[str, str]
    means: list[Result]


def peer_label(column: str) -> str:
    return column + _STORED


def is_peer(row: Result) -> bool:
    return str(row["metric"]).endswith(_STORED)


def assess_set(given: BenchRun, resampling: Resampling, statistic: str) -> BenchRun:
    dataset, agreements, inapplicable = given.dataset, [], []
    measures = [
        _with_worst(measure, dataset) for measure in marking_baseline(given.scored.measures)
    ]
    scored = replace(given.scored, measures=measures)
    with_peers = replace(scored, measures=[*measures, *given.peers])
    thresholds = _thresholds(dataset, with_peers.measures)
    for rating in given.ratings:
        is_main = scored.rows.table.find(rating.name) == dataset.human
        agreement = assess(
            with_peers if is_main else scored,
            rating,
            resampling,
            statistic=statistic,
            thresholds=thresholds,
        )
        agreement.disagreements = list(filterfalse(is_peer, agreement.disagreements))
        if is_main and not dataset.excerpt:
            _add_published(agreement, given)
        agreements.append(agreement)
        inapplicable += [
            {"metric": label, "origin": "computed", "human": rating.name}
            | {"level": "row", "statistic": agreement.headline["row"]}
            | dict.fromkeys(("value", "low", "high", "p"))
            | {"n": 0, "reason": f"does not apply to a data set with no {needed}"}
            for label, needed in given.missing.items()
        ]
    return replace(given, scored=scored, agreements=agreements, inapplicable=inapplicable)


def _runs_from_zero_to_one(measure: Measure) -> bool:
    if measure.computed:
        return measure.computed.metric.range == (0, 1)
    return not ((measure.values < 0) | (measure.values > 1)).any()


def _thresholds(dataset: Dataset, measures: Sequence[Measure]) -> dict[str, float]:
    """Place the set's threshold on each scale. As in Q², any but 0 to 1 is min-max scaled."""
    if dataset.threshold is None:
        return {}
    thresholds = {}
    for measure in measures:
        scored = measure.values if measure.filled is None else measure.values[~measure.filled]
        if _runs_from_zero_to_one(measure):
            thresholds[measure.label] = dataset.threshold
        elif not measure.is_baseline and not measure.per_system and not np.isnan(scored).all():
            low, high = float(np.nanmin(scored)), float(np.nanmax(scored))
            thresholds[measure.label] = low + dataset.threshold * (high - low)
            notice(
                f"{dataset.name}: {measure.label} does not run from 0 to 1, so its threshold is "
                f"{dataset.threshold:g} of the way from its lowest score here to its highest."
            )
    return thresholds


def _with_worst(measure: Measure, dataset: Dataset) -> Measure:
    """Give unscored rows the worst score, so that declining the hard ones gains nothing."""
    unscored = np.isnan(measure.values)
    if not measure.computed or measure.per_system or not unscored.any() or unscored.all():
        return measure
    metric = measure.computed.metric
    if dataset.name in SUITES["llm"] and measure.flag_threshold is not None:
        # These sets call a refusal faithful, and `score` does not flag it either.
        best = float(measure.values[np.nanargmax(measure.oriented)])
        notice(
            f"{dataset.name}: {measure.label} left {counted(int(unscored.sum()), 'row')} unscored, "
            f"counted as not flagged, at its best score here ({best:.3g})."
        )
        return replace(measure, values=np.where(unscored, best, measure.values), filled=unscored)
    worst = worst_score(metric)
    if worst is None:
        worst = float(measure.values[np.nanargmin(measure.oriented)])
    notice(
        f"{dataset.name}: {measure.label} left {counted(int(unscored.sum()), 'row')} unscored, "
        f"counted at its worst score ({worst:g})."
    )
    return replace(measure, values=np.where(unscored, worst, measure.values), filled=unscored)


def _published_name(metric: Metric, mapping: FieldMapping) -> str:
    """A paper's figure belongs to the built-in metric, with its default options."""
    if not is_packaged(metric):
        return ""
    default, metric = type(metric)(), copy.copy(metric)
    for variant in (default, metric):
        variant.configure(mapping.fields)
    same = all(getattr(metric, o) == getattr(default, o) for o in declared_options(metric))
    return metric.name if same else ""


def is_published(dataset: Dataset, metric: Metric, mapping: FieldMapping) -> bool:
    name = _published_name(metric, mapping)
    return published_figure(dataset.name, name, "row", "spearman") is not None


def _add_published(agreement: Agreement, given: BenchRun) -> None:
    dataset, rows = given.dataset, given.scored.rows
    names = {
        measure.label: _published_name(measure.computed.metric, rows.mapping)
        for measure in agreement.measures
        if measure.computed and not measure.part and measure.label not in given.averaged
    }
    for row in agreement.results:
        name = names.get(row["metric"]) or ""
        figure = published_figure(dataset.name, name, row["level"], row["statistic"])
        if figure is not None and len(rows) < rows.table.size:
            notice("Published figures are for whole data sets, so a sample shows none.")
        elif figure is not None:
            row["published"] = figure


def suite_means(suite: str, names: Sequence[str], runs: Sequence[BenchRun]) -> list[Result]:
    """Average each measure's headline figure over the sets that have one."""
    found: dict[tuple[str, str, int], list[Result]] = {}
    for run in runs:
        for position, agreement in enumerate(run.agreements if run.dataset.name in names else []):
            for row in filterfalse(is_peer, agreement.ranking("row")):
                found.setdefault((row["metric"], row["statistic"], position), []).append(row)
    means = []
    for (metric, statistic, _), rows in found.items():
        mean = mean_of_independent(
            [Estimate(row["value"], row["low"], row["high"]) for row in rows]
        )
        humans = ", ".join(dict.fromkeys(row["human"] for row in rows))
        means.append(
            {"suite": suite, "metric": metric, "human": humans, "level": "row"}
            | {"statistic": statistic, **figures(mean)}
            | {"n": len(rows), "sets": f"{len(rows)} of {len(names)}"}
        )
    return means
