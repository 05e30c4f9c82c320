"""Which rows are independent. This is the only place that decides it.

An `item` column settles it. Otherwise rows are one item when they share an id, or a question: the
context, else the source, and for a chat its opening. A question that is really a fixed prompt
joins nothing. A reference stands in only for rows with neither id nor question, and never when
the references are labels.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sayso.io.chat import without_replies
from sayso.io.entries import Entry
from sayso.notices import notice
from sayso.records import Record
from sayso.scoring.keys import (
    Keys,
    are_first,
    group_sizes,
    in_same_group,
    numbered,
    ranked,
    varies_within,
)
from sayso.scoring.spool import Spool
from sayso.stats.arrays import Flags

_FIELDS = ("item", "context", "source", "references")
_BY_ITEM, _BY_CONTEXT, _BY_SOURCE, _BY_REFERENCES, _BY_NOTHING = range(5)
_LONGEST_LABEL = 30
# One system rarely answers an item more often than this.
_MOST_SAMPLES = 20
_CHOOSE = "To choose, give --map item=COLUMN."


# Hashes and flags of a row, or of the whole chat that it is a turn of.
_COLUMNS = (
    "shared",  # The item, the question or the references, as `kind` says.
    "kind",
    "main",  # The user's turns in a chat, or the source in a table.
    "whole",
    "id",
    "has_id",
    "has_references",
    "is_short",
    "is_chat",
    "input",
)


class Grouping(NamedTuple):
    clusters: Keys
    """The independent items."""
    inputs: Keys
    """Within those, the rows that answer one input: a turn, say, rather than its conversation."""
    fields: list[str]
    """The fields that decided."""


def question_of(entry: Entry) -> Sequence[str]:
    """Return the text that a row answers. A whole dialogue answers its opening."""
    record = entry.chat[0] if entry.chat and entry.replies else entry.record
    return record.context or record.source


def _traits(first: Record, last: Record, position: int, is_chat: bool) -> tuple[int, ...]:
    """Give all of `_COLUMNS` but the last."""
    kind, shared = _BY_NOTHING, position
    if first.item:
        kind, shared = _BY_ITEM, hash(("item", first.item))
    elif first.context or first.source or last.context:
        kind = _BY_SOURCE if first.source and not first.context else _BY_CONTEXT
        shared = hash(first.context or first.source)
    elif last.references and not last.id:
        kind, shared = _BY_REFERENCES, hash(last.references)
    references, has_id = last.references, bool(last.id and not last.item)
    return (
        shared,
        kind,
        hash(without_replies(last.context) if is_chat else last.source),
        hash((last.context, last.source, references)),
        hash(last.id) if has_id else position,
        has_id,
        bool(references),
        sum(map(len, references)) <= _LONGEST_LABEL,
        is_chat,
    )


def _is_most(flags: Flags) -> bool:
    return bool(2 * np.count_nonzero(flags) > len(flags))


def _crowded(clusters: Keys, systems: Keys, key: Keys) -> Flags:
    """Flag the rows of each cluster in which one system has several values of `key`."""
    return in_same_group(clusters, varies_within(numbered(clusters, systems), key))


def _split(clusters: Keys, flags: Flags, key: Keys) -> Keys:
    return numbered(clusters, np.where(flags, ranked(key), -1)) if flags.any() else clusters


class ClusterFinder:
    """Takes every row of a table, and then groups them."""

    def __init__(self, name: str) -> None:
        self._name, self._rows, self._count = name, Spool("q", len(_COLUMNS)), 0
        self._chat: Sequence[Record] = ()
        self._fields: dict[str, None] = {}

    def add(self, entry: Entry) -> None:
        record, chat = entry.record, entry.chat
        if not chat or chat is not self._chat:
            first, last = (chat[0], chat[-1]) if chat else (record, record)
            self._chat, self._last = chat, _traits(first, last, self._count, bool(chat))
        self._rows.append((*self._last, hash(record.item or question_of(entry))))
        self._count += 1

    def _keys(self, name: str) -> Keys:
        return ranked(self._rows.column(_COLUMNS.index(name)))

    def _flags(self, name: str) -> Flags:
        return self._rows.column(_COLUMNS.index(name), bool)

    def grouping(self, systems: Keys) -> Grouping:
        if not self._count:
            return Grouping(systems, systems, [])
        kinds = self._rows.column(_COLUMNS.index("kind"), np.int8)
        is_label = self._labels(kinds, systems)
        kinds[is_label & (kinds == _BY_REFERENCES)] = _BY_NOTHING
        self._fields = dict.fromkeys(
            name for code, name in enumerate(_FIELDS) if (kinds == code).any()
        )
        clusters = numbered(self._keys("shared"))
        clusters = _split(clusters, is_label & (kinds == _BY_NOTHING), self._positions())
        is_question = (kinds == _BY_CONTEXT) | (kinds == _BY_SOURCE)
        if is_question.any():
            clusters = self._without_prompts(clusters, systems, is_question, is_label)
        if ((kinds == _BY_NOTHING) & self._flags("has_id")).any():
            self._fields["id"] = None
        clusters, is_joined = self._joined_by_id(clusters)
        inputs = self._keys("input")
        if is_joined.any():
            # Systems that each answer an id once answer one input, whatever they retrieved.
            inputs[is_joined & ~self._flags("is_chat") & ~_crowded(clusters, systems, inputs)] = -1
        inputs = numbered(inputs, clusters) if varies_within(clusters, inputs).any() else clusters
        return Grouping(clusters, inputs, list(self._fields))

    def _positions(self) -> Keys:
        return np.arange(self._count, dtype=np.int32)

    def _labels(self, kinds: Keys, systems: Keys) -> Flags:
        """Flag the rows with no id whose references are labels, which many items have."""
        flags: Flags = self._flags("has_references") & ~self._flags("has_id") & (kinds != _BY_ITEM)
        if flags.any():
            repeats = group_sizes(numbered(self._keys("whole"), systems))
            is_label = (repeats > _MOST_SAMPLES) | ((repeats > 1) & self._flags("is_short"))
            flags &= _is_most(is_label[flags]) & ~self._flags("is_chat")
        if (flags & (kinds == _BY_REFERENCES)).any():
            notice(
                f"{self._name}: the references repeat as labels do, so rows that share one count "
                f"as independent. {_CHOOSE}"
            )
        return flags

    def _without_prompts(
        self, clusters: Keys, systems: Keys, is_question: Flags, is_label: Flags
    ) -> Keys:
        """Split the rows under a fixed prompt or a stock opening, by their other texts or ids.

        Only where one system has several inputs under it: several systems' answers to one input
        stay together, even if their conversations part ways.
        """
        is_chat, has_id = self._flags("is_chat"), self._flags("has_id")
        for by in ("main", "whole"):
            whole = self._keys("whole")
            inputs = group_sizes(numbered(clusters, systems), are_first(numbered(whole, systems)))
            is_prompt = (inputs > _MOST_SAMPLES) | (2 * group_sizes(clusters) > self._count)
            flags = in_same_group(clusters, is_question & (inputs > 1) & (is_prompt | is_chat))
            del inputs, whole
            if not flags.any():
                break
            count, clusters = clusters.max(), _split(clusters, flags, self._keys(by))
            if by == "whole":
                # What is left to tell rows apart may be a reference, which joins no two ids.
                by_id = flags & ~is_chat & (is_label | has_id & self._flags("has_references"))
                clusters = _split(clusters, by_id, self._keys("id"))
            if clusters.max() > count and (flags & ~is_chat).any():
                finer = "source" if by == "main" else "id" if has_id.any() else "references"
                self._fields[finer] = None
                notice(
                    f"{self._name}: many rows share one context or source, so their other texts "
                    f"tell the items apart. {_CHOOSE}"
                )
        if has_id.all() and not clusters.any() and _crowded(clusters, systems, self._keys("id"))[0]:
            notice(
                f"{self._name}: every row has the same input, so each id counts as an independent "
                f"item. {_CHOOSE}"
            )
            self._fields = {"id": None}
            return numbered(self._keys("id"))
        return clusters

    def _joined_by_id(self, clusters: Keys) -> tuple[Keys, Flags]:
        """Make one item of the rows of an id that are still apart, and flag those rows.

        They leave their questions, or one "Thanks" would chain many conversations together.
        """
        ids = numbered(self._keys("id"))
        flags = varies_within(ids, clusters)
        if not flags.any():
            return clusters, flags
        if not ids.any() or _is_most(flags & varies_within(clusters, ids)):
            notice(
                f"{self._name}: the ids do not follow the inputs, so rows that share one are not "
                f"taken for one item. {_CHOOSE}"
            )
            self._fields.pop("id", None)
            return clusters, np.zeros_like(flags)
        self._fields = {"id": None} if flags.all() else self._fields | {"id": None}
        return numbered(np.where(flags, -1 - ids, clusters)), flags
