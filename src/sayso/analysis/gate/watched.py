"""One rule's view of a version's scores: their direction, their flags, and the rows with none."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sayso.analysis.gate.config import Rule
from sayso.errors import InputError, SaysoError
from sayso.io.sidecar import read_sidecar
from sayso.metrics.base import Metric, declaration
from sayso.notices import counted, notice
from sayso.scoring.measure import Measure, flag_declarations
from sayso.scoring.requests import metric_behind
from sayso.scoring.scored import Scored
from sayso.stats.arrays import Flags, Floats

_BETWEEN_FAIL_AND_PASS = 0.5


@dataclass(frozen=True)
class Watched:
    unpooled: Scored
    measure: Measure
    is_declared: bool
    """Whether the metric has a threshold of its own."""
    lost: Flags
    """The rows that should have a score and have none. A refusal with no claim is not one."""

    @property
    def scored(self) -> Scored:
        """All the version's rows as one system, with this measure alone."""
        # The gate has its own words for a direction that is assumed.
        measure = replace(self.measure, direction_assumed=False)
        return replace(self.unpooled, measures=[measure]).pooled()

    def _shares(self, flags: Flags, *, of_all: bool) -> Scored:
        values = np.where(self.lost & (not of_all), math.nan, flags)
        measure = Measure(self.measure.label, values, False, self.measure.signature)
        return replace(self.scored, measures=[replace(measure, range=(0, 1), flag_threshold=0.5)])

    @property
    def flagged(self) -> Scored:
        """1 for a flagged row. A lost row is left out, so that it cannot thin out the share."""
        return self._shares(self.measure.flagged(), of_all=False)

    @property
    def unscored(self) -> Scored:
        return self._shares(self.lost, of_all=True)


def _namesake(measure: Measure, values: Floats) -> Metric | None:
    """Find the metric that a column with no signature is called after, if the scales agree."""
    metric = None if measure.signature or "." in measure.label else metric_behind(measure.label)
    fits = metric and ((metric.range[0] <= values) & (values <= metric.range[1])).all()
    return metric if fits else None


def _with_declarations(scored: Scored, measure: Measure, values: Floats) -> Measure:
    """A column that has lost its sidecar is known by its parts. A name alone may be the user's."""
    metric, find = _namesake(measure, values), scored.rows.table.find
    if metric and metric.parts and all(find(f"{measure.label}.{part}") for part in metric.parts):
        return replace(measure, **flag_declarations(metric))
    return measure


def _assumed_threshold(rule: Rule, measure: Measure, values: Floats) -> float:
    if np.isin(values, (0, 1)).all():
        return _BETWEEN_FAIL_AND_PASS
    metric = _namesake(measure, values)
    if not metric or (threshold := declaration(metric, "flag_threshold")) is None:
        raise _no_threshold(rule, measure.label)
    notice(
        f"{rule.place}: the column {measure.label} is flagged at {threshold:g}, like the metric of "
        "that name. To choose, add threshold = NUMBER."
    )
    return float(threshold)


def _direction(rule: Rule, measure: Measure) -> Measure:
    lower = rule.lower_is_better
    has_one_limit = (rule.min, rule.max).count(None) == 1 and not rule.human
    if lower is None and measure.direction_assumed and has_one_limit:
        lower = rule.min is None
    if lower is None:
        return measure
    return replace(measure, higher_is_better=not lower, direction_assumed=False)


def _lost(scored: Scored, measure: Measure) -> Flags:
    """Every blank is lost, unless the metric declares its reason to be harmless."""
    lost = np.isnan(measure.values)
    if not measure.harmless_reasons or not lost.any():
        return lost
    unscored, column = np.flatnonzero(lost), measure.computed
    if column:
        reasons = [column.reason(position) for position in unscored.tolist()]
    else:
        stored = f"{measure.label}.reason"
        cells = scored.rows.cells(scored.rows.table.find(stored) or stored)
        reasons = [str(cells[position]) for position in unscored]
    lost[unscored] = [reason not in measure.harmless_reasons for reason in reasons]
    return lost | measure.failed_rows()


def _check_calls(rule: Rule, scored: Scored, measure: Measure) -> None:
    """Calls that failed say nothing about the version, so they neither pass nor fail it."""
    table = scored.rows.table
    stored = (
        {} if measure.computed else read_sidecar(table).get(table.find(measure.label) or "", {})
    )
    failed = stored.get("failed", int(measure.failed_rows().sum()))
    if failed > (rule.max_unscored or 0) * len(scored):
        raise SaysoError(
            f"{table.name}: {measure.label} could not be asked about {counted(failed, 'row')}, so "
            f"the gate is undecided. Score again, which asks only for those, or allow for them "
            f"with max_unscored in {rule.place}."
        )


def _no_threshold(rule: Rule, label: str) -> InputError:
    key = (
        "must_pass" if rule.must_pass else "loss_in" if rule.max_flagged is None else "max_flagged"
    )
    return InputError(
        f"{rule.place}: {key} needs to know which rows are flagged, and {label} has no threshold. "
        "Add threshold = NUMBER: a row at it or worse is flagged."
    )


def watch(rule: Rule, scored: Scored, measure: Measure, versions: Sequence[Measure]) -> Watched:
    """All the `versions` show the scale: one whose grades from 1 to 5 are all 1 looks perfect."""
    _check_calls(rule, scored, measure)
    if measure.per_system and len(scored.layout.system_names) > 1:
        raise InputError(
            f"{rule.place}: {measure.label} has one value for each system, and "
            f"{scored.rows.table.name} holds several. Give a file with one system."
        )
    values = np.concatenate([version.values[~np.isnan(version.values)] for version in versions])
    measure = _with_declarations(scored, measure, values)
    declared = measure.flag_threshold
    threshold = declared if rule.threshold is None else rule.threshold
    if threshold is None and rule.needs_flags:
        threshold = _assumed_threshold(rule, measure, values)
    measure = replace(_direction(rule, measure), flag_threshold=threshold)
    if measure.higher_is_better is None and (rule.needs_flags or rule.margin is not None):
        raise InputError(
            f"{rule.place}: neither more nor less of {measure.label} is better, so it has no loss "
            "and no flags. Add lower_is_better = true or false."
        )
    return Watched(scored, measure, declared is not None, _lost(scored, measure))
