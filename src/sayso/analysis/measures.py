"""Scores to analyse, whether a column held them or a metric computed them."""

import copy
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sayso.analysis.columns import numeric_column, read_cells
from sayso.errors import InputError, did_you_mean, quoted
from sayso.io.sidecar import read_sidecar
from sayso.io.table import Table
from sayso.metrics.base import Metric, has_corpus_score
from sayso.metrics.catalogue import METRICS
from sayso.notices import notice
from sayso.scoring.column import ScoreColumn
from sayso.scoring.selection import Choice, MetricLike, choose, listed
from sayso.scoring.workload import Workload
from sayso.stats.arrays import Flags, Floats
from sayso.stats.bounds import UNBOUNDED, Scale, is_lopsided


@dataclass(frozen=True)
class Measure:
    label: str
    values: Floats
    """One per row, NaN where there is none. Rows of a system-level metric hold their system's."""
    higher_is_better: bool | None
    signature: str | None = None
    computed: ScoreColumn | None = None
    part: str | None = None
    is_baseline: bool = False
    filled: Flags | None = None
    """The unscored rows that were given the worst score."""
    reasons: Mapping[str, int] = field(default_factory=dict)
    direction_assumed: bool = False
    flag_threshold: float | None = None
    range: Scale = UNBOUNDED
    """As declared."""

    def is_lopsided(self, values: Floats, scale: Scale) -> bool:
        """Whether these, some of its scores, are like passes and failures."""
        return self.flag_threshold is not None or is_lopsided(values, scale)

    def flagged(self) -> Flags:
        """Mark the rows that score the threshold or worse. An unscored row is never flagged."""
        values, threshold = self.values, self.flag_threshold
        if threshold is None:
            return np.zeros(len(values), bool)
        return values >= threshold if self.higher_is_better is False else values <= threshold

    @property
    def origin(self) -> str:
        return "computed" if self.computed else "column"

    @property
    def per_system(self) -> bool:
        return bool(self.computed and self.computed.metric.level == "system")

    @property
    def oriented(self) -> Floats:
        return -self.values if self.higher_is_better is False else self.values

    @property
    def corpus_column(self) -> ScoreColumn | None:
        """The column that holds the counts, if a system's value is a corpus score."""
        column = self.computed
        if column and not self.part and has_corpus_score(column.metric) and column.has_statistics:
            return column
        return None

    def corpus_statistics(self) -> tuple[Metric, Floats] | None:
        if (column := self.corpus_column) and (counts := column.statistics()) is not None:
            return column.metric, counts
        return None

    def describe(self) -> dict[str, Any]:
        scored = int((~np.isnan(self.values)).sum())
        scored -= 0 if self.filled is None else int(self.filled.sum())
        return {
            **(describe_metric(self.computed.metric) if self.computed else {}),
            "origin": self.origin,
            "signature": self.signature,
            "higher_is_better": self.higher_is_better,
            "flag_threshold": self.flag_threshold,
            "scored": scored,
            "unscored": len(self.values) - scored,
            "cut": self.computed.cut if self.computed else 0,
            "reasons": dict(self.reasons),
        }


def describe_metric(metric: Metric) -> dict[str, Any]:
    declared = ("name", "version", "level", "range", "higher_is_better", "typical", "parts")
    more = ("fidelity", "fidelity_note", "flag_threshold")
    return {name: getattr(metric, name) for name in (*declared, *more)}


def corpus_scores(metric: Metric, sums: Floats) -> Floats:
    """Compute a corpus score from each column of summed counts."""
    return np.array([metric.corpus_score(counts) for counts in sums.T.tolist()])


class ComputedMeasures(Sequence[Measure]):
    """Runs a workload. Each measure's values are in memory only while that measure is held."""

    def __init__(self, workload: Workload) -> None:
        self._workload, self.columns = workload, workload.run()

    def __len__(self) -> int:
        return len(self.columns)

    def __getitem__(self, at: Any) -> Any:
        choice, column, layout = self._workload.choices[at], self.columns[at], self._workload.layout
        values, reasons = column.values(choice.part), Counter(column.reasons)
        for code, system in enumerate(layout.system_names if column.by_system else []):
            score, rows = column.by_system[system], layout.systems == code
            if score.value is None:
                reasons[score.reason or ""] += int((~np.isnan(values[rows])).sum())
            value = score.parts.get(choice.part) if choice.part else score.value
            values[rows] = np.where(np.isnan(values[rows]), np.nan, np.float64(value))
        direction = choice.metric.higher_is_better
        measure = Measure(choice.label, values, direction, column.signature, column, choice.part)
        threshold = None if choice.part or measure.per_system else choice.metric.flag_threshold
        declared = UNBOUNDED if choice.part else choice.metric.range
        return replace(measure, reasons=+reasons, flag_threshold=threshold, range=declared)


