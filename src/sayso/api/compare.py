"""`sayso.compare`."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Unpack

from sayso.analysis.compare import Plan, compare_systems
from sayso.analysis.pairing import PairBy
from sayso.api.options import Metrics, Names, Options, names_in, running
from sayso.api.result import Result
from sayso.report.pages.comparison import compare_report
from sayso.scoring.selection import as_sequence, listed


class CompareResult(Result):
    @property
    def failed(self) -> bool:
        """Whether the gate of `fail_if_worse` failed."""
        return bool(self._content["gate"] and not self._content["gate"]["passed"])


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
    **options: Unpack[Options],
) -> CompareResult:
    """Test whether `new`, and any `others`, differ from `old` on the same inputs.

    With `old` alone, its systems are compared: every pair, or each against `baseline`. Each of
    `metrics` is a column if there is one, and otherwise a metric to compute. `fail_if_worse` sets
    the result's `failed`, and raises only if the gate could not have failed.
    """
    with running(options) as (settings, notices):
        metrics = as_sequence(metrics)
        inputs = [data for data in (old, new, *others) if data is not None]
        tables = [settings.open(data, listed(metrics)) for data in inputs]
        lower = names_in(lower_is_better, whole=tables[0].columns)
        plan = Plan(
            by=by, baseline=baseline, gate=fail_if_worse, margin=margin, lower_is_better=lower
        )
        comparison = compare_systems(tables, metrics, plan, settings)
        gate = {
            "passed": not comparison.failures,
            "margin": margin,
            "failures": comparison.failures,
        }
        content = {
            "results": comparison.results,
            "gate": gate if fail_if_worse else None,
            "pairings": comparison.pairings,
            "worst_rows": comparison.worst_rows,
            "inputs": [
                {
                    "name": workload.table.name,
                    "mapping": workload.mapping.to_dict(),
                    "metrics": {measure.label: measure.describe() for measure in measures},
                }
                for workload, measures in zip(
                    comparison.workloads, comparison.measures, strict=True
                )
            ],
        }
        return CompareResult(
            "compare",
            content,
            report=partial(compare_report, comparison),
            inputs=[path for table in tables for path in table.paths],
            settings=settings,
            notices=notices,
        )
