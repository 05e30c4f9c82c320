"""Which rows are independent, where the first guess from their texts lumps unlike inputs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso.io.entries import Entry
from sayso.notices import notice
from sayso.scoring.spool import Spool, in_blocks
from sayso.stats.arrays import Flags

_Keys = NDArray[Any]
_GUESS, _MAIN, _WHOLE, _ID, _HAS_ID, _IS_LOG = range(6)


def _distinct(key: _Keys) -> _Keys:
    ordered = np.sort(key)
    repeats = ordered[1:] == ordered[:-1]
    return ordered[np.append(True, ~repeats)] if repeats.any() else ordered


def ranked(key: _Keys) -> _Keys:
    """Number the distinct keys in ascending order. `np.unique` would take 40 bytes a row."""
    distinct, codes = _distinct(key), np.empty(len(key), np.int32)
    for block, out in zip(in_blocks(key), in_blocks(codes), strict=True):
        out[:] = distinct.searchsorted(block)
    return codes


def _by_first_appearance(key: _Keys) -> _Keys:
    codes, count = ranked(key), 0
    numbers = np.full(len(key), -1, np.int32)
    for block in in_blocks(codes):
        new, first = np.unique(block[numbers[block] < 0], return_index=True)
        numbers[new[first.argsort()]] = np.arange(count, count + len(new))
        count += len(new)
        block[:] = numbers[block]
    return codes


def numbered(first: _Keys, *others: _Keys) -> _Keys:
    """Number each combination of keys by first appearance, which Python's hashes do not sway."""
    codes = _by_first_appearance(first)
    for key in others:
        combined = ranked(key).astype(np.int64)
        combined *= len(key)
        combined += codes
        codes = _by_first_appearance(combined)
    return codes


def _are_first(codes: _Keys) -> Flags:
    """Flag each row at which a number first appears."""
    return np.append(True, codes[1:] > np.maximum.accumulate(codes)[:-1])


def _crowded(clusters: _Keys, systems: _Keys, key: _Keys) -> Flags:
    """Flag the rows of each cluster in which one system has several values of `key`."""
    own = numbered(clusters, systems)
    is_crowded = np.zeros(len(clusters), bool)
    is_crowded[clusters[key != key[_are_first(own)][own]]] = True
    return np.asarray(is_crowded[clusters])


def _in_most_rows(codes: _Keys) -> Flags:
    """Flag the rows whose number is on more than half of all. That can only be the median."""
    flags: Flags = codes == np.partition(codes, len(codes) // 2)[len(codes) // 2]
    return flags if 2 * np.count_nonzero(flags) > len(codes) else np.zeros_like(flags)


class ClusterFinder:
    """Splits a cluster only where one system has several inputs in it.

    So several systems' answers to one input stay together, even if their conversations part ways.
    """

    def __init__(self) -> None:
        self._rows = Spool("q", 6)

    def add(self, entry: Entry) -> None:
        traits = entry.traits
        has_id = traits.id is not None
        self._rows.append(
            (hash(entry.cluster), traits.main, traits.whole, hash(traits.id), has_id, traits.is_log)
        )

    def _split(self, clusters: _Keys, flags: Flags, by: int, has_id: Flags) -> _Keys:
        """Split the flagged rows by a trait. Rows with one id follow the first of them."""
        ids = self._rows.column(_ID)
        ids[~has_id] = np.flatnonzero(~has_id)
        ids = ranked(ids)
        namesakes = numbered(clusters, ids)
        trait = ranked(self._rows.column(by))[_are_first(namesakes)][namesakes]
        return numbered(clusters, np.where(flags, trait, -1))

    def clusters(self, systems: _Keys, name: str) -> _Keys:
        clusters = numbered(self._rows.column(_GUESS))
        if not len(clusters):
            return clusters
        has_id, is_log = (self._rows.column(at, bool) for at in (_HAS_ID, _IS_LOG))
        for trait in (_MAIN, _WHOLE):
            # In a table, a repeated question is one item. A text on most rows is a fixed prompt.
            is_prompt = _in_most_rows(clusters) & ~is_log
            if not (suspect := is_prompt | is_log).any():
                break
            suspect &= _crowded(clusters, systems, ranked(self._rows.column(_WHOLE)))
            if not suspect.any():
                break
            finer = self._split(clusters, suspect, trait, has_id)
            if is_prompt.any() and finer.max() > clusters.max():
                notice(
                    f"{name}: most rows share one context or source, so their other texts tell the "
                    "items apart. To choose, give --map item=COLUMN."
                )
            clusters = finer
        if not has_id.all() or clusters.any():
            return clusters
        ids = numbered(self._rows.column(_ID))
        if _crowded(clusters, systems, ids).any():
            notice(
                f"{name}: every row has the same input, so each id counts as an independent item. "
                "To choose, give --map item=COLUMN."
            )
            return ids
        return clusters
