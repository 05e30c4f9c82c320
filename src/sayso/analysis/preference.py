"""Win rates from pairwise verdicts, and how well such verdicts agree with people's."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sayso.scoring.keys import ranked
from sayso.stats.arrays import Codes, Floats
from sayso.stats.bounds import Scale, bounded_mean

Figures = dict[str, Any]
_SHARE, _GAP = (0.0, 1.0), (-1.0, 1.0)


def _mean(values: Floats, items: Codes, scale: Scale) -> Figures:
    """Average over the pairs that have a value. Pairs of one item count as one in the interval."""
    kept = ~np.isnan(values)
    codes = ranked(items[kept]) if kept.any() else np.zeros(0, int)
    totals, sizes = (np.bincount(codes, each).astype(float) for each in (values[kept], None))
    found = bounded_mean(totals, sizes, scale)
    counts = {"n": int(kept.sum()), "items": len(np.unique(codes))}
    return {"value": found.value, "low": found.low, "high": found.high, **counts}


def _flips(orders: Floats) -> Floats:
    return np.abs(np.sign(orders[:, 0] - orders[:, 1]))


def win_rate(orders: Floats, items: Codes) -> Figures:
    """The share of verdicts that b wins, with a tie as a half. A pair needs both orders."""
    means = orders.mean(axis=1)
    found, flipped = _mean(means, items, _SHARE), _mean(_flips(orders), items, _SHARE)
    verdict = "better" if found["low"] > 0.5 else "worse" if found["high"] < 0.5 else "unclear"
    return {
        **found,
        "verdict": verdict,
        "wins": int((means > 0.5).sum()),
        "ties": int((means == 0.5).sum()),
        "losses": int((means < 0.5).sum()),
        "unscored": int(np.isnan(means).sum()),
        "flipped": flipped["value"],
        "flipped_low": flipped["low"],
        "flipped_high": flipped["high"],
    }


def accuracy(orders: Floats, people: Floats, items: Codes) -> Figures:
    """Average over the orders, on the pairs where people chose a side. A tie is half right."""
    right = 1 - np.abs(orders.mean(axis=1) - people)
    return _mean(np.where(people == 0.5, np.nan, right), items, _SHARE)


def agreement_with_people(
    orders: Floats, people: Floats, longer: Floats, items: Codes, *, has_order: bool
) -> Iterator[Figures]:
    """`longer` is 1 where b is longer, 0 where a is, and 0.5 or NaN otherwise.

    A bias is how much more often than people the judge picks the first shown, or the longer.
    """
    yield {"statistic": "accuracy", **accuracy(orders, people, items)}
    excess = orders - people[:, None]
    if has_order:
        for_first = (excess * [-1, 1][: orders.shape[1]]).mean(axis=1)
        yield {"statistic": "position_bias", **_mean(for_first, items, _GAP)}
    if orders.shape[1] == 2:
        yield {"statistic": "flipped", **_mean(_flips(orders), items, _SHARE)}
    for_longer = np.where(longer == 0.5, np.nan, excess.mean(axis=1) * (2 * longer - 1))
    yield {"statistic": "length_bias", **_mean(for_longer, items, _GAP)}
