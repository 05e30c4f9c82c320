"""What `sayso simulate` runs."""

from functools import partial
from pathlib import Path

from sayso.analysis.meta import Question
from sayso.analysis.simulate import simulate, usable_rows, with_a_row_per_reply
from sayso.api.options import Metrics, Names, names_in
from sayso.api.result import Result
from sayso.api.session import running
from sayso.datasets import store
from sayso.datasets.catalogue import DATASETS
from sayso.errors import InputError
from sayso.options import Options
from sayso.report.pages.simulation import simulation_report
from sayso.scoring.requests import choices_of, requests_or_defaults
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
    with running(options) as run:
        if data in DATASETS and not Path(data).is_file():
            dataset = DATASETS.get(data)
            table, human = store.load(dataset), human or dataset.human
            run.inputs.extend(table.paths)
        else:
            human = human or "label"
            table = with_a_row_per_reply(run.open(data, [human, *listed(metrics)]))
        requests = requests_or_defaults(table, metrics, run.options["map"])
        for choice in choices_of(requests):
            if choice.metric.level == "system":
                raise InputError(f"{choice.label} gives no score to a row, which simulate needs.")
        workload = run.workload(table, requests, [human])
        [rating] = Question(humans=[human], positive=positive).ratings_in(workload.rows)
        if not rating.is_binary:
            raise InputError(
                f"{table.name}: {rating.name!r} must hold two labels, with 1 for consistent. For "
                "other labels, name the good one with --positive."
            )
        rows = usable_rows(workload.rows, rating.values, workload.sample)
        scored = workload.select(rows).score(names_in(lower_is_better, whole=table.columns))
        items = workload.rows.layout.items[rows]
        found = simulate(scored, rating.take(rows), items, run.resampling)
        content = {"results": found.results, "systems": found.systems, **scored.describe()}
        return run.result("simulate", content, partial(simulation_report, found))
