"""Choosing the rows that a person should read."""

from collections.abc import Sequence
from itertools import chain, islice, zip_longest

import numpy as np

from sayso.scoring.measure import Measure

_WORST_FOR_EACH_RANDOM = 4


def has_worst(measure: Measure) -> bool:
    return measure.higher_is_better is not None and not measure.per_system


def worst_rows(measure: Measure, count: int) -> list[int]:
    """Give the positions of the worst scored rows. Ties keep the file's order."""
    values = measure.oriented
    order = np.argsort(values, kind="stable")[:count]
    return [int(position) for position in order if not np.isnan(values[position])]


def rows_to_show(measures: Sequence[Measure], size: int, count: int) -> dict[int, bool]:
    """List up to `count` rows, the most wanted first, and say of each whether it is a random one.

    The metrics take turns to give their worst row. Every fifth row is random, so that any start of
    the list also has ordinary and unscored rows.
    """
    turns = zip_longest(*(worst_rows(measure, count) for measure in measures if has_worst(measure)))
    worst = (position for position in chain.from_iterable(turns) if position is not None)
    random = map(int, np.random.default_rng(0).permutation(size))
    chosen: dict[int, bool] = {}
    while len(chosen) < min(count, size):
        for position in islice(
            (position for position in worst if position not in chosen), _WORST_FOR_EACH_RANDOM
        ):
            chosen[position] = False
        for position in islice((position for position in random if position not in chosen), 1):
            chosen[position] = True
    return dict(islice(chosen.items(), count))
