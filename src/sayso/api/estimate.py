"""`sayso.estimate`."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Unpack

from sayso.analysis.contests import Contest
from sayso.analysis.estimate import estimates, rater_agreement
from sayso.analysis.label_join import files_by_input
from sayso.analysis.sampled_labels import Labels, read_labels
from sayso.analysis.slices import slices_of
from sayso.api.options import Metrics, Names, names_among, names_in
from sayso.api.result import Result
from sayso.api.session import running
from sayso.errors import InputError
from sayso.io.label_studio import by_annotation
from sayso.io.table import Table
from sayso.options import Options
from sayso.report.pages.estimates import estimate_report
from sayso.scoring.requests import Request, requests_or_defaults
from sayso.scoring.rows import InputRows
from sayso.scoring.selection import as_sequence, listed

LabelScale = str | tuple[int, int] | None


def one_human(human: Names, tables: Sequence[Table]) -> str:
    names = names_among(*tables)(human)
    if len(names) != 1:
        raise InputError("Name the one column of people's labels with --human.")
    return names[0]


def helping_metrics(table: Table, metrics: Metrics, options: Options) -> list[Request]:
    """With none named, take the first of the usual ones: one estimate cannot be picked over."""
    requests = requests_or_defaults(table, metrics, options["map"])
    return requests if listed(metrics) else requests[:1]


def labels_of_each(
    inputs: Sequence[InputRows],
    contests: Sequence[Contest],
    human: str,
    files: Sequence[Table],
    on: Sequence[str],
    positive: object,
    scale: LabelScale,
) -> list[Labels]:
    """Read the labels of each input that is compared."""
    sides = {side.table: side.name for contest in contests for side in (contest.old, contest.new)}
    names = [sides[index] for index in range(len(inputs))]
    shares = files_by_input(inputs, names, list(map(by_annotation, files)), human)
    for rows, share in zip(inputs, shares, strict=True):
        if files and not share and rows.table.find(human) is None:
            raise InputError(
                f"None of the labels is about {rows.table.name}. A metric can favour one side, so "
                "label a sample of each, and give each with --labels."
            )
    return [
        read_labels(rows, human, share, on if share or not files else (), positive, scale)
        for rows, share in zip(inputs, shares, strict=True)
    ]


def estimate(
    data: Any,
    metrics: Metrics = None,
    *,
    human: Names = None,
    labels: Any = None,
    on: Names = None,
    positive: object = None,
    scale: LabelScale = None,
    lower_is_better: Names = None,
    slice: Names = None,
    **options: Unpack[Options],
) -> Result:
    """Estimate the mean that people would give all rows, from their labels on some and a metric.

    Each of `metrics` is a column if there is one, and otherwise a metric to compute. The column
    `human` is in `data`, or in `labels`: a second table or a list of them, joined `on` a column
    unless `sample` wrote them. `positive` names the good one of labels in words, and `scale` the
    lowest and highest label. `slice` names columns whose values are each estimated too.
    """
    with running(options) as run:
        metrics = as_sequence(metrics)
        expected = [*names_in(human), *names_in(on)]
        table, files = run.open_with_labels(
            data, labels, expected, [*listed(metrics), *names_in(slice)]
        )
        named = names_among(table, *files)
        column, lower = one_human(human, [table, *files]), named(lower_is_better)
        workload = run.workload(table, helping_metrics(table, metrics, run.options), [column])
        given = read_labels(workload.rows, column, files, named(on), positive, scale)
        workload = workload.sampled()
        given = given.take(workload.rows.positions)
        slices = slices_of(workload.rows, named(slice))
        scored = workload.score([name for name in lower if name != column])
        results = estimates(scored, given, slices, higher_is_better=column not in lower)
        raters = rater_agreement(given)
        content = {"results": results, "raters": raters, "scale": given.scale, **scored.describe()}
        return run.result(
            "estimate", content, partial(estimate_report, scored, given, results, raters)
        )
