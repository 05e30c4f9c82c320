"""The jobs of `sayso refsets` that end in a report."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sayso.analysis.levels.system import FEWEST_SYSTEMS
from sayso.analysis.meta import Question
from sayso.analysis.refsets.curve import reference_curves
from sayso.api.options import names_among, names_in
from sayso.api.result import Result
from sayso.api.session import running
from sayso.compat.duc.correlations import Figures, correlations, differences
from sayso.compat.duc.output import correlation_tables, difference_tables, write_files
from sayso.compat.duc.tables import read_human_scores, read_rouge_scores
from sayso.errors import InputError
from sayso.io.atomic import real_path
from sayso.options import Options, ResamplingOptions
from sayso.report.pages.refsets import curve_report, study_report
from sayso.scoring.selection import choose, listed


def curve(
    data: Any,
    metrics: Sequence[str],
    *,
    human: Sequence[str],
    labels: str | None,
    on: Sequence[str],
    positive: str | None,
    statistic: str,
    up_to: int | None,
    subsets: int,
    rescore: bool,
    options: Options,
) -> Result:
    with running(options) as run:
        requests = [choose(metric, allow_part=True) for metric in listed(metrics)]
        table, second = run.open_with_labels(data, labels, [*names_in(human), *names_in(on)])
        named = names_among(table, *second)
        question = Question(
            humans=named(human), labels=second, on=named(on), positive=positive, statistic=statistic
        )
        workload = run.workload(table, requests, question.humans)
        found = reference_curves(
            workload, question, run.resampling, most=up_to, draws=subsets, rescore=rescore
        )
        content = {
            "results": found.results,
            "metrics": {scores.pairs.label: scores.pairs.describe() for scores in found.scores},
            "mapping": workload.rows.mapping.to_dict(),
            "rows": len(found.workload.rows),
            "subsets": subsets,
        }
        return run.result("refsets curve", content, partial(curve_report, found))


def _flat(tables: Mapping[str, Figures], value_key: str) -> list[dict[str, Any]]:
    rows = []
    for name, figures in tables.items():
        for key, figure in figures.items():
            value, low, high, _ = figure.estimate()
            row = {"comparison": name, **key._asdict(), "level": "system"}
            row |= {value_key: value if figure.n else math.nan, "low": low, "high": high}
            row["n"] = figure.n
            if math.isnan(row[value_key]):
                few = figure.n < FEWEST_SYSTEMS
                row["reason"] = "too few systems have scores" if few else "the scores are all alike"
            rows.append(row)
    return rows


def _by_name(paths: Iterable[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for path in paths:
        if real_path(named.setdefault(path.stem, path)) != real_path(path):
            raise InputError(
                f"{named[path.stem]} and {path} would write to the same folder. Rename one."
            )
    return named


def correlate(
    human: Path,
    scores: Sequence[Path],
    *,
    standard: Path | None,
    output: Path | None,
    pairwise: bool,
    intervals: bool,
    options: ResamplingOptions,
) -> Result:
    with running(options) as run:
        paths = _by_name([*([standard] if standard else []), *scores])
        found = correlations(
            read_human_scores(human),
            {name: read_rouge_scores(path) for name, path in paths.items()},
            pairwise=pairwise,
            resampling=run.resampling if intervals else None,
        )
        gaps = {
            name: differences(figures, found[standard.stem])
            for name, figures in found.items()
            if standard and name != standard.stem
        }
        inputs, kind = [human, *paths.values()], "_pairwise" if pairwise else ""
        if output:
            layouts = {
                f"correlations{kind}/{name}_correlations": partial(correlation_tables, figures)
                for name, figures in found.items()
            }
            if standard and gaps:
                year = "".join(re.findall(r"^[0-9]{4}(?=_)", standard.stem))
                folder = f"correlation_differences{kind}/deltas{year}"
                layouts[folder] = partial(difference_tables, gaps)
            texts = {
                f"{folder}/{name}": text
                for folder, layout in layouts.items()
                for with_intervals in {False, intervals}
                for name, text in layout(intervals=with_intervals).items()
            }
            write_files(output, texts, inputs)
        results, changes = _flat(found, "value"), _flat(gaps, "difference")
        run.inputs.extend(inputs)
        content = {"results": results, "differences": changes, "pairwise": pairwise}
        report = partial(study_report, results, changes, pairwise=pairwise)
        return run.result("refsets correlate", content, report)
