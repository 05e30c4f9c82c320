"""Weekly hours in English text: which times go with which days."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sayso.text.quantities import quantities_in
from sayso.text.sentences import Span

_NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAY = (
    r"(?:(?ai:(?:mon|tues|wednes|thurs|fri|satur|sun)days?)|Mon|Tues?|Wed|Thu|Thurs|Fri|Sat|Sun)\b"
)
_DAYS = re.compile(
    rf"\b(?:(?P<first>{_DAY})(?:\.? ?(?:[-–]|to|through|thru|until) ?(?P<last>{_DAY}))?"
    r"|(?i:(?P<work>weekdays?)|(?P<end>weekends?)|daily|(?:every|each) ?day(?: of the week)?"
    r"|(?:seven|7) days a week|(?:throughout|all) (?:the )?week)\b)"
)
_CLOSED = re.compile(r"\b(?:closed|except|not open)\b", re.IGNORECASE)
_JOINS = re.compile(r"(?:[\s,&–-]|\b(?:and|or|to|until|till|on|as well as|clos\w+ at)\b)*")
CLOSED = -1

Timetable = Mapping[int, frozenset[int]]
"""For each day from Monday as 0, the times of day in minutes, or CLOSED."""


class Mention(NamedTuple):
    span: Span
    is_days: bool
    values: frozenset[int]


def _days(match: re.Match[str]) -> frozenset[int]:
    if not match["first"]:
        return frozenset(range(5) if match["work"] else (5, 6) if match["end"] else range(7))
    first, last = (
        _NAMES.index((match[end] or match["first"])[:3].lower()) for end in ("first", "last")
    )
    return frozenset((first + step) % 7 for step in range((last - first) % 7 + 1))


def _mentions(text: str) -> list[Mention]:
    """List the runs of days and the runs of times, in order."""
    found = [Mention(Span(*match.span()), True, _days(match)) for match in _DAYS.finditer(text)]
    if not found:
        return []
    found += [
        Mention(Span(*match.span()), False, frozenset([CLOSED])) for match in _CLOSED.finditer(text)
    ]
    times = (quantity for quantity in quantities_in(text) if quantity.kind == "time")
    found += [Mention(time.span, False, frozenset([int(time.value)])) for time in times]
    runs: list[Mention] = []
    for mention in sorted(found):
        last = runs[-1] if runs else mention._replace(is_days=not mention.is_days)
        is_full = not mention.is_days and (
            len(last.values) > 1 or CLOSED in last.values | mention.values
        )
        if (
            last.is_days == mention.is_days
            and not is_full
            and _JOINS.fullmatch(text, last.span.end, mention.span.start)
        ):
            runs[-1] = Mention(
                Span(last.span.start, mention.span.end),
                mention.is_days,
                last.values | mention.values,
            )
        else:
            runs.append(mention)
    return runs


def timetable_of(texts: Iterable[str]) -> Timetable:
    table: dict[int, frozenset[int]] = {}
    for text in texts:
        runs = _mentions(text)
        while len(runs) > 1:
            if runs[0].is_days != runs[1].is_days:
                days, times = runs[:2] if runs[0].is_days else runs[1::-1]
                table = dict.fromkeys(days.values, times.values) | table
                del runs[0]
            del runs[0]
    return table


def agreements(text: str, table: Timetable) -> Iterator[tuple[Span, bool]]:
    """Say of each run of days or times whether the timetable bears it out.

    Times may go with the days before or after them, so either neighbour will do.
    """

    def holds(days: Mention, times: Mention) -> bool:
        return all(times.values <= table.get(day, {CLOSED}) for day in days.values)

    runs = _mentions(text) if table else []
    for index, run in enumerate(runs):
        near = [
            other for other in runs[max(index - 1, 0) : index + 2] if other.is_days != run.is_days
        ]
        agrees = any(holds(run, other) if run.is_days else holds(other, run) for other in near)
        if run.is_days and (
            not near or (len(run.values) == 7 and sum(run.is_days for run in runs) > 1)
        ):
            agrees |= all(CLOSED not in table.get(day, {CLOSED}) for day in run.values)
        if near or run.is_days:
            yield run.span, agrees
