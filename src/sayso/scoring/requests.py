"""The scores that a user asks for by name: a column if there is one, and otherwise a metric."""

from collections.abc import Iterable
from dataclasses import dataclass

from sayso.errors import InputError, did_you_mean, quoted
from sayso.io.columns import map_fields
from sayso.io.sidecar import read_sidecar
from sayso.io.table import Table, normal_name
from sayso.metrics.base import Metric, has_corpus_score
from sayso.metrics.catalogue import METRICS
from sayso.notices import notice
from sayso.options import ColumnMap
from sayso.records import ALL_FIELDS
from sayso.scoring.selection import Choice, MetricLike, choose, default_metrics, listed


@dataclass(frozen=True)
class StoredScores:
    label: str
    column: str


Request = Choice | StoredScores


def metric_behind(name: str) -> Metric | None:
    """Find the metric that a name such as `ter`, `ter:normalized=true` or `x.recall` refers to."""
    head = name.partition(":")[0]
    return next(
        (METRICS.get(key) for key in (head, head.partition(".")[0]) if key in METRICS), None
    )


def corpus_metric_behind(column: str) -> str | None:
    """Name the metric that a column is called after, if its systems get a corpus score."""
    metric = metric_behind(column)
    return metric.name if metric and has_corpus_score(metric) else None


def _column_for(table: Table, name: str) -> str | None:
    """The column tool_calls holds calls, and not the scores of tool-calls."""
    column = table.find(name)
    holds_field = column != name and name in METRICS and normal_name(name) in ALL_FIELDS
    return None if holds_field else column


def requests_for(table: Table, names: MetricLike | Iterable[MetricLike] | None) -> list[Request]:
    requests: list[Request] = []
    for name in listed(names, whole=table.columns):
        if isinstance(name, str) and (column := _column_for(table, name)) is not None:
            if name in METRICS:
                notice(
                    f"{name} is read from the column of that name, not computed. To compute it, "
                    f"ask for {name}:as=NEW_NAME."
                )
            requests.append(StoredScores(name, column))
        elif isinstance(name, str) and not metric_behind(name):
            known = [*table.columns, *(metric.name for metric in METRICS.all())]
            raise InputError(
                f"{table.name}: {name!r} is neither a column nor a metric."
                f"{did_you_mean(name, known)} The columns are {quoted(table.columns)}, and "
                "`sayso metrics` lists the metrics."
            )
        else:
            requests.append(choose(name, allow_part=True))
    labels = [request.label for request in requests]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"Two metrics are both called {twice[0]!r}. Rename one with :as=NAME.")
    return requests


def requests_or_defaults(
    table: Table, names: MetricLike | Iterable[MetricLike] | None, columns: ColumnMap
) -> list[Request]:
    """With no names, take the columns that `score` wrote, else metrics that suit the fields."""
    return (
        requests_for(table, names)
        or [StoredScores(column, column) for column in read_sidecar(table)]
        or requests_for(table, default_metrics(map_fields(table, columns).fields, table.columns))
    )


def columns_of(requests: Iterable[Request]) -> list[str]:
    return [request.column for request in requests if isinstance(request, StoredScores)]


def choices_of(requests: Iterable[Request]) -> list[Choice]:
    return [request for request in requests if isinstance(request, Choice)]
