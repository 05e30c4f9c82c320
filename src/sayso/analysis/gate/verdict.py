"""Judging a version by all its rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sayso.analysis.agreement import texts_of
from sayso.analysis.compare import check_signatures
from sayso.analysis.contests import Contest
from sayso.analysis.gate.config import Rule
from sayso.analysis.gate.limits import limit_findings
from sayso.analysis.gate.losses import (
    LossTest,
    loss_findings,
    loss_tests,
    missing_finding,
    row_names,
)
from sayso.analysis.gate.watched import Watched, watch
from sayso.analysis.sampled_labels import Labels
from sayso.analysis.slices import Slice
from sayso.analysis.summary import Result
from sayso.errors import InputError
from sayso.notices import counted, notice
from sayso.scoring.measure import Measure
from sayso.scoring.scored import Scored
from sayso.stats.arrays import Flags, real_change
from sayso.stats.resampling import Resampling

_WORST_SHOWN = 5


@dataclass(frozen=True)
class PlacedRule:
    """A rule, with the rows that its columns pick."""

    rule: Rule
    label: str
    slices: Sequence[Slice]
    """Of NEW's rows."""
    contest: Contest | None
    """OLD against NEW, with the rule's slices of the pairs."""
    must_pass: Flags
    """Of NEW's rows."""
    absent: Sequence[str]
    """OLD's must-pass rows that NEW lacks: the names of the first few, and blanks for the rest."""


@dataclass(frozen=True)
class GateVerdict:
    results: list[Result]
    """A row for each test. `passed` is None where one could not be judged."""
    worst_rows: list[Result]

    @property
    def failures(self) -> list[Result]:
        return [row for row in self.results if row["passed"] is False]


def _measure(scored: Scored, label: str) -> Measure:
    return next(measure for measure in scored.measures if measure.label == label)


def _broken(placed: PlacedRule, new: Watched) -> Flags:
    return placed.must_pass & (new.measure.flagged() | new.lost)


def _must_pass_finding(placed: PlacedRule, new: Watched) -> Result:
    broken = np.flatnonzero(_broken(placed, new))
    count, total = len(broken) + len(placed.absent), placed.must_pass.sum() + len(placed.absent)
    examples = [*row_names(new.scored.rows, broken), *filter(None, placed.absent)][:_WORST_SHOWN]
    return {
        **{"test": "must_pass", "limit": 0, "value": count / total, "count": count},
        **{"n": int(total), "examples": examples, "passed": not count},
    }


def _worst_rows(
    placed: PlacedRule, old: Watched | None, new: Watched, failures: Sequence[Result]
) -> list[Result]:
    """List must-pass rows first, then those of a failing slice, each by how much they lost."""
    rule, measure = placed.rule, new.measure
    if measure.per_system:
        return []
    values, broken = measure.values, _broken(placed, new)
    was, partner = np.full(len(values), math.nan), np.full(len(values), -1)
    if old and placed.contest:
        partner[placed.contest.pairs.new] = placed.contest.pairs.old
        was[partner >= 0] = old.measure.values[partner[partner >= 0]]
    sign = {True: 1, False: -1, None: 0}[measure.higher_is_better]
    loss = np.nan_to_num(real_change(was, values)) * -sign
    is_bad = measure.flagged() if measure.flag_threshold is not None else loss > 0
    failed, excess = {row["test"] for row in failures}, np.zeros(len(values))
    for test, limit, side in (("min", rule.min, -1), ("max", rule.max, 1)):
        if test in failed and limit is not None and not rule.human:
            excess = np.fmax(excess, (values - limit) * side)
    in_failing = np.zeros(len(values), bool)
    for part in placed.slices:
        if any(row.get("slice") == {part.column: part.value} for row in failures):
            in_failing[part.rows] = True
    order = np.lexsort((np.nan_to_num(values) * sign, -excess, -loss, ~in_failing, ~broken))
    shown = order[(broken | is_bad | (excess > 0))[order]][:_WORST_SHOWN].tolist()
    entries = new.scored.rows.entries_at(shown)
    earlier = old.scored.rows.entries_at(partner[shown].tolist()) if old else {}
    return [
        {"metric": measure.label, "old_value": was[position], "new_value": values[position]}
        | {"must_pass": bool(placed.must_pass[position]), **texts_of(entries[position])}
        | {
            "old_response": earlier[partner[position]].record.response
            if partner[position] >= 0
            else None
        }
        for position in shown
    ]


