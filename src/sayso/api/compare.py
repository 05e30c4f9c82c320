"""`sayso.compare`."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Unpack

from sayso.analysis.compare import compare_scored, gate_failures
from sayso.analysis.contests import contests_in, paired_rows, with_slices
from sayso.analysis.estimate import compare_corrected, judged_by_labels
from sayso.api.estimate import LabelScale, labels_of_each, one_human
from sayso.api.options import Metrics, Names, names_in
from sayso.api.result import Result
from sayso.api.session import Session, running
from sayso.errors import InputError
from sayso.io.table import Table
from sayso.options import Options, PairBy
from sayso.report.pages.comparison import compare_report
from sayso.report.pages.estimates import corrected_comparison_report
from sayso.scoring.requests import requests_for, requests_or_defaults
from sayso.scoring.selection import as_sequence, listed
from sayso.scoring.workload import Workload


class CompareResult(Result):
    @property
    def failed(self) -> bool:
        """Whether the gate of `fail_if_worse` failed."""
        return bool(self._content["gate"] and not self._content["gate"]["passed"])


def _workloads(
    run: Session, tables: Sequence[Table], metrics: Metrics, human: str | None = None
) -> list[Workload]:
    """With no metrics named, the first table decides for all."""
    given = listed(metrics, whole=tables[0].columns)
    first = requests_or_defaults(tables[0], given, run.options["map"])
    first = first[:1] if human and not given else first
    others = [
        requests_for(table, given or [request.label for request in first]) for table in tables[1:]
    ]
    taken = [human] if human else []
    return [run.workload(*both, taken) for both in zip(tables, [first, *others], strict=True)]


def compare(
    old: Any,
    new: Any = None,
    metrics: Metrics = None,
    *,
    others: Iterable[Any] = (),
    by: PairBy = "auto",
    baseline: str | None = None,
    fail_if_worse: bool = False,
    margin: float = 0.0,
    lower_is_better: Names = None,
    slice: Names = None,
    human: Names = None,
    labels: Any = None,
    on: Names = None,
    positive: object = None,
    scale: LabelScale = None,
    **options: Unpack[Options],
) -> CompareResult:
    """Test whether `new`, and any `others`, differ from `old` on the same inputs.

    With `old` alone, its systems are compared: every pair, or each against `baseline`. Each of
    `metrics` is a column if there is one, and otherwise a metric to compute. `fail_if_worse` sets
    the result's `failed`, and raises only if the gate could not have failed. `slice` names
    columns whose values are each tested too. With `human`, the difference is the one that people
    would find, from their labels on some rows of each side, as in `estimate`.
    """
    if not 0 <= margin < math.inf:
        raise InputError(f"--margin must be zero or more, not {margin}.")
    if margin and not fail_if_worse:
        raise InputError("--margin belongs to the gate. Give --fail-if-worse too.")
    if not human and any(value is not None for value in (labels, on, positive, scale)):
        raise InputError("Name the column of people's labels with --human.")
    with running(options) as run:
        metrics = as_sequence(metrics)
        expected = [*listed(metrics), *names_in(slice), *names_in(human)]
        tables = [run.open(data, expected) for data in (old, new, *others) if data is not None]
        files = run.open_labels(old, labels, [*names_in(human), *names_in(on)])
        column = one_human(human, [*tables, *files]) if human else None
        workloads = _workloads(run, tables, metrics, column)
        inputs, columns = [workload.rows for workload in workloads], tables[0].columns
        sample = run.options["sample"]
        contests = contests_in(inputs, by, baseline, gate=fail_if_worse, sample=sample)
        contests = with_slices(contests, inputs, names_in(slice, whole=columns))
        if column:
            given = labels_of_each(inputs, contests, column, files, names_in(on), positive, scale)
        lower, gate = names_in(lower_is_better, whole=columns), None
        scored = [
            workload.select(paired_rows(contests, index)).score(
                [name for name in lower if name != column]
            )
            for index, workload in enumerate(workloads)
        ]
        if column:
            given = [own.take(side.rows.positions) for own, side in zip(given, scored, strict=True)]
            comparison = compare_corrected(
                scored, given, contests, higher_is_better=column not in lower
            )
        else:
            comparison = compare_scored(scored, contests, run.resampling)
        if fail_if_worse:
            judged = judged_by_labels(comparison.results) if column else comparison.results
            failures = comparison.failures = gate_failures(judged, margin)
            gate = {"passed": not failures, "margin": margin, "failures": failures}
        content = {
            "results": comparison.results,
            "gate": gate,
            "pairings": comparison.pairings,
            "worst_rows": comparison.worst_rows,
            "trend": comparison.trend,
            "inputs": [{"name": side.rows.table.name, **side.describe()} for side in scored],
        }
        report = corrected_comparison_report if column else compare_report
        return run.result("compare", content, partial(report, comparison), CompareResult)
