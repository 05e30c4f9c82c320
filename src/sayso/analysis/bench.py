"""Checking metrics against public data sets, beside the published figures."""

import copy
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse

import numpy as np

from sayso.analysis.agreement import Agreement, assess
from sayso.analysis.bench_cost import Stopwatch
from sayso.analysis.bench_fitting import fitted_here
from sayso.analysis.bench_peers import is_peer, stored_scores
from sayso.analysis.labels import RatingReader
from sayso.analysis.measures import Measure, Request, choices_of, gather
from sayso.analysis.meta import Question, baseline_for, marking_baseline
from sayso.analysis.summary import Result
from sayso.datasets import store
from sayso.datasets.base import Dataset
from sayso.datasets.catalogue import RATED_DIALOGUE_SETS, SUITES, members
from sayso.datasets.published import published_figure
from sayso.errors import InputError, SaysoError, has_extra, install_line
from sayso.io.columns import FieldMapping, map_fields
from sayso.io.table import Table
from sayso.metrics.base import Metric, worst_score
from sayso.metrics.function import FunctionMetric
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import declared_options
from sayso.metrics.signature import is_built_in
from sayso.notices import counted, inform, notice
from sayso.scoring.selection import MetricLike, choose, default_metrics
from sayso.scoring.settings import Settings
from sayso.scoring.workload import Workload


@dataclass
class Run:
    """The findings on one data set."""

    dataset: Dataset
    workload: Workload
    measures: list[Measure]
    agreements: list[Agreement]
    inapplicable: list[Result]
    costs: dict[str, dict[str, float]]
    """Time per row for each metric, if no score can have come from the cache."""
    fitted: list[str]
    """The metrics that were fitted on some of these rows."""


@dataclass
class Benchmark:
    runs: list[Run] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    means: list[Result] = field(default_factory=list)


def run_benchmark(
    names: Sequence[str],
    metrics: Sequence[MetricLike],
    humans: Sequence[str],
    statistic: str,
    unit: str | None,
    settings: Settings,
) -> Benchmark:
    if unit not in (None, "last", "dialogue"):
        raise InputError(f"--unit must be last or dialogue here, not {unit!r}.")
    requests = _requests(metrics)
    datasets = {dataset.name: dataset for name in names for dataset in members(name)}
    named = {name.lower() for name in names}
    benchmark, tables = Benchmark(), []
    for dataset in datasets.values():  # All of them first, so that a failure costs no scoring.
        try:
            table = store.load(dataset)
            tables.append((store.edition_in_use(dataset), table))
        except store.UnavailableError as error:
            if dataset.name.lower() in named:
                raise
            benchmark.skipped[dataset.name] = str(error)
            notice(f"Skipped {error}")
    if not tables:
        raise SaysoError(
            "None of the data sets could be had. `sayso data list` shows what is here."
        )
    for dataset, table in tables:
        for human in humans or [dataset.human]:
            table.require(human, "--human" if humans else "the main rating")
    for dataset, table in tables:
        question = Question(humans=humans or [dataset.human], statistic=statistic)
        benchmark.runs.append(_run(dataset, table, requests, question, unit, settings))
    groups = {name: SUITES[name] for name in SUITES if name in named}
    if not groups and len(datasets) > 1:
        groups = {"all": list(datasets)}
    benchmark.means = [row for name in groups for row in _means(name, groups[name], benchmark.runs)]
    return benchmark


def _requests(metrics: Sequence[MetricLike]) -> list[Request]:
    choices = [choose(metric, allow_part=True) for metric in metrics]
    return [Request(choice.label, choice=choice) for choice in choices]


def _default_requests(dataset: Dataset, mapping: FieldMapping) -> list[Request]:
    """Take the metrics of the set's own paper, as far as they can run."""
    own = _requests(dataset.metrics)
    neural = [one for one in own if one.choice and isinstance(one.choice.metric, NeuralMetric)]
    if neural and not has_extra("models"):
        own = [one for one in own if one not in neural]
        notice(
            f"Left out for want of models: {', '.join(one.label for one in neural)}. "
            f"Install them with: {install_line('models')}"
        )
    if not own:
        # These sets rate how good a reply is, even where it has a source.
        is_dialogue = dataset.name in RATED_DIALOGUE_SETS
        return _requests(
            default_metrics(mapping.fields - {"source"} if is_dialogue else mapping.fields)
        )
    inform(f"No metrics were named, so these were chosen: {', '.join(one.label for one in own)}.")
    return own


def _missing_field(metric: Metric, mapping: FieldMapping) -> str | None:
    metric.configure(mapping.fields)
    return next((name for name in metric.needs if name not in mapping.fields), None)