def _point_out_unscored(placed: PlacedRule, new: Watched, has_answered: bool) -> None:
    name, lost = new.scored.rows.table.name, int(new.lost.sum())
    if lost and placed.rule.max_unscored is None:
        notice(
            f"{name}: {placed.label} has no score for {counted(lost, 'row')}, which its figures "
            "leave out. To limit them, add max_unscored."
        )
    if 2 * (np.isnan(new.measure.values).sum() - lost) > len(new.scored) and not has_answered:
        notice(
            f"{name}: in most rows {placed.label} found nothing to judge, as in a refusal, and "
            'they pass. To catch a bot that only refuses, add a rule with metric = "answered".'
        )


def _check_decided(results: Sequence[Result], rules: Sequence[PlacedRule]) -> None:
    """A gate that could not have failed does not pass."""
    own = [[row for row in results if row["rule"] == placed.rule.number] for placed in rules]
    idle = [
        f"{placed.rule.place} could not have failed: "
        + (rows[0]["reason"] if rows else f"{placed.label} has no loss to test")
        for placed, rows in zip(rules, own, strict=True)
        if all(row["passed"] is None for row in rows)
    ]
    if len(idle) == len(rules) and all(row["passed"] is not False for row in results):
        raise InputError(
            f"{idle[0]}. So the gate neither passes nor fails. Add rows, or a limit such as min."
        )
    for message in idle:
        notice(f"{message}.")


def judge_version(
    versions: Sequence[Scored],
    rules: Sequence[PlacedRule],
    resampling: Resampling,
    max_missing: float,
    labels: Mapping[int, Labels],
) -> GateVerdict:
    """The last version is NEW, and any before it OLD. `labels` go by a rule's number."""
    results, tests, sides = list[Result](), list[LossTest](), []
    if contest := rules[0].contest:
        results.append(missing_finding(contest, versions[-2].rows, max_missing))
    has_answered = any(placed.rule.metric.startswith("answered") for placed in rules)
    for placed in rules:
        rule, measures = placed.rule, [_measure(version, placed.label) for version in versions]
        old, new = None, watch(rule, versions[-1], measures[-1], measures)
        for earlier in measures[:-1]:
            check_signatures(earlier, measures[-1])
        if placed.contest:
            # NEW's declarations hold for both, in case only one side has its sidecar.
            direction = new.measure.higher_is_better
            lower = None if direction is None or new.measure.direction_assumed else not direction
            alike = replace(rule, threshold=new.measure.flag_threshold, lower_is_better=lower)
            old = watch(alike, versions[-2], measures[-2], measures)
            tests += loss_tests(rule, old, new, placed.contest)
        if new.measure.direction_assumed and (
            rule.needs_flags or (old and not old.measure.signature)
        ):
            notice(
                f"{rule.place}: {placed.label} is a column with no signature, so higher is taken "
                "as better. If lower is, add lower_is_better = true."
            )
        _point_out_unscored(placed, new, has_answered)
        slices = () if new.measure.per_system else placed.slices
        found = list(limit_findings(rule, new, slices, resampling, labels.get(rule.number)))
        found += [_must_pass_finding(placed, new)] if rule.must_pass else []
        results += [{"rule": rule.number, "metric": placed.label, **row} for row in found]
        sides.append((placed, old, new))
    results += loss_findings(tests, resampling)
    results.sort(key=lambda row: row["rule"] or 0)
    _check_decided(results, rules)
    verdict, worst = GateVerdict(results, []), dict[tuple[str, str], Result]()
    for placed, old, new in sides:
        failures = [row for row in verdict.failures if row["rule"] == placed.rule.number]
        for row in _worst_rows(placed, old, new, failures):
            worst.setdefault((row["metric"], row["place"]), row | {"rule_failed": bool(failures)})
    return replace(verdict, worst_rows=sorted(worst.values(), key=lambda r: not r["rule_failed"]))
