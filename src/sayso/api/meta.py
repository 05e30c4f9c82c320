"""`sayso.meta`."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, Unpack

from sayso.analysis.agreement import Agreement
from sayso.analysis.meta import Question, Thresholds, check_metrics, requests_or_defaults
from sayso.api.options import Metrics, Names, Options, names_in, running
from sayso.api.result import Result
from sayso.report.pages.agreement import meta_report
from sayso.scoring.selection import as_sequence, listed
from sayso.scoring.settings import Settings


def findings(agreements: Iterable[Agreement], **labels: str) -> dict[str, list[dict[str, Any]]]:
    """Flatten agreements into the lists of the JSON result."""
    found: dict[str, list[dict[str, Any]]] = {}
    for agreement in agreements:
        for key in ("results", "comparisons", "ceiling", "disagreements"):
            found.setdefault(key, []).extend(labels | row for row in getattr(agreement, key))
    return found


def _has_suffix(data: Any, *suffixes: str) -> bool:
    name = str(data).lower().removesuffix(".gz") if isinstance(data, str | PathLike) else ""
    return name.endswith(suffixes)


def share_file_options(settings: Settings, data: Any, labels: Any) -> tuple[Settings, Settings]:
    """`sheet`, `header_row` and `delimiter` are about the data, unless only the labels fit them."""
    workbooks, texts = (".xlsx", ".xlsm"), (".csv", ".tsv", ".tab", ".txt")
    fitting = {"sheet": workbooks, "header_row": workbooks + texts, "delimiter": texts}
    for_data: dict[str, Any] = {}
    for_labels: dict[str, Any] = {}
    for option, suffixes in fitting.items():
        labels_only = _has_suffix(labels, *suffixes) and not _has_suffix(data, *suffixes)
        is_piped = isinstance(data, str) and data == "-" and option != "sheet"
        (for_data if labels_only and not is_piped else for_labels)[option] = None
    return replace(settings, **for_data), replace(settings, **for_labels)


def meta(
    data: Any,
    metrics: Metrics = None,
    *,
    human: Names = None,
    labels: Any = None,
    on: Names = None,
    raters: Names = None,
    positive: object = None,
    thresholds: Thresholds = None,
    statistic: str = "spearman",
    lower_is_better: Names = None,
    **options: Unpack[Options],
) -> Result:
    """Measure how well metrics agree with the ratings or labels in the `human` columns.

    Each of `metrics` is a column if there is one, and otherwise a metric to compute. `labels` is
    a second table of ratings, joined `on` a column. `raters` are columns of single raters' scores.
    For two-valued labels, `positive` names the good one, and `thresholds` (one, one per metric, or
    a dict) replace tuned ones. `statistic` is the one that metrics are ranked and tested on.
    """
    with running(options) as (settings, notices):
        metrics = as_sequence(metrics)
        rating_names = [*names_in(human), *names_in(raters), *names_in(on)]
        for_data, for_labels = share_file_options(settings, data, labels)
        table = for_data.open(data, [*rating_names, *listed(metrics)])
        second = None if labels is None else for_labels.open(labels, rating_names)
        columns = [*table.columns, *(second.columns if second else ())]
        question = Question(
            humans=names_in(human, whole=columns),
            raters=names_in(raters, whole=columns),
            labels=second,
            on=names_in(on, whole=columns),
            positive=positive,
            thresholds=thresholds,
            statistic=statistic,
            lower_is_better=names_in(lower_is_better, whole=columns),
        )
        requests = requests_or_defaults(table, metrics, settings)
        assessment = check_metrics(table, requests, question, settings)
        content = {
            **findings(assessment.agreements),
            "metrics": {measure.label: measure.describe() for measure in assessment.measures},
            "mapping": assessment.workload.mapping.to_dict(),
            "rows": assessment.workload.size,
            "unrated": assessment.unrated,
            "items": int(assessment.workload.layout.clusters.max()) + 1,
            "items_from": assessment.workload.layout.items_from,
        }
        return Result(
            "meta",
            content,
            report=partial(meta_report, assessment),
            inputs=[*table.paths, *(second.paths if second else ())],
            settings=settings,
            notices=notices,
        )
