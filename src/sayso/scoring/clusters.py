"""Which rows are independent, where the first guess from their texts lumps unlike inputs."""

from array import array

import numpy as np
from numpy.typing import NDArray

from sayso.io.entries import Entry
from sayso.notices import notice
from sayso.stats.arrays import Codes, Flags

_Keys = NDArray[np.integer]


def numbered(*keys: _Keys) -> Codes:
    """Number each combination of keys by first appearance, which Python's hashes do not sway."""
    codes = np.zeros(len(keys[0]), np.intp)
    for key in keys:
        combined = codes * len(key) + np.unique(key, return_inverse=True)[1]
        _, first, inverse = np.unique(combined, return_index=True, return_inverse=True)
        codes = np.argsort(np.argsort(first))[inverse]
    return codes


def _first_rows(codes: Codes) -> Codes:
    return np.unique(codes, return_index=True)[1]


def _crowded(clusters: Codes, systems: Codes, key: _Keys) -> Flags:
    """Flag the rows of each cluster in which one system has several values of `key`."""
    own = numbered(clusters, systems)
    values = np.bincount(own[_first_rows(numbered(own, key))])
    return np.isin(clusters, clusters[values[own] > 1])


class ClusterFinder:
    """Splits a cluster only where one system has several inputs in it.

    So several systems' answers to one input stay together, even if their conversations part ways.
    """

    def __init__(self) -> None:
        self._rows = array("q")

    def add(self, entry: Entry) -> None:
        traits = entry.traits
        has_id = traits.id is not None
        self._rows.extend(
            (hash(entry.cluster), traits.main, traits.whole, hash(traits.id), has_id, traits.is_log)
        )

    def clusters(self, systems: Codes, name: str) -> Codes:
        guess, main, whole, ids, has_id, is_log = np.asarray(self._rows).reshape(-1, 6).T
        clusters, rows = numbered(guess), np.arange(len(guess))
        for key in (main, whole):
            # In a table, a repeated question is one item. A text on most rows is a fixed prompt.
            is_prompt = (2 * np.bincount(clusters)[clusters] > len(rows)) & (is_log == 0)
            if not (suspect := is_prompt | (is_log == 1)).any():
                break
            split = suspect & _crowded(clusters, systems, whole)
            namesakes = numbered(clusters, ids, np.where(has_id, -1, rows))
            finer = numbered(clusters, np.where(split, key[_first_rows(namesakes)[namesakes]], 0))
            if is_prompt.any() and finer.max() > clusters.max():
                notice(
                    f"{name}: most rows share one context or source, so their other texts tell the "
                    "items apart. To choose, give --map item=COLUMN."
                )
            clusters = finer
        if has_id.all() and not clusters.any() and _crowded(clusters, systems, ids).any():
            notice(
                f"{name}: every row has the same input, so each id counts as an independent item. "
                "To choose, give --map item=COLUMN."
            )
            return numbered(ids)
        return clusters
