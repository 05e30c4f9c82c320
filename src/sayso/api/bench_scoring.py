"""Loading the data sets of `bench`, and scoring each as its paper did."""

from collections.abc import Sequence
from dataclasses import replace

from sayso.analysis.bench import ScoredSet, is_published, peer_label
from sayso.analysis.bench_cost import Stopwatch
from sayso.analysis.bench_fitting import fitted_here
from sayso.analysis.meta import Question, baseline_for
from sayso.api.session import Session
from sayso.datasets import store
from sayso.datasets.base import Dataset
from sayso.datasets.catalogue import RATED_DIALOGUE_SETS, members
from sayso.errors import SaysoError, has_extra, install_line
from sayso.io.columns import FieldMapping
from sayso.io.table import Table
from sayso.metrics.base import Metric
from sayso.metrics.neural import NeuralMetric
from sayso.notices import inform, notice
from sayso.options import Options
from sayso.scoring.measure import Measure
from sayso.scoring.requests import Request, choices_of
from sayso.scoring.selection import MetricLike, choose, default_metrics
from sayso.scoring.workload import Workload


def load_sets(names: Sequence[str]) -> tuple[list[tuple[Dataset, Table]], dict[str, str]]:
    """Load all first, so that a failure costs no scoring. Also say why any were skipped."""
    datasets = {dataset.name: dataset for name in names for dataset in members(name)}
    tables, skipped = [], {}
    for dataset in datasets.values():
        try:
            table = store.load(dataset)
            tables.append((store.edition_in_use(dataset), table))
        except store.UnavailableError as error:
            if dataset.name.lower() in map(str.lower, names):
                raise
            skipped[dataset.name] = str(error)
            notice(f"Skipped {error}")
    if not tables:
        raise SaysoError(
            "None of the data sets could be had. `sayso data list` shows what is here."
        )
    return tables, skipped


def metric_requests(metrics: Sequence[MetricLike]) -> list[Request]:
    return [Request.of(choose(metric, allow_part=True)) for metric in metrics]


def _default_requests(dataset: Dataset, mapping: FieldMapping) -> list[Request]:
    """Take the metrics of the set's own paper, as far as they can run."""
    own = metric_requests(dataset.metrics)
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
        return metric_requests(
            default_metrics(mapping.fields - {"source"} if is_dialogue else mapping.fields)
        )
    inform(f"No metrics were named, so these were chosen: {', '.join(one.label for one in own)}.")
    return own


def _missing_field(metric: Metric, mapping: FieldMapping) -> str | None:
    metric.configure(mapping.fields)
    return next((name for name in metric.needs if name not in mapping.fields), None)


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
            has_cell = not choice.part and is_published(dataset, choice.metric, mapping)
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


def score_set(
    run: Session,
    dataset: Dataset,
    table: Table,
    wanted: Sequence[Request],
    question: Question,
    unit: str | None,
) -> ScoredSet:
    mapping = run.mapping(table, taken=[*question.humans, *dataset.peers])
    wanted = wanted or _default_requests(dataset, mapping)
    missing = {
        one.label: field
        for one in wanted
        if (choice := one.copy().choice) and (field := _missing_field(choice.metric, mapping))
    }
    requests = [one.copy() for one in wanted if one.label not in missing]
    averaged = _averaged_over_turns(dataset, mapping, requests, unit)
    requests += baseline_for(mapping, requests)
    stopwatch = Stopwatch(run.execution.progress)
    timed = replace(run.execution, progress=stopwatch)
    direct = [one for one in requests if one not in averaged]
    workload = Workload.plan(table, mapping, direct, run.options, timed).sampled()
    workload.rows.announce()
    fitted = fitted_here(dataset, choices_of(requests), len(workload.rows))
    ratings = question.ratings_in(workload.rows)
    scored = workload.score()
    by_label = {measure.label: measure for measure in scored.measures}
    if averaged:
        options: Options = {**run.options, "unit": "dialogue"}
        by_turn = Workload.plan(table, mapping, averaged, options, timed).sampled().score()
        by_label |= {measure.label: measure for measure in by_turn.measures}
    measures = [by_label[one.label] for one in requests]
    peers = [
        Measure(peer_label(column), scored.rows.numbers(column), True)
        for column in dataset.peers
        if column in table.columns and dataset.human in map(table.find, question.humans)
    ]
    costs = {
        one.label: stopwatch.per_row(one.label)
        for one in measures
        if not run.options["cache"] and not one.per_system
    }
    scored, by_turns = replace(scored, measures=measures), {one.label for one in averaged}
    return ScoredSet(dataset, scored, ratings, peers, missing, by_turns, costs, fitted)
