"""Which systems are compared, on which pairs of rows. This is settled before any is scored."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sayso.analysis.pairing import Pairs, Side, pair, row_keys
from sayso.analysis.slices import Slice, slices_of
from sayso.analysis.summary import Result
from sayso.errors import InputError, quoted
from sayso.io.table import Table
from sayso.notices import counted, notice
from sayso.options import PairBy
from sayso.scoring.rows import InputRows, sample_of
from sayso.stats.arrays import Codes

_MOST_NOTICES = 3


class Contest(NamedTuple):
    old: Side
    new: Side
    pairs: Pairs
    pairing: Result
    """The counts of what was paired, and of what was left over."""
    slices: Sequence[Slice] = ()
    """Their rows are positions among the pairs."""


def _file_names(tables: Sequence[Table]) -> list[str]:
    for names in ([Path(table.name).stem for table in tables], [table.name for table in tables]):
        if len(set(names)) == len(names) and all(table.paths for table in tables):
            return names
    return ["old", "new"] if len(tables) == 2 else [f"input {n + 1}" for n in range(len(tables))]


def version_names(inputs: Sequence[InputRows]) -> list[str]:
    """Call each input by its one system's name where those differ, and else by its file's."""
    systems = [{entry.record.system for entry in rows} for rows in inputs]
    names = [name for found in systems if len(found) == 1 for name in found if name]
    return names if len(set(names)) == len(inputs) else _file_names([rows.table for rows in inputs])


def _sides(inputs: Sequence[InputRows]) -> list[Side]:
    keys = list(map(row_keys, inputs))
    if len(inputs) > 1:
        return [Side(name, table, keys[table]) for table, name in enumerate(version_names(inputs))]
    table, named = inputs[0].table, list(dict.fromkeys(row.system for row in keys[0] if row.system))
    if len(named) < 2:
        raise InputError(
            f"{table.name} has fewer than two systems. Give a second file, or name the column of "
            "systems with --map system=COLUMN."
        )
    if unnamed := sum(row.system is None for row in keys[0]):
        notice(f"{table.name}: left out {counted(unnamed, 'row')} with no system.")
    return [Side(name, 0, [row for row in keys[0] if row.system == name]) for name in named]


def _opponents(
    sides: Sequence[Side], baseline: str | None, *, one_file: bool, gate: bool
) -> list[tuple[Side, Side]]:
    names = [side.name for side in sides]
    if baseline is not None and baseline not in names:
        raise InputError(f"--baseline {baseline!r} is none of {quoted(names)}.")
    if one_file and baseline is None:
        if not gate:
            return list(combinations(sides, 2))
        notice(f"The gate takes {names[0]!r}, the first system, as old. --baseline picks another.")
    old = sides[names.index(baseline or names[0])]
    return [(old, side) for side in sides if side is not old]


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


def contests_in(
    inputs: Sequence[InputRows],
    by: PairBy = "auto",
    baseline: str | None = None,
    *,
    gate: bool = False,
    sample: int | None = None,
) -> list[Contest]:
    """Pair the first input with each other one, or the systems within a single input."""
    for rows in inputs:
        rows.mapping.check_unambiguous(["id"])
    opponents = _opponents(_sides(inputs), baseline, one_file=len(inputs) == 1, gate=gate)
    matched = [pair(old, new, by) for old, new in opponents]
    found = zip(opponents, matched, _pairings(opponents, matched), strict=True)
    return [
        Contest(*sides, pairs.take(sample_of(len(pairs.old), sample)), pairing)
        for sides, pairs, pairing in found
    ]


def with_slices(
    contests: Sequence[Contest],
    inputs: Sequence[InputRows],
    columns: Sequence[str],
    flag: str = "--slice",
) -> list[Contest]:
    """Slice the pairs by the old row's value, which the change cannot have swayed, else the new."""
    known: dict[tuple[int, str], list[Slice]] = {}

    def sliced(contest: Contest, column: str) -> list[Slice]:
        table, positions = contest.old.table, contest.pairs.old
        if not inputs[table].has(column):
            table, positions = contest.new.table, contest.pairs.new
        if (table, column) not in known:
            known[table, column] = slices_of(inputs[table], [column], flag)
        of_pairs = (
            replace(part, rows=np.flatnonzero(np.isin(positions, part.rows)))
            for part in known[table, column]
        )
        return [part for part in of_pairs if len(part.rows)]

    return [
        contest._replace(slices=[part for column in columns for part in sliced(contest, column)])
        for contest in contests
    ]


def paired_rows(contests: Sequence[Contest], table: int) -> Codes:
    """Return the rows of one input that any contest uses."""
    used = [contest.pairs.rows(0) for contest in contests if contest.old.table == table]
    used += [contest.pairs.rows(1) for contest in contests if contest.new.table == table]
    return np.unique(np.concatenate(used))
