"""Which of one system's rows answers the same input as which of another's."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np

from sayso.analysis.labels import join_key
from sayso.errors import InputError, excerpt
from sayso.io.chat import without_replies
from sayso.io.entries import Entry
from sayso.notices import counted, notice
from sayso.stats.arrays import Codes

PairBy = Literal["auto", "item", "id", "row"]


class RowKeys(NamedTuple):
    position: int
    place: str
    system: str | None
    item: str | None
    id: str | None
    derived: str | None
    inputs: tuple[int | None, ...]
    """Hashes of the user's turns, source and references, to catch a key that pairs unlike rows."""


class Side(NamedTuple):
    name: str
    table: int
    """Which of the inputs the rows are in."""
    rows: list[RowKeys]


class Pairs(NamedTuple):
    by: str
    old: Codes
    new: Codes
    """Positions in the two inputs."""


def _inputs(entry: Entry) -> tuple[int | None, ...]:
    opening = entry.replies[0] if entry.replies else entry.record
    asked = hash(without_replies(opening.context)) if opening.context else None
    return asked, *(hash(one) if one else None for one in (opening.source, opening.references))


def _answer_different_inputs(old: RowKeys, new: RowKeys) -> bool:
    """Go by the first field that both have: one question may well retrieve other passages."""
    both = zip(old.inputs, new.inputs, strict=True)
    return next((one != other for one, other in both if None not in (one, other)), False)


def row_keys(entries: Iterable[Entry]) -> list[RowKeys]:
    return [
        RowKeys(
            position,
            entry.row.place,
            entry.record.system,
            join_key(entry.record.item) or None,
            join_key(entry.record.id) or None,
            None if entry.record.item else entry.item,
            _inputs(entry),
        )
        for position, entry in enumerate(entries)
    ]


def _duplicate(side: Side, key: str) -> tuple[RowKeys, RowKeys] | None:
    seen: dict[str, RowKeys] = {}
    for row in side.rows:
        if (value := getattr(row, key)) and seen.setdefault(value, row) is not row:
            return seen[value], row
    return None


def _matches(old: Side, new: Side, key: str) -> list[tuple[RowKeys, RowKeys]]:
    theirs = {value: row for row in new.rows if (value := getattr(row, key))}
    return [(row, theirs[getattr(row, key)]) for row in old.rows if getattr(row, key) in theirs]


def _ids_pair(old: Side, new: Side) -> bool:
    return (
        not _duplicate(old, "id") and not _duplicate(new, "id") and bool(_matches(old, new, "id"))
    )


def _key_for(old: Side, new: Side, by: PairBy) -> str:
    if by == "id":
        return "id"
    if all(any(row.item for row in side.rows) for side in (old, new)):
        return "item"
    return "id" if by == "auto" and _ids_pair(old, new) else "derived"


def _by_key(old: Side, new: Side, key: str) -> Sequence[tuple[RowKeys, RowKeys]]:
    remedy = "Name a unique key with --map item=COLUMN, or pair by position with --by row."
    if key != "id" and _ids_pair(old, new):
        remedy = "The ids are unique: pair by them with --by id."
    for side in (old, new):
        if twins := _duplicate(side, key):
            shared = "input" if key == "derived" else f"{key} {excerpt(getattr(twins[0], key))}"
            raise InputError(
                f"{side.name}: {twins[0].place} and {twins[1].place} have the same {shared}, and "
                f"duplicate keys cannot be paired. {remedy}"
            )
    matches = _matches(old, new, key)
    if not matches:
        what = "id or input" if key == "derived" else key
        raise InputError(f"{old.name} and {new.name} have no pairs: they share no {what}. {remedy}")
    return matches


def pair(old: Side, new: Side, by: PairBy) -> Pairs:
    if by not in get_args(PairBy):
        raise InputError(f"--by must be one of {', '.join(get_args(PairBy))}, not {by!r}.")
    if by == "row" and len(old.rows) != len(new.rows):
        raise InputError(
            f"--by row needs the same number of rows, but {old.name} has {len(old.rows)} and "
            f"{new.name} has {len(new.rows)}."
        )
    key = "row" if by == "row" else _key_for(old, new, by)
    matches = list(zip(old.rows, new.rows, strict=True)) if by == "row" else _by_key(old, new, key)
    if differing := [a for a, b in matches if _answer_different_inputs(a, b)]:
        notice(
            f"{old.name} and {new.name}: the inputs differ in {counted(len(differing), 'pair')} "
            f"(first on {differing[0].place}). Check that pairing by {key} is right."
        )
    positions = np.array([(a.position, b.position) for a, b in matches])
    return Pairs("derived item" if key == "derived" else key, positions[:, 0], positions[:, 1])
