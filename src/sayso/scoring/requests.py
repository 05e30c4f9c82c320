"""The scores that a user asks for by name: a column if there is one, and otherwise a metric."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, replace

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
class Request:
    label: str
    column: str | None = None
    choice: Choice | None = None

    @classmethod
    def of(cls, choice: Choice) -> "Request":
        return cls(choice.label, choice=choice)

    def copy(self) -> "Request":
        """Copy the metric too, which is configured for one table."""
        if self.choice is None:
            return self
        return replace(self, choice=replace(self.choice, metric=copy.copy(self.choice.metric)))


def metric_behind(name: str) -> Metric | None:
    """Find the metric that a name such as `ter`, `ter:normalized=true` or `x.recall` refers to."""
    head = name.partition(":")[0]
    return next(
        (METRICS.get(one) for one in (head, head.partition(".")[0]) if one in METRICS), None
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
    requests = []
    for name in listed(names, whole=table.columns):
        if isinstance(name, str) and (column := _column_for(table, name)) is not None:
            if name in METRICS:
                notice(
                    f"{name} is read from the column of that name, not computed. To compute it, "
                    f"ask for {name}:as=NEW_NAME."
                )
            requests.append(Request(name, column=column))
        elif isinstance(name, str) and not metric_behind(name):
            known = [*table.columns, *(metric.name for metric in METRICS.all())]
            raise InputError(
                f"{table.name}: {name!r} is neither a column nor a metric."
                f"{did_you_mean(name, known)} The columns are {quoted(table.columns)}, and "
                "`sayso metrics` lists the metrics."
            )
        else:
            requests.append(Request.of(choose(name, allow_part=True)))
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
        or [Request(column, column=column) for column in read_sidecar(table)]
        or requests_for(table, default_metrics(map_fields(table, columns).fields, table.columns))
    )


def columns_of(requests: Iterable[Request]) -> list[str]:
    return [request.column for request in requests if request.column is not None]


def choices_of(requests: Iterable[Request]) -> list[Choice]:
    return [request.choice for request in requests if request.choice]
