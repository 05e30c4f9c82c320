"""`sayso.compare`."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Unpack

from sayso.analysis.compare import compare_scored, gate_failures
from sayso.analysis.contests import contests_in, paired_rows, with_slices
from sayso.analysis.pairing import PairBy
from sayso.api.options import Metrics, Names, names_in
from sayso.api.result import Result
from sayso.api.session import Session, running
from sayso.errors import InputError
from sayso.io.table import Table
from sayso.options import Options
from sayso.report.pages.comparison import compare_report
from sayso.scoring.requests import requests_for, requests_or_defaults
from sayso.scoring.selection import as_sequence, listed
from sayso.scoring.workload import Workload


class CompareResult(Result):
    @property
    def failed(self) -> bool:
        """Whether the gate of `fail_if_worse` failed."""
        return bool(self._content["gate"] and not self._content["gate"]["passed"])


def _workloads(run: Session, tables: Sequence[Table], metrics: Metrics) -> list[Workload]:
    """With no metrics named, the first table decides for all."""
    given = listed(metrics, whole=tables[0].columns)
    first = requests_or_defaults(tables[0], given, run.options["map"])
    others = [requests_for(table, given or [one.label for one in first]) for table in tables[1:]]
    return [run.workload(*both) for both in zip(tables, [first, *others], strict=True)]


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
    **options: Unpack[Options],
) -> CompareResult:
    """Test whether `new`, and any `others`, differ from `old` on the same inputs.

    With `old` alone, its systems are compared: every pair, or each against `baseline`. Each of
    `metrics` is a column if there is one, and otherwise a metric to compute. `fail_if_worse` sets
    the result's `failed`, and raises only if the gate could not have failed. `slice` names
    columns whose values are each tested too.
    """
    if not 0 <= margin < math.inf:
        raise InputError(f"--margin must be zero or more, not {margin}.")
    if margin and not fail_if_worse:
        raise InputError("--margin belongs to the gate. Give --fail-if-worse too.")
    with running(options) as run:
        metrics = as_sequence(metrics)
        expected = [*listed(metrics), *names_in(slice)]
        tables = [run.open(data, expected) for data in (old, new, *others) if data is not None]
        workloads = _workloads(run, tables, metrics)
        inputs, columns = [workload.rows for workload in workloads], tables[0].columns
        sample = run.options["sample"]
        contests = contests_in(inputs, by, baseline, gate=fail_if_worse, sample=sample)
        contests = with_slices(contests, inputs, names_in(slice, whole=columns))
        scored = [
            one.select(paired_rows(contests, at)).score(names_in(lower_is_better, whole=columns))
            for at, one in enumerate(workloads)
        ]
        comparison, gate = compare_scored(scored, contests, run.resampling), None
        if fail_if_worse:
            failures = comparison.failures = gate_failures(comparison.results, margin)
            gate = {"passed": not failures, "margin": margin, "failures": failures}
        content = {
            "results": comparison.results,
            "gate": gate,
            "pairings": comparison.pairings,
            "worst_rows": comparison.worst_rows,
            "inputs": [{"name": one.rows.table.name, **one.describe()} for one in scored],
        }
        return run.result("compare", content, partial(compare_report, comparison), CompareResult)
