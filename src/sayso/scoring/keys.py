"""Numbering and grouping a key for every row of a table, in a few bytes a row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso.scoring.spool import in_blocks
from sayso.stats.arrays import Flags

Keys = NDArray[Any]


def _distinct(key: Keys) -> Keys:
    ordered = np.sort(key)
    repeats = ordered[1:] == ordered[:-1]
    return ordered[np.append(True, ~repeats)] if repeats.any() else ordered


def ranked(key: Keys) -> Keys:
    """Number the distinct keys in ascending order. `np.unique` would take 40 bytes a row."""
    distinct, codes = _distinct(key), np.empty(len(key), np.int32)
    for block, out in zip(in_blocks(key), in_blocks(codes), strict=True):
        out[:] = distinct.searchsorted(block)
    return codes


def _by_first_appearance(key: Keys) -> Keys:
    codes, count = ranked(key), 0
    numbers = np.full(len(key), -1, np.int32)
    for block in in_blocks(codes):
        new, first = np.unique(block[numbers[block] < 0], return_index=True)
        numbers[new[first.argsort()]] = np.arange(count, count + len(new))
        count += len(new)
        block[:] = numbers[block]
    return codes


def numbered(first: Keys, *others: Keys) -> Keys:
    """Number each combination of keys by first appearance, which Python's hashes do not sway."""
    codes = _by_first_appearance(first)
    for key in others:
        combined = ranked(key).astype(np.int64)
        combined *= len(key)
        combined += codes
        codes = _by_first_appearance(combined)
    return codes


def are_first(codes: Keys) -> Flags:
    """Flag each row at which a number first appears."""
    return np.append(True, codes[1:] > np.maximum.accumulate(codes)[:-1])


def varies_within(groups: Keys, key: Keys) -> Flags:
    """Flag the rows of each group that has several values of `key`. Groups are `numbered`."""
    return in_same_group(groups, key != key[are_first(groups)][groups])


def in_same_group(groups: Keys, flags: Flags) -> Flags:
    """Flag every row of each group that has a flagged row."""
    is_flagged = np.zeros(len(groups), bool)
    is_flagged[groups[flags]] = True
    return np.asarray(is_flagged[groups])


def group_sizes(groups: Keys, counted: Flags | None = None) -> Keys:
    """Give each row the number of rows in its group, or of the `counted` ones."""
    sizes = np.zeros(len(groups), np.int32)
    np.add.at(sizes, groups if counted is None else groups[counted], np.int32(1))
    return sizes[groups]
