"""Floors and ceilings, on a version's own figures."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from sayso.analysis.estimate import estimate_row
from sayso.analysis.gate.config import Rule
from sayso.analysis.gate.watched import Watched
from sayso.analysis.sampled_labels import Labels
from sayso.analysis.slices import Slice, by_slice
from sayso.analysis.summary import Result, summarise
from sayso.errors import InputError
from sayso.scoring.scored import Scored
from sayso.stats.arrays import Codes, Flags
from sayso.stats.resampling import Resampling

_ROUNDING = 1e-9
_SHOWN = ("value", "low", "high", "n", "items", "labelled", "uncorrected")

Figure = Callable[[Codes | None], Result]
"""Gives a value with its interval, for some rows or for all."""


def mean_of(scored: Scored, resampling: Resampling, rows: Codes | None = None) -> Result:
    [figure] = summarise(scored if rows is None else scored.take(rows), resampling)
    return figure


def _corrected(rule: Rule, new: Watched, labels: Labels, rows: Codes | None) -> Result:
    found = estimate_row(new.unpooled, new.measure, labels, rows)
    if found["biased"] and rows is None:
        raise InputError(f"{rule.place}: the gate cannot rely on the labels: {found['warning']}.")
    return found | {"items": found["labelled_items"]}


def _complement(figure: Figure, rows: Codes | None) -> Result:
    good = figure(rows)
    ends = {"value": 1 - good["value"], "low": 1 - good["high"], "high": 1 - good["low"]}
    return {key: value for key, value in good.items() if key != "uncorrected"} | ends


def _judged(rule: Rule, test: str, figure: Figure, lost: Flags, rows: Codes | None) -> list[Result]:
    found, limit = figure(rows), getattr(rule, test)
    row = {"test": test, "limit": limit, "use_interval": rule.use_interval}
    row |= {key: found[key] for key in _SHOWN if key in found}
    held = found[("low" if test == "min" else "high") if rule.use_interval else "value"]
    if rows is not None and 0 < found["items"] < rule.min_items:
        return [row | {"passed": None, "reason": f"it has fewer than {rule.min_items} items"}]
    if math.isnan(held):
        missing = "labelled" if "labelled" in found else "scored"
        reason = f"no row is {missing}" if math.isnan(found["value"]) else "it has no interval"
        # A slice may well have no label, and refusals have no score. Lost scores are no excuse.
        is_excused = math.isnan(found["value"]) and (
            rows is not None
            if "labelled" in found
            else not lost[slice(None) if rows is None else rows].any()
        )
        return [row | {"passed": None if is_excused else False, "reason": reason}]
    beyond = limit - held if test == "min" else held - limit
    return [row | {"passed": bool(beyond <= _ROUNDING * max(1, abs(limit)))}]


def limit_findings(
    rule: Rule,
    new: Watched,
    slices: Sequence[Slice],
    resampling: Resampling,
    labels: Labels | None,
) -> Iterator[Result]:
    """With people's `labels`, the limits are on the mean label that all the rows would get."""
    corrected = partial(_corrected, rule, new, labels) if labels else None
    mean = corrected or partial(mean_of, new.scored, resampling)
    figures = {
        "min": mean,
        "max": mean,
        "max_flagged": partial(_complement, corrected)
        if corrected
        else partial(mean_of, new.flagged, resampling),
        "max_unscored": partial(mean_of, new.unscored, resampling),
    }
    for test, figure in figures.items():
        if getattr(rule, test) is not None:
            judged = partial(_judged, rule, test, figure, new.lost)
            yield from judged(None)
            yield from by_slice(slices, judged)
