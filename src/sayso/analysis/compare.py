"""Whether a new version is really better than an old one."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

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
from sayso.stats.arrays import Codes, real_change
from sayso.stats.resampling import SIGNIFICANCE, can_be_significant, smallest_p
from sayso.stats.significance import corrected_away, holm

_WORST_SHOWN = 5
_MOST_NOTICES = 3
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


class _Loss(NamedTuple):
    """A pair that got worse. Each side is an input's number and a row's position in it."""

    figures: Result
    old: tuple[int, int]
    new: tuple[int, int]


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
    if len(kept) == len(pairs.old):
        return pairs
    return Pairs(pairs.by, pairs.old[kept], pairs.new[kept])


def _renumbered(pairs: Pairs, old: Codes, new: Codes) -> Pairs:
    """Give each row its position among those that are scored."""
    pools = [(at, old.searchsorted(a), new.searchsorted(b)) for at, a, b in pairs.pools]
    return Pairs(pairs.by, old.searchsorted(pairs.old), new.searchsorted(pairs.new), pools)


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
        used[old.table] = np.union1d(used[old.table], found.rows(0))
        used[new.table] = np.union1d(used[new.table], found.rows(1))
    workloads = [workload.select(rows) for workload, rows in zip(workloads, used, strict=True)]
    measures = [
        gather(*both, plan.lower_is_better) for both in zip(workloads, requests, strict=True)
    ]

    comparison, worst = Comparison(workloads, measures), []
    comparison.pairings = _pairings(contests, matched)
    tests = len(contests) * sum(not measure.per_system for measure in measures[0])
    for (old, new), found in zip(contests, pairs, strict=True):
        found = _renumbered(found, used[old.table], used[new.table])
        worst += _compare_pair(comparison, old, new, found, tests)
    comparison.worst_rows = _with_texts(worst, workloads)
    _judge(comparison.results)
    if plan.gate:
        comparison.failures = _gate(comparison.results, plan.margin)
    return comparison


def _pairings(contests: Sequence[tuple[Side, Side]], matched: Sequence[Pairs]) -> list[Result]:
    """Count what each pairing left over, and point out the first few that need a look."""
    pairings, unpaired, uneven, unlike = [], [], [], []
    for (old, new), pairs in zip(contests, matched, strict=True):
        left = len(old.rows) - len(pairs.rows(0)), len(new.rows) - len(pairs.rows(1))
        extra = [len(pairs.rows(side)) - len(pairs.old) for side in (0, 1)]
        pairings.append(
            {"old": old.name, "new": new.name, "by": pairs.by, "pairs": len(pairs.old)}
            | {"old_unpaired": left[0], "new_unpaired": left[1]}
            | {"old_extra_samples": extra[0], "new_extra_samples": extra[1]}
        )
        if any(left):
            unpaired.append(
                f"Unpaired and left out: {counted(left[0], 'row')} of {old.name}, and "
                f"{counted(left[1], 'row')} of {new.name}."
            )
        if pairs.pools:
            uneven.append(
                f"{old.name} and {new.name} have different numbers of samples for "
                f"{counted(len(pairs.pools), 'input')}, so each side's mean is taken there."
            )
        if pairs.unlike:
            unlike.append(
                f"{old.name} and {new.name}: the inputs differ in "
                f"{counted(len(pairs.unlike), 'pair')} (first on {pairs.unlike[0]}). Check that "
                f"pairing by {pairs.by} is right."
            )
    for messages in (unlike, unpaired, uneven):
        if more := messages[_MOST_NOTICES:]:
            messages[_MOST_NOTICES - 1] += f" So too in {counted(len(more), 'more comparison')}."
        for message in messages[:_MOST_NOTICES]:
            notice(message)
    return pairings


def _check_signatures(old: Measure, new: Measure) -> None:
    if not old.signature or not new.signature:
        notice(f"{old.label} has no signature to read, so check that both sides were scored alike.")
    elif old.signature != new.signature:
        raise InputError(
            f"{old.label} was scored under different signatures, so the numbers do not compare: "
            f"{signature_difference(old.signature, new.signature)}. Score both the same way."
        )


def _compare_pair(
    comparison: Comparison, old: Side, new: Side, pairs: Pairs, tests: int
) -> list[_Loss]:
    workloads = comparison.workloads[old.table], comparison.workloads[new.table]
    # Rows that either side shows to be alike are not independent.
    clusters, layout = min(
        (workloads[0].layout.clusters[pairs.old], workloads[0].layout),
        (workloads[1].layout.clusters[pairs.new], workloads[1].layout),
        key=lambda side: len(np.unique(side[0])),
    )
    old_pools, new_pools = ([(pool[0], pool[at]) for pool in pairs.pools] for at in (1, 2))
    worst = []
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
            Paired(replace(before, higher_is_better=direction), pairs.old, old_pools),
            Paired(after, pairs.new, new_pools),
        )
        names = {"metric": before.label, "old": old.name, "new": new.name}
        figures = paired_difference(*sides, clusters, workloads[0].settings.resampling, tests)
        figures["items_from"] = layout.items_from
        comparison.results.append(names | figures | {"higher_is_better": direction})
        if figures["aggregate"] == "mean" and (name := corpus_metric_behind(before.label)):
            notice(
                f"{before.label} comes from a column, so the means of its rows are compared. For "
                f"corpus scores, ask for {name}:as=NEW_NAME."
            )
        if direction is not None and not before.per_system:
            was, now = before.values[pairs.old], after.values[pairs.new]
            loss = np.nan_to_num(real_change(was, now)) * (-1 if direction else 1)
            worst += [
                _Loss(
                    names | {"old_value": was[at], "new_value": now[at]},
                    (old.table, pairs.old[at]),
                    (new.table, pairs.new[at]),
                )
                for at in np.argsort(-loss, kind="stable")[:_WORST_SHOWN]
                if loss[at] > 0
            ]
    return worst


def _with_texts(losses: Sequence[_Loss], workloads: Sequence[Workload]) -> list[Result]:
    """Read the rows' texts, in one pass over each input."""
    places = [place for loss in losses for place in (loss.old, loss.new)]
    entries = {
        (table, row): entry
        for table, workload in enumerate(workloads)
        for row, entry in workload.entries_at([row for at, row in places if at == table]).items()
    }
    return [
        figures | texts_of(entries[new]) | {"old_response": entries[old].record.response}
        for figures, old, new in losses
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
        elif row["p"] < SIGNIFICANCE:
            row["warning"] = corrected_away(len(tested))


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
