"""`sayso.bench`."""

from functools import partial
from pathlib import Path
from typing import Any, Literal, Unpack

import numpy as np

from sayso.analysis.bench import Run, run_benchmark
from sayso.api.meta import findings
from sayso.api.options import FilePath, Metrics, Names, RunOptions, names_in, running
from sayso.api.result import Result
from sayso.errors import InputError
from sayso.io import strict_json
from sayso.io.atomic import check_output, write_text
from sayso.report.export import file_name
from sayso.report.pages.bench import bench_report
from sayso.scoring.selection import listed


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
    with running(options, RunOptions) as (settings, notices):
        names = names_in(datasets)
        if not names:
            raise InputError("Name a data set or a suite. `sayso data list` lists them.")
        if outputs is not None:
            check_output(Path(outputs) / "results.json")
        benchmark = run_benchmark(
            names, listed(metrics), names_in(human), statistic, unit, settings
        )
        content: dict[str, Any] = {}
        for run in benchmark.runs:
            for key, rows in findings(run.agreements, dataset=run.dataset.name).items():
                content.setdefault(key, []).extend(rows)
            content["results"] += [{"dataset": run.dataset.name} | row for row in run.inapplicable]
            if outputs is not None:
                _write_scores(Path(outputs), run)
        content["means"], content["skipped"] = benchmark.means, benchmark.skipped
        content["datasets"] = {
            run.dataset.name: {
                "rows": run.workload.size,
                "excerpt": run.dataset.excerpt,
                "metrics": {
                    measure.label: measure.describe() | run.costs.get(measure.label, {})
                    for measure in run.measures
                },
            }
            for run in benchmark.runs
        }
        return Result(
            "bench",
            content,
            report=partial(bench_report, benchmark),
            inputs=[path for run in benchmark.runs for path in run.workload.table.paths],
            settings=settings,
            notices=notices,
        )


def _write_scores(folder: Path, run: Run) -> None:
    """Write the metrics' own scores, with null and not the worst score for an unscored row."""
    files: dict[Path, dict[str, Any]] = {}  # Two names may come to the same folder.
    for measure in run.measures:
        if not measure.per_system:
            values = np.where(
                False if measure.filled is None else measure.filled, np.nan, measure.values
            )
            path = folder / file_name(measure.label) / file_name(run.dataset.name) / "results.json"
            files.setdefault(path, {})[measure.label] = values
    for path, scores in files.items():
        write_text(path, strict_json.dumps(scores) + "\n")
