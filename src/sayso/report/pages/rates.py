"""`score`'s figures in plain words: the opening sentences, and the cards."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from sayso.analysis.summary import Result
from sayso.metrics.signature import is_built_in
from sayso.notices import counted
from sayso.report.document import Rate, is_undefined, percent
from sayso.report.pages.legend import scale
from sayso.scoring.measure import Measure

_MOST_BARS = 12
MOST_SYSTEMS_WITH_CARDS = 4
"""With more, slices and causes get only their table."""
# For a flagged row: what is said of responses, and a card's title.
_MEANINGS = {
    "faithfulness": ("probably have an unsupported claim", "Responses with an unsupported claim"),
    "correctness": ("probably give a wrong answer", "Wrong answers"),
    "answered": ("seem to decline to answer", "Responses that decline to answer"),
}

Filters = Callable[[Result], Mapping[str, str] | None]
"""Gives the filters that list a result's rows, if the page has rows."""


def flag_rule(measure: Measure) -> str:
    side = "over" if measure.higher_is_better is False else "under"
    return f"at or {side} {measure.flag_threshold:g}"


def _meaning(measure: Measure) -> tuple[str, str]:
    metric, label = measure.computed and measure.computed.metric, measure.label
    # A plugin may take a built-in metric's name.
    if metric and is_built_in(metric) and metric.name in _MEANINGS:
        said, title = _MEANINGS[metric.name]
        return (
            (said, title) if label == metric.name else (f"{said}, by {label}", f"{title}: {label}")
        )
    return f"are flagged by {label}", f"Responses flagged by {label}"


def _size(row: Result) -> int:
    return int(row["n"] + row["unscored"])


def answered_count(row: Result) -> int:
    """Count the rows that the flagged share is of: all but those whose call failed."""
    return _size(row) - int(row.get("failed", 0))


def flagged_count(row: Result) -> int:
    return round(float(row["flagged"]) * answered_count(row)) if row["n"] else 0


def system_name(row: Result) -> str:
    return str(row["system"] or "(none)")


def _share(measure: Measure, row: Result) -> Rate:
    detail = f"{flagged_count(row):,} of {counted(answered_count(row), 'row')}"
    detail += f", {row['unscored']:,} unscored" if row["unscored"] else ""
    note = f"Flagged where {measure.label} is {flag_rule(measure)}."
    # With no row scored, "0% flagged" would read as good news.
    figures = [row[key] if row["n"] else None for key in ("flagged", "flagged_low", "flagged_high")]
    return Rate(figures[0], figures[1], figures[2], _meaning(measure)[1], detail, note=note)


def _score(measure: Measure, row: Result, rows: Sequence[Result]) -> Rate:
    seen = [other[key] for other in rows for key in ("value", "low", "high")]
    seen = [0, *(figure for figure in seen if not is_undefined(figure))]
    low, high = measure.range
    ends = (low if math.isfinite(low) else min(seen), high if math.isfinite(high) else max(seen))
    kinds = {other["aggregate"] for other in rows}
    title = measure.label if kinds & {"corpus", "system"} else f"Average {measure.label}"
    detail = counted(_size(row), "row") + f", {row['unscored']:,} unscored" * bool(row["unscored"])
    about = measure.computed.metric.description if measure.computed else ""
    direction = scale({"range": measure.range, "higher_is_better": measure.higher_is_better})
    note = f"{about.rstrip('.')}. " * bool(about) + f"{direction[0].upper()}{direction[1:]}."
    return Rate(row["value"], row["low"], row["high"], title, detail, note=note, scale=ends)


def _remark(row: Result) -> str:
    verdict = row.get("verdict", "unclear")
    remarks = [f"clearly {verdict}"] * (verdict != "unclear")
    return ", ".join(remarks + ["few rows"] * row.get("small_slice", False))


def card(
    measure: Measure, rows: Sequence[Result], name: Callable[[Result], str], filters: Filters
) -> list[Rate]:
    """Give one metric's bars: the flagged share if it has a threshold, and otherwise its value."""
    rates = []
    for row in rows:
        is_share = measure.flag_threshold is not None
        rate = _share(measure, row) if is_share else _score(measure, row, rows)
        chosen = None if measure.per_system else filters(row)
        if chosen is not None and is_share:
            chosen = {**chosen, "": f"flagged {measure.label}"}
        rates.append(replace(rate, name=name(row), rows=chosen, remark=_remark(row)))
    if len(rates) == 1:
        return rates
    is_high_bad = measure.flag_threshold is not None or measure.higher_is_better is not True
    sign = -1 if is_high_bad else 1
    rates.sort(key=lambda rate: math.inf if is_undefined(rate.value) else sign * (rate.value or 0))
    if len(rates) > _MOST_BARS:
        end = "highest" if is_high_bad else "lowest"
        more = f"These are the {_MOST_BARS} {end} of {len(rates):,}. The table has them all."
        rates[_MOST_BARS - 1 :] = [replace(rates[_MOST_BARS - 1], note=more)]
    return rates


def flag_sentence(measure: Measure, rows: Sequence[Result]) -> str:
    """Say what share is flagged, among results of which at least one has a scored row."""
    said = _meaning(measure)[0]
    low, *rest = sorted((row for row in rows if row["n"]), key=lambda row: row["flagged"])
    if len(rows) == 1:
        span = _share(measure, low).span
        return f"{percent(low['flagged'])} of responses {said}{span and f' (likely {span})'}."
    if not rest:
        return f"{percent(low['flagged'])} of responses from {system_name(low)} {said}."
    if low["flagged"] == rest[-1]["flagged"]:
        return f"{percent(low['flagged'])} of each scored system's responses {said}."
    first, last = (f"{percent(row['flagged'])} ({system_name(row)})" for row in (low, rest[-1]))
    return f"From {first} to {last} of responses {said}."
