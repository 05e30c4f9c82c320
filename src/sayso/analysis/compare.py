"""Whether a new version is really better than an old one."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from sayso.analysis.agreement import texts_of
from sayso.analysis.difference import Paired, paired_difference
from sayso.analysis.measures import (
    Measure,
    Request,
    choices_of,
    columns_of,
    corpus_metric_behind,
    gather,
    requests_for,
    warn_if_direction_assumed,
)
from sayso.analysis.meta import requests_or_defaults
from sayso.analysis.pairing import PairBy, Pairs, Side, pair, row_keys
from sayso.analysis.summary import Result
from sayso.errors import InputError, quoted
from sayso.io.columns import map_fields
from sayso.io.table import Table
from sayso.metrics.signature import signature_difference
from sayso.notices import counted, notice
from sayso.scoring.selection import MetricLike, listed
from sayso.scoring.settings import Settings
from sayso.scoring.workload import Workload
from sayso.stats.arrays import real_change
from sayso.stats.resampling import SIGNIFICANCE, can_be_significant, smallest_p
from sayso.stats.significance import holm

_WORST_SHOWN = 5
_OTHER_METRIC = "Name a metric that scores rows and has a direction."
_MORE_ITEMS = (
    "Add items, or name independent ones with --map item=COLUMN. Without --fail-if-worse, the "
    "figures are shown."
)


@dataclass(frozen=True, kw_only=True)
class Plan:
    by: PairBy = "auto"
    baseline: str | None = None
    gate: bool = False
    margin: float = 0.0
    lower_is_better: Collection[str] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.margin < math.inf:
            raise InputError(f"--margin must be zero or more, not {self.margin}.")
        if self.margin and not self.gate:
            raise InputError("--margin belongs to the gate. Give --fail-if-worse too.")


@dataclass
class Comparison:
    workloads: list[Workload]
    measures: list[list[Measure]]
    """For each input, in the order asked for."""
    pairings: list[Result] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    worst_rows: list[Result] = field(default_factory=list)
    failures: list[str] | None = None
    """Why the gate failed. None if there was no gate."""


def _file_names(tables: Sequence[Table]) -> list[str]:
    for names in ([Path(one.name).stem for one in tables], [one.name for one in tables]):
        if len(set(names)) == len(names) and all(table.paths for table in tables):
            return names
    return ["old", "new"] if len(tables) == 2 else [f"input {n + 1}" for n in range(len(tables))]


def _sides(workloads: Sequence[Workload]) -> list[Side]:
    keys = [row_keys(workload) for workload in workloads]
    systems = [list(dict.fromkeys(row.system for row in rows)) for rows in keys]
    if len(workloads) > 1:
        names = [found[0] or "" for found in systems if len(found) == 1 and found[0]]
        if len(set(names)) < len(workloads):
            names = _file_names([workload.table for workload in workloads])
        return [Side(name, at, keys[at]) for at, name in enumerate(names)]
    table, named = workloads[0].table, [system for system in systems[0] if system]
    if len(named) < 2:
        raise InputError(
            f"{table.name} has fewer than two systems. Give a second file, or name the column of "
            "systems with --map system=COLUMN."
        )
    if unnamed := sum(row.system is None for row in keys[0]):
        notice(f"{table.name}: left out {counted(unnamed, 'row')} with no system.")
    return [Side(name, 0, [row for row in keys[0] if row.system == name]) for name in named]


def _contests(sides: Sequence[Side], plan: Plan, *, one_file: bool) -> list[tuple[Side, Side]]:
    names = [side.name for side in sides]
    if plan.baseline is not None and plan.baseline not in names:
        raise InputError(f"--baseline {plan.baseline!r} is none of {quoted(names)}.")
    if one_file and plan.baseline is None:
        if not plan.gate:
            return list(combinations(sides, 2))
        notice(f"The gate takes {names[0]!r}, the first system, as old. --baseline picks another.")
    old = sides[names.index(plan.baseline or names[0])]
    return [(old, side) for side in sides if side is not old]


def _sampled(pairs: Pairs, settings: Settings) -> Pairs:
    kept = settings.sampled(len(pairs.old))
    return Pairs(pairs.by, pairs.old[kept], pairs.new[kept])


def _requests(
    tables: Sequence[Table], names: MetricLike | Iterable[MetricLike] | None, settings: Settings
) -> list[list[Request]]:
    given = listed(names, whole=tables[0].columns)
    first = requests_or_defaults(tables[0], given, settings)
    return [first, *(requests_for(one, given or [r.label for r in first]) for one in tables[1:])]


def compare_systems(
    tables: Sequence[Table],
    names: MetricLike | Iterable[MetricLike] | None,
    plan: Plan,
    settings: Settings,
) -> Comparison:
    requests = _requests(tables, names, settings)
    workloads = []
    for table, wanted in zip(tables, requests, strict=True):
        mapping = map_fields(table, settings.map, taken=columns_of(wanted))
        mapping.check_unambiguous(["id"])
        workloads.append(Workload(table, mapping, choices_of(wanted), settings))
        workloads[-1].announce()
    contests = _contests(_sides(workloads), plan, one_file=len(tables) == 1)
    matched = [pair(old, new, plan.by) for old, new in contests]
    pairs = [_sampled(found, settings) for found in matched]

    # Only paired rows are scored.
    used = [np.empty(0, np.intp) for _ in tables]
    for (old, new), found in zip(contests, pairs, strict=True):
        used[old.table] = np.union1d(used[old.table], found.old)
        used[new.table] = np.union1d(used[new.table], found.new)
    workloads = [workload.select(rows) for workload, rows in zip(workloads, used, strict=True)]
    measures = [
        gather(*both, plan.lower_is_better) for both in zip(workloads, requests, strict=True)
    ]

    comparison = Comparison(workloads, measures)
    for (old, new), every, found in zip(contests, matched, pairs, strict=True):
        rows = (
            np.searchsorted(used[old.table], found.old),
            np.searchsorted(used[new.table], found.new),
        )
        _count_unpaired(comparison, old, new, every)
        _compare_pair(comparison, old, new, Pairs(found.by, *rows))
    _judge(comparison.results)
    if plan.gate:
        comparison.failures = _gate(comparison.results, plan.margin)
    return comparison


def _count_unpaired(comparison: Comparison, old: Side, new: Side, pairs: Pairs) -> None:
    left = [len(side.rows) - len(pairs.old) for side in (old, new)]
    comparison.pairings.append(
        {"old": old.name, "new": new.name, "by": pairs.by, "pairs": len(pairs.old)}
        | {"old_unpaired": left[0], "new_unpaired": left[1]}
    )
    if any(left):
        notice(
            f"Unpaired and left out: {counted(left[0], 'row')} of {old.name}, and "
            f"{counted(left[1], 'row')} of {new.name}."
        )


def _check_signatures(old: Measure, new: Measure) -> None:
    if not old.signature or not new.signature:
        notice(f"{old.label} has no signature to read, so check that both sides were scored alike.")
    elif old.signature != new.signature:
        raise InputError(
            f"{old.label} was scored under different signatures, so the numbers do not compare: "
            f"{signature_difference(old.signature, new.signature)}. Score both the same way."
        )


def _compare_pair(comparison: Comparison, old: Side, new: Side, pairs: Pairs) -> None:
    workloads = comparison.workloads[old.table], comparison.workloads[new.table]
    clusters = workloads[0].layout.clusters[pairs.old]
    worst: list[tuple[Result, int, int]] = []
    for before, after in zip(
        comparison.measures[old.table], comparison.measures[new.table], strict=True
    ):
        if old.table != new.table:
            _check_signatures(before, after)
        # A signed side knows the direction better than a bare column does.
        knowing = before if before.signature else after
        direction = knowing.higher_is_better
        warn_if_direction_assumed(knowing)
        sides = (
            Paired(replace(before, higher_is_better=direction), pairs.old),
            Paired(after, pairs.new),
        )
        names = {"metric": before.label, "old": old.name, "new": new.name}
        figures = paired_difference(*sides, clusters, workloads[0].settings.resampling)
        comparison.results.append(names | figures | {"higher_is_better": direction})
        if figures["aggregate"] == "mean" and (name := corpus_metric_behind(before.label)):
            notice(
                f"{before.label} comes from a column, so the means of its rows are compared. For "
                f"corpus scores, ask for {name}:as=NEW_NAME."
            )
        if direction is not None and not before.per_system:
            was, now = sides[0].values, sides[1].values
            loss = np.nan_to_num(real_change(was, now)) * (-1 if direction else 1)
            worst += [
                (names | {"old_value": was[at], "new_value": now[at]}, pairs.old[at], pairs.new[at])
                for at in np.argsort(-loss, kind="stable")[:_WORST_SHOWN]
                if loss[at] > 0
            ]
    olds = workloads[0].entries_at([row for _, row, _ in worst])
    news = workloads[1].entries_at([row for _, _, row in worst])
    comparison.worst_rows += [
        row | texts_of(news[new_row]) | {"old_response": olds[old_row].record.response}
        for row, old_row, new_row in worst
    ]


def _judge(results: Sequence[Result]) -> None:
    tested = [row for row in results if not math.isnan(row["p"])]
    if tested and not can_be_significant(most := max(row["items"] for row in tested), len(tested)):
        notice(
            f"With only {counted(most, 'independent item')}, no difference can be significant: "
            "every verdict is unclear."
        )
    for row, p in zip(results, holm([row["p"] for row in results]), strict=True):
        row["p_adjusted"], row["verdict"] = p, "unclear"
        if row["higher_is_better"] is None:
            row.setdefault("reason", "neither more nor less of this is better")
        elif p < SIGNIFICANCE:
            row["verdict"] = (
                "better" if (row["difference"] > 0) == row["higher_is_better"] else "worse"
            )


def _why_unjudged(results: Sequence[Result], at: int) -> str | None:
    """Say why this result could not have failed the gate, even with every item worse."""
    row = results[at]
    if "reason" in row:
        return str(row["reason"])
    p_values = [other["p"] for other in results]
    p_values[at] = smallest_p(row["items"])
    if holm(p_values)[at] < SIGNIFICANCE:
        return None
    return (
        f"with {counted(row['items'], 'independent item')} in {counted(row['n'], 'pair')}, "
        "no loss could be significant"
    )


def _gate(results: Sequence[Result], margin: float) -> list[str]:
    failures = []
    for row, unscored_p in zip(results, holm([row["unscored_p"] for row in results]), strict=True):
        if row["verdict"] == "worse" and abs(row["difference"]) > margin * (1 + 1e-9):
            failures.append(
                f"{row['new']} is worse on {row['metric']} by {abs(row['difference']):.3g}"
            )
        if unscored_p < SIGNIFICANCE and row["new_unscored"] > row["old_unscored"]:
            failures.append(
                f"{row['new']} leaves {row['new_unscored']} rows unscored on {row['metric']}, "
                f"against {row['old_unscored']}"
            )
    unjudged = [_why_unjudged(results, at) for at in range(len(results))]
    judged = {row["new"] for row, why in zip(results, unjudged, strict=True) if not why}
    for row, why in zip(results, unjudged, strict=True):
        if not failures and row["new"] not in judged:
            remedy = _MORE_ITEMS if "reason" not in row else _OTHER_METRIC
            raise InputError(
                f"The gate has nothing to test in {row['new']}, so it neither passes nor fails "
                f"({row['metric']}: {why}). {remedy}"
            )
        if why:
            notice(f"The gate does not judge the scores of {row['metric']}: {why}.")
    return failures