def _run(
    dataset: Dataset,
    table: Table,
    wanted: Sequence[Request],
    question: Question,
    unit: str | None,
    settings: Settings,
) -> Run:
    mapping = map_fields(table, {}, taken=[*question.humans, *dataset.peers])
    wanted = wanted or _default_requests(dataset, mapping)
    missing = {
        one.label: _missing_field(choice.metric, mapping)
        for one in wanted
        if (choice := one.copy().choice)
    }
    requests = [one.copy() for one in wanted if not missing[one.label]]
    averaged = _averaged_over_turns(dataset, mapping, requests, unit)
    requests += baseline_for(mapping, requests)
    stopwatch = Stopwatch(settings.progress)
    timed = replace(settings, progress=stopwatch)
    direct = [one for one in requests if one not in averaged]
    workload = Workload(table, mapping, choices_of(direct), timed).sampled()
    workload.announce()
    fitted = fitted_here(dataset, choices_of(requests), workload.size)
    ratings = RatingReader(workload, None, ()).read(question.humans, (), None)
    gathered = gather(workload, direct)
    if averaged:
        by_turn = Workload(table, mapping, choices_of(averaged), replace(timed, unit="dialogue"))
        gathered += gather(by_turn.sampled(), averaged)
        gathered.sort(key=lambda measure: [one.label for one in requests].index(measure.label))
    measures = [_with_worst(one, dataset) for one in marking_baseline(gathered)]
    peers = stored_scores(dataset, workload, question.humans)
    thresholds = _thresholds(dataset, [*measures, *peers])
    agreements = [
        assess(
            workload,
            one,
            [*measures, *peers] if table.find(one.name) == dataset.human else measures,
            statistic=question.statistic,
            thresholds=thresholds,
        )
        for one in ratings
    ]
    inapplicable = []
    for agreement in agreements:
        agreement.disagreements = [row for row in agreement.disagreements if not is_peer(row)]
        _add_published(agreement, dataset, workload, but={one.label for one in averaged})
        inapplicable += [
            {"metric": label, "origin": "computed", "human": agreement.study.rating.name}
            | {"level": "row", "statistic": agreement.headline["row"]}
            | dict.fromkeys(("value", "low", "high", "p"))
            | {"n": 0, "reason": f"does not apply to a data set with no {needed}"}
            for label, needed in missing.items()
            if needed
        ]
    costs = {
        one.label: stopwatch.per_row(one.label)
        for one in measures
        if not settings.cache and not one.per_system
    }
    return Run(dataset, workload, measures, agreements, inapplicable, costs, fitted)


def _averaged_over_turns(
    dataset: Dataset, mapping: FieldMapping, requests: Sequence[Request], unit: str | None
) -> list[Request]:
    """Choose the turn metrics that judge a rated dialogue by all the system's turns."""
    if not dataset.whole_dialogues:
        return []
    averaged: list[Request] = []
    last: list[Request] = []
    for request in requests:
        if (choice := request.choice) and choice.metric.level == "turn":
            name = "" if choice.part else _published_name(choice.metric, mapping)
            has_cell = published_figure(dataset.name, name, "row", "spearman") is not None
            is_last = unit == "last" or (unit is None and has_cell)
            (last if is_last else averaged).append(request)
    for some, rule in (
        (last, "only the system's last turn, as in the published figures"),
        (averaged, "the mean over the system's turns"),
    ):
        if some:
            labels = ", ".join(one.label for one in some)
            notice(f"{dataset.name} rates whole dialogues. For {labels}, the score is {rule}.")
    return averaged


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
    if not is_built_in(metric) or isinstance(metric, FunctionMetric):
        return ""
    default, metric = type(metric)(), copy.copy(metric)
    for one in (default, metric):
        one.configure(mapping.fields)
    same = all(getattr(metric, o) == getattr(default, o) for o in declared_options(metric))
    return metric.name if same else ""


def _add_published(
    agreement: Agreement, dataset: Dataset, workload: Workload, *, but: Collection[str]
) -> None:
    if dataset.excerpt or workload.table.find(agreement.study.rating.name) != dataset.human:
        return
    names = {
        one.label: _published_name(one.computed.metric, workload.mapping)
        for one in agreement.measures
        if one.computed and not one.part and one.label not in but
    }
    for row in agreement.results:
        name = names.get(row["metric"]) or ""
        figure = published_figure(dataset.name, name, row["level"], row["statistic"])
        if figure is not None and workload.size < workload.table.size:
            notice("Published figures are for whole data sets, so a sample shows none.")
        elif figure is not None:
            row["published"] = figure


def _means(suite: str, names: Sequence[str], runs: Sequence[Run]) -> list[Result]:
    """Average each measure's headline figure over the sets that have one."""
    found: dict[tuple[str, str, int], list[Result]] = {}
    for run in runs:
        for position, agreement in enumerate(run.agreements if run.dataset.name in names else []):
            for row in filterfalse(is_peer, agreement.ranking("row")):
                found.setdefault((row["metric"], row["statistic"], position), []).append(row)
    means = []
    for (metric, statistic, _), rows in found.items():
        value = sum(row["value"] for row in rows) / len(rows)
        # The sets are taken as independent, so their margins add in quadrature.
        below, above = (
            math.hypot(*(row[end] - row["value"] for row in rows)) / len(rows)
            for end in ("low", "high")
        )
        humans = ", ".join(dict.fromkeys(row["human"] for row in rows))
        means.append(
            {"suite": suite, "metric": metric, "human": humans, "level": "row"}
            | {"statistic": statistic, "value": value, "low": value - below, "high": value + above}
            | {"n": len(rows), "sets": f"{len(rows)} of {len(names)}"}
        )
    return means
