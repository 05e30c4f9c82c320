"""What `sayso simulate` runs."""

from functools import partial
from pathlib import Path

from sayso.analysis.meta import Question, requests_or_defaults
from sayso.analysis.simulate import simulate, with_a_row_per_reply
from sayso.api.options import Metrics, Names, Options, names_in, running
from sayso.api.result import Result
from sayso.datasets import store
from sayso.datasets.catalogue import DATASETS
from sayso.report.pages.simulation import simulation_report
from sayso.scoring.selection import listed


def run_simulation(
    data: str,
    metrics: Metrics,
    human: str | None,
    positive: object,
    lower_is_better: Names,
    options: Options,
) -> Result:
    """`data` is a file if there is one of that name, and otherwise may name a data set."""
    with running(options) as (settings, notices):
        if data in DATASETS and not Path(data).is_file():
            dataset = DATASETS.get(data)
            table, human = store.load(dataset), human or dataset.human
        else:
            human = human or "label"
            table = with_a_row_per_reply(settings.open(data, [human, *listed(metrics)]))
        question = Question(
            humans=[human],
            positive=positive,
            lower_is_better=names_in(lower_is_better, whole=table.columns),
        )
        found = simulate(table, requests_or_defaults(table, metrics, settings), question, settings)
        content = {
            "results": found.results,
            "systems": found.systems,
            "metrics": {measure.label: measure.describe() for measure in found.measures},
            "mapping": found.workload.mapping.to_dict(),
            "rows": found.workload.size,
        }
        report = partial(simulation_report, found)
        return Result(
            "simulate",
            content,
            report=report,
            inputs=table.paths,
            settings=settings,
            notices=notices,
        )
