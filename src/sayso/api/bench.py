"""`sayso.bench`."""

from functools import partial
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np

from sayso.analysis.bench import Benchmark, BenchRun, assess_set, suite_means
from sayso.analysis.meta import Question
from sayso.api.bench_scoring import load_sets, score_set
from sayso.api.meta import findings
from sayso.api.options import FilePath, Metrics, Names, names_in
from sayso.api.result import Result
from sayso.api.session import running
from sayso.datasets.catalogue import SUITES
from sayso.errors import InputError
from sayso.io import strict_json
from sayso.io.atomic import check_output, write_text
from sayso.options import RunOptions
from sayso.report.export import file_name
from sayso.report.pages.bench import bench_report
from sayso.scoring.selection import choose, listed


def bench(
    datasets: Names,
    metrics: Metrics = None,
    *,
    human: Names = None,
    statistic: str = "spearman",
    unit: Literal["last", "dialogue"] | None = None,
    outputs: FilePath | None = None,
    **options: Unpack[RunOptions],
) -> Result:
    """Run `meta` on public data sets or suites, beside the published figures.

    `human` replaces each set's main rating. `outputs` is a folder for each row's score, as
    METRIC/DATA/results.json. Where whole dialogues are rated, a turn metric scores the last turn
    if a published figure did, and otherwise each of the system's turns; `unit` settles it for all.
    """
    with running(options, RunOptions) as session:
        names = names_in(datasets)
        if not names:
            raise InputError("Name a data set or a suite. `sayso data list` lists them.")
        if outputs is not None:
            check_output(Path(outputs) / "results.json")
        if unit not in (None, "last", "dialogue"):
            raise InputError(f"--unit must be last or dialogue here, not {unit!r}.")
        choices = [choose(metric, allow_part=True) for metric in listed(metrics)]
        humans = names_in(human)
        tables, skipped = load_sets(names)
        for dataset, table in tables:
            session.inputs.extend(table.paths)
            for name in humans or [dataset.human]:
                table.require(name, "--human" if humans else "the main rating")
        runs = []
        for dataset, table in tables:
            question = Question(humans=humans or [dataset.human], statistic=statistic)
            scored = score_set(session, dataset, table, choices, question, unit)
            runs.append(assess_set(scored, session.resampling, statistic))
        suites = {name: SUITES[name] for name in SUITES if name in map(str.lower, names)}
        if not suites and len(tables) > 1:
            suites = {"all": [dataset.name for dataset, _ in tables]}
        means = [row for name in suites for row in suite_means(name, suites[name], runs)]
        content: dict[str, Any] = {}
        for run in runs:
            for key, rows in findings(run.agreements, dataset=run.dataset.name).items():
                content.setdefault(key, []).extend(rows)
            content["results"] += [{"dataset": run.dataset.name} | row for row in run.inapplicable]
            if outputs is not None:
                _write_scores(Path(outputs), run)
        content["means"], content["skipped"] = means, skipped
        content["datasets"] = {
            run.dataset.name: {
                "rows": len(run.scored),
                "excerpt": run.dataset.excerpt,
                "metrics": {
                    measure.label: measure.describe() | run.costs.get(measure.label, {})
                    for measure in run.scored.measures
                },
            }
            for run in runs
        }
        report = partial(bench_report, Benchmark(runs, skipped, means))
        return session.result("bench", content, report)


def _write_scores(folder: Path, run: BenchRun) -> None:
    """Write the metrics' own scores, with null and not the worst score for an unscored row."""
    files: dict[Path, dict[str, Any]] = {}  # Two names may come to the same folder.
    for measure in run.scored.measures:
        if not measure.per_system:
            values = np.where(
                False if measure.filled is None else measure.filled, np.nan, measure.values
            )
            path = folder / file_name(measure.label) / file_name(run.dataset.name) / "results.json"
            files.setdefault(path, {})[measure.label] = values
    for path, scores in files.items():
        write_text(path, strict_json.dumps(scores) + "\n")