def computed_measures(workload: Workload) -> list[Measure]:
    return list(ComputedMeasures(workload))


@dataclass(frozen=True)
class Request:
    """What NAME means in `meta` and `compare`: a column if there is one, else a metric."""

    label: str
    column: str | None = None
    choice: Choice | None = None

    def copy(self) -> "Request":
        """Copy the metric too, which is configured for one table."""
        if self.choice is None:
            return self
        return replace(self, choice=replace(self.choice, metric=copy.copy(self.choice.metric)))


def _metric_behind(name: str) -> Metric | None:
    """Find the metric that a name such as `ter`, `ter:normalized=true` or `x.recall` refers to."""
    head = name.partition(":")[0]
    return next(
        (METRICS.get(one) for one in (head, head.partition(".")[0]) if one in METRICS), None
    )


def corpus_metric_behind(column: str) -> str | None:
    """Name the metric that a column is called after, if its systems get a corpus score."""
    metric = _metric_behind(column)
    return metric.name if metric and has_corpus_score(metric) else None


def requests_for(table: Table, names: MetricLike | Iterable[MetricLike] | None) -> list[Request]:
    requests = []
    for name in listed(names, whole=table.columns):
        if isinstance(name, str) and (column := table.find(name)) is not None:
            if name in METRICS:
                notice(
                    f"{name} is read from the column of that name, not computed. To compute it, "
                    f"ask for {name}:as=NEW_NAME."
                )
            requests.append(Request(name, column=column))
        elif isinstance(name, str) and not _metric_behind(name):
            known = [*table.columns, *(metric.name for metric in METRICS.all())]
            raise InputError(
                f"{table.name}: {name!r} is neither a column nor a metric."
                f"{did_you_mean(name, known)} The columns are {quoted(table.columns)}, and "
                "`sayso metrics` lists the metrics."
            )
        else:
            choice = choose(name, allow_part=True)
            requests.append(Request(choice.label, choice=choice))
    labels = [request.label for request in requests]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"Two metrics are both called {twice[0]!r}. Rename one with :as=NAME.")
    return requests


def columns_of(requests: Iterable[Request]) -> list[str]:
    return [request.column for request in requests if request.column is not None]


def choices_of(requests: Iterable[Request]) -> list[Choice]:
    return [request.choice for request in requests if request.choice]


def _column_measure(
    request: Request, values: Floats, described: Mapping[str, Mapping[str, Any]], lower: bool
) -> Measure:
    column = request.column or ""
    entry = described.get(column) or described.get(column.rpartition(".")[0], {})
    direction = False if lower else entry.get("higher_is_better", True)
    own = described.get(column, {})
    assumed = not entry and not lower
    if assumed and (metric := _metric_behind(column)):
        direction, assumed = metric.higher_is_better, False
    if np.isnan(values).all():
        notice(f"The column {column!r} has no numbers in these rows.")
    blanks = int(np.isnan(values).sum())
    reasons = {"blank in the file": blanks} if blanks else {}
    measure = Measure(request.label, values, direction, entry.get("signature"), reasons=reasons)
    return replace(measure, direction_assumed=assumed, **_stored_declarations(own))


def _stored_declarations(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Read what a sidecar says of a column's scale. An open end is stored as null."""
    threshold, ends = entry.get("flag_threshold"), entry.get("range")
    ends = ends if isinstance(ends, list) and len(ends) == 2 else UNBOUNDED
    both = zip(ends, UNBOUNDED, strict=True)
    return {
        "flag_threshold": threshold if isinstance(threshold, int | float) else None,
        "range": tuple(end if isinstance(end, int | float) else no_end for end, no_end in both),
    }


def warn_if_direction_assumed(measure: Measure) -> None:
    if measure.direction_assumed:
        notice(
            f"{measure.label} is a column with no signature, so higher is taken as better. If "
            f"lower is, add --lower-is-better {shlex.quote(measure.label)}."
        )


def gather(
    workload: Workload, requests: Sequence[Request], lower_is_better: Collection[str] = ()
) -> list[Measure]:
    """Read or compute each request, for the workload's rows."""
    if unknown := set(lower_is_better) - {one.label for one in requests}:
        raise InputError(f"--lower-is-better names {quoted(sorted(unknown))}, which -m does not.")
    described = read_sidecar(workload.table) if columns_of(requests) else {}
    cells = read_cells(workload, columns_of(requests))
    measures = {}
    for request in requests:
        if request.column is not None:
            values = numeric_column(workload, request.column, cells[request.column])
            lower = request.label in lower_is_better
            measures[request.label] = _column_measure(request, values, described, lower)
    for measure in computed_measures(workload):
        lower = measure.label in lower_is_better
        measures[measure.label] = replace(measure, higher_is_better=False) if lower else measure
    return [measures[request.label] for request in requests]
