"""Which of one system's rows answers the same input as which of another's."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np

from sayso.analysis.samples import RowKeys, Samples, by_input, grouped
from sayso.errors import InputError
from sayso.io.cells import join_key
from sayso.io.chat import without_replies
from sayso.io.entries import Entry
from sayso.options import PairBy
from sayso.scoring.clusters import question_of
from sayso.stats.arrays import Codes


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
    pools: Sequence[tuple[Codes, Codes, Codes]] = ()
    """For each input with more samples on one side: its pairs, and all its old and new rows."""
    unlike: Sequence[str] = ()
    """Where the old rows are that were paired with an answer to another input."""

    def rows(self, side: Literal[0, 1]) -> Codes:
        """Return all the rows that are used, of the old side or of the new."""
        pooled = (pool[1:][side] for pool in self.pools)
        return np.unique(np.concatenate([(self.old, self.new)[side], *pooled]))

    def answering(self, old: Codes) -> Codes:
        """Return the new rows that stand against some old ones, with all of an input's samples."""
        chosen = set(old.tolist())
        pooled = (new for _, olds, new in self.pools if not chosen.isdisjoint(olds.tolist()))
        return np.unique(np.concatenate([self.new[np.isin(self.old, old)], *pooled]))

    def take(self, kept: Codes) -> "Pairs":
        """Keep the pairs at ascending positions."""
        place = np.full(len(self.old), -1)
        place[kept] = np.arange(len(kept))
        pools = [(place[pairs][place[pairs] >= 0], old, new) for pairs, old, new in self.pools]
        return Pairs(
            self.by, self.old[kept], self.new[kept], [pool for pool in pools if len(pool[0])]
        )

    def among(self, old: Codes, new: Codes) -> "Pairs":
        """Give each row its position among some of its input's, such as those that are scored."""
        pools = [(pairs, old.searchsorted(a), new.searchsorted(b)) for pairs, a, b in self.pools]
        return Pairs(self.by, old.searchsorted(self.old), new.searchsorted(self.new), pools)


def _inputs(entry: Entry) -> tuple[int | None, ...]:
    opening = entry.replies[0] if entry.replies else entry.record
    asked = hash(without_replies(opening.context)) if opening.context else None
    return asked, *(
        hash(texts) if texts else None for texts in (opening.source, opening.references)
    )


def _answer_different_inputs(old: RowKeys, new: RowKeys) -> bool:
    """Go by the first field that both have: one question may well retrieve other passages."""
    both = zip(old.inputs, new.inputs, strict=True)
    return next((first != other for first, other in both if None not in (first, other)), False)


def _derived(entry: Entry) -> int | None:
    texts = question_of(entry) or entry.record.references
    return hash(texts) if texts and not entry.record.item else None


def row_keys(entries: Iterable[Entry]) -> list[RowKeys]:
    return [
        RowKeys(
            position,
            entry.row.place,
            entry.record.system,
            join_key(entry.record.item) or None,
            join_key(entry.record.id) or None,
            _derived(entry),
            _inputs(entry),
        )
        for position, entry in enumerate(entries)
    ]


def _groups(old: Side, new: Side, key: str) -> list[Samples]:
    olds, news = (grouped(side.rows, [getattr(r, key) for r in side.rows]) for side in (old, new))
    return [(rows, news[value]) for value, rows in olds.items() if value and value in news]


def _is_unique(key: str, *sides: Side) -> bool:
    given = ([value for row in side.rows if (value := getattr(row, key))] for side in sides)
    return all(len(set(values)) == len(values) for values in given)


def _samples(old: Side, new: Side, key: str) -> list[Samples]:
    return [samples for group in _groups(old, new, key) for samples in by_input(*group)]


def _key_for(old: Side, new: Side, by: PairBy) -> str:
    if by == "id":
        return "id"
    if all(any(row.item for row in side.rows) for side in (old, new)):
        return "item"
    if by == "item" or not _groups(old, new, "id"):
        return "derived"
    if _is_unique("id", old, new):
        return "id"
    # A repeated id marks turns or samples, unless the texts alone pair as many rows.
    by_id, by_text = (
        sum(min(map(len, samples)) for samples in _samples(old, new, key))
        for key in ("id", "derived")
    )
    return "derived" if by_text >= by_id and _is_unique("derived", old, new) else "id"


def _by_key(old: Side, new: Side, key: str) -> list[Samples]:
    remedy = "Name the key with --map item=COLUMN, or pair by position with --by row."
    if key != "id" and _groups(old, new, "id"):
        remedy = "They share ids: pair by them with --by id."
    for side in (old, new) if key == "derived" else ():
        bare = [row for row in side.rows if row.derived and row.inputs[:2] == (None, None)]
        for first, *others in grouped(bare, [row.derived for row in bare]).values():
            if others:
                raise InputError(
                    f"{side.name}: {first.place} and {others[0].place} have the same reference, "
                    f"and nothing else says which rows answer one input. {remedy}"
                )
    if not (found := _samples(old, new, key)):
        what = "id or input" if key == "derived" else key
        raise InputError(f"{old.name} and {new.name} have no pairs: they share no {what}. {remedy}")
    return found


def pair(old: Side, new: Side, by: PairBy) -> Pairs:
    if by not in get_args(PairBy):
        raise InputError(f"--by must be one of {', '.join(get_args(PairBy))}, not {by!r}.")
    if by == "row" and len(old.rows) != len(new.rows):
        raise InputError(
            f"--by row needs the same number of rows, but {old.name} has {len(old.rows)} and "
            f"{new.name} has {len(new.rows)}."
        )
    key = "row" if by == "row" else _key_for(old, new, by)
    matches: list[tuple[RowKeys, RowKeys]] = []
    pools = []
    for olds, news in [(old.rows, new.rows)] if by == "row" else _by_key(old, new, key):
        start = len(matches)
        matches += zip(olds, news, strict=False)
        if len(olds) != len(news):
            pools.append((np.arange(start, len(matches)), _positions(olds), _positions(news)))
    unlike = [a.place for a, b in matches if _answer_different_inputs(a, b)]
    olds_at, news_at = map(_positions, zip(*matches, strict=True))
    return Pairs("derived item" if key == "derived" else key, olds_at, news_at, pools, unlike)


def _positions(rows: Iterable[RowKeys]) -> Codes:
    return np.array([row.position for row in rows], np.intp)
