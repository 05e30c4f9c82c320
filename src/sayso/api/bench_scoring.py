"""Loading the data sets of `bench`, and scoring each as its paper did."""

from collections.abc import Sequence
from dataclasses import replace

from sayso.analysis.bench import BenchRun, is_published, peer_label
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
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.metrics.neural import NeuralMetric
from sayso.notices import notice
from sayso.options import Options
from sayso.scoring.measure import Measure
from sayso.scoring.selection import Choice, announced, choose, default_metrics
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


def _default_choices(dataset: Dataset, mapping: FieldMapping) -> list[Choice]:
    """Take the metrics of the set's own paper, as far as they can run."""
    own = [choose(name, allow_part=True) for name in dataset.metrics]
    neural = [choice for choice in own if isinstance(choice.metric, NeuralMetric)]
    if neural and not has_extra("models"):
        own = [choice for choice in own if choice not in neural]
        notice(
            f"Left out for want of models: {', '.join(choice.label for choice in neural)}. "
            f"Install them with: {install_line('models')}"
        )
    if own:
        announced([choice.label for choice in own])
        return own
    # These sets rate how good a reply is, even where it has a source.
    fields = mapping.fields - {"source"} if dataset.name in RATED_DIALOGUE_SETS else mapping.fields
    return list(map(choose, default_metrics(fields)))


def _missing_field(metric: Metric, mapping: FieldMapping) -> str | None:
    metric.configure(mapping.fields)
    return next((name for name in metric.needs if name not in mapping.fields), None)


def _averaged_over_turns(
    dataset: Dataset, mapping: FieldMapping, choices: Sequence[Choice], unit: str | None
) -> list[Choice]:
    """Choose the turn metrics that judge a rated dialogue by all the system's turns."""
    if not dataset.whole_dialogues:
        return []
    averaged: list[Choice] = []
    last: list[Choice] = []
    for choice in choices:
        if choice.metric.level == "turn":
            has_cell = not choice.part and is_published(dataset, choice.metric, mapping)
            is_last = unit == "last" or (unit is None and has_cell)
            (last if is_last else averaged).append(choice)
    whole = [
        choice
        for choice in averaged
        if isinstance(choice.metric, LearnedMetric) and choice.metric.judges_whole_dialogues
    ]
    for some, rule in (
        (last, "only the system's last turn, as in the published figures"),
        (
            [choice for choice in averaged if choice not in whole],
            "the mean over the system's turns",
        ),
        (whole, "that of the conversation as a whole"),
    ):
        if some:
            labels = ", ".join(choice.label for choice in some)
            notice(f"{dataset.name} rates whole dialogues. For {labels}, the score is {rule}.")
    return averaged


def score_set(
    run: Session,
    dataset: Dataset,
    table: Table,
    wanted: Sequence[Choice],
    question: Question,
    unit: str | None,
) -> BenchRun:
    mapping = run.mapping(table, taken=[*question.humans, *dataset.peers])
    wanted = wanted or _default_choices(dataset, mapping)
    missing = {
        choice.label: field
        for choice in wanted
        if (field := _missing_field(choice.copy().metric, mapping))
    }
    choices = [choice.copy() for choice in wanted if choice.label not in missing]
    averaged = _averaged_over_turns(dataset, mapping, choices, unit)
    choices += baseline_for(mapping, choices)
    stopwatch = Stopwatch(run.execution.progress)
    timed = replace(run.execution, progress=stopwatch)
    direct = [choice for choice in choices if choice not in averaged]
    workload = Workload.plan(table, mapping, direct, run.options, timed).sampled()
    workload.rows.announce()
    fitted = fitted_here(dataset, choices, len(workload.rows))
    ratings = question.ratings_in(workload.rows)
    scored = workload.score()
    by_label = {measure.label: measure for measure in scored.measures}
    if averaged:
        options: Options = {**run.options, "unit": "dialogue"}
        by_turn = Workload.plan(table, mapping, averaged, options, timed).sampled().score()
        by_label |= {measure.label: measure for measure in by_turn.measures}
    measures = [by_label[choice.label] for choice in choices]
    peers = [
        Measure(peer_label(column), scored.rows.numbers(column), True)
        for column in dataset.peers
        if column in table.columns and dataset.human in map(table.find, question.humans)
    ]
    costs = {
        measure.label: stopwatch.per_row(measure.label)
        for measure in measures
        if not run.options["cache"] and not measure.per_system
    }
    scored, by_turns = replace(scored, measures=measures), {choice.label for choice in averaged}
    return BenchRun(dataset, scored, ratings, peers, missing, by_turns, costs, fitted)
