"""The numbers, measures and dates that an answer states, and whether two of them are the same."""

import math
import re
from functools import lru_cache

from sayso.text.quantities import Quantity, quantities_in
from sayso.text.sentences import Span

_NUMERIC_DATE = re.compile(r"(?<![\d./-])([0-3]?\d)([/.-])([0-3]?\d)\2(\d{4})\b")
_DAY_OF_MONTH = re.compile(r"(?<=[a-z] )the (?=[0-3]?\d(?:st|nd|rd|th)\b)")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?![\d,])")
_ROMAN = re.compile(r"(?<=[a-z] )(?:X{0,2}(?:IX|IV|VI{1,3}|I{2,3})|X{1,2}[IV])\b|(?<=War )I\b")
_FRACTIONS = {"half an hour": "30 minutes", "a quarter of an hour": "15 minutes"}
_FRACTIONS |= {"a fortnight": "14 days", "half a million": "500,000", "half a dozen": "6"}
_FRACTIONS |= {"a year": "1 year", "a month": "1 month", "half a year": "6 months"}
_FRACTION = re.compile(
    rf"(?:(?<![\w.] )|(?<=for )|(?<=in )|(?<=takes )|(?<=is ))\b(?:{'|'.join(_FRACTIONS)})\b",
    re.IGNORECASE,
)
_SEASON = re.compile(r"\b(\d\d)(\d\d)[-–/](\d\d)\b(?![-/]\d)")
_DECADE = re.compile(r"(?<=\d{3}0)['’]?s\b")
_CENTURY = re.compile(r"[- ]century\b(?P<before> B\.?C)?", re.IGNORECASE)
_POUNDS = re.compile(r"[- ]pounds?\b", re.IGNORECASE)
_POUND_GRAMS = 453.592
_MOST_ROUNDING = 0.02
_FEWEST_ROUNDED = 10_000
"""Below this, a whole number that ends in 0 is taken as exact: 1990 is not 1993."""


def _arabic(numeral: re.Match[str]) -> str:
    values = [{"I": 1, "V": 5, "X": 10}[label] for label in numeral[0]]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return str(sum(-own if own < following else own for own, following in pairs))


def _iso_date(date: re.Match[str], *, month_first: bool) -> str:
    day, month = int(date[1]), int(date[3])
    if month > 12 or (month_first and day <= 12 and date[2] != "."):
        day, month = month, day
    return f"{date[4]}-{month:02}-{day:02}" if month <= 12 else date[0]


def _both_years(span: re.Match[str]) -> str:
    return f"{span[1]}{span[2]} to {span[1]}{span[3]}" if span[3] > span[2] else span[0]


def spellings(text: str) -> list[str]:
    """Write values so that `values_in` reads them. A date such as 4/7/1776 has two readings."""
    text = _ROMAN.sub(_arabic, _DAY_OF_MONTH.sub("", text))
    text = _FRACTION.sub(lambda found: _FRACTIONS[found[0].lower()], text)
    text = _SEASON.sub(_both_years, text)
    text = _SPACED_THOUSANDS.sub(lambda found: found[0].replace(" ", ","), text)
    day_first = _NUMERIC_DATE.sub(lambda date: _iso_date(date, month_first=False), text)
    month_first = _NUMERIC_DATE.sub(lambda date: _iso_date(date, month_first=True), text)
    return list(dict.fromkeys([day_first, month_first]))


def _joined(text: str, first: Quantity, second: Quantity) -> Quantity | None:
    """Read "two hundred and fifty" or "1 hour 30 minutes" as one value."""
    if text[first.span.end : second.span.start] not in (" ", " and "):
        return None
    span = Span(first.span.start, second.span.end)
    if first.kind == "number" and first.value % 100 == 0 and first.span.of(text)[0].isalpha():
        if not 0 < second.written < first.value or not second.span.of(text)[0].isalpha():
            return None
        total = first.value + second.written
        return second._replace(span=span, value=total * _unit(second), written=total)
    if first.kind == second.kind in ("duration", "length", "mass") and second.value < _unit(first):
        total = first.value + second.value
        return second._replace(span=span, value=total, written=total / _unit(first))
    return None


def _unit(quantity: Quantity) -> float:
    return quantity.value / quantity.written if quantity.written else 1.0


def _with_its_noun(text: str, quantity: Quantity) -> Quantity:
    """A period's value is its first year, and its step is its length."""
    start, end = quantity.span
    if found := _POUNDS.match(text, end):
        return quantity._replace(span=Span(start, found.end()), kind="pounds")
    if found := _DECADE.match(text, end):
        return quantity._replace(
            span=Span(start, found.end()), kind="period", step=min(quantity.step, 100)
        )
    if found := _CENTURY.match(text, end):
        span = Span(start, found.start("before") if found["before"] else found.end())
        return quantity._replace(
            span=span, kind="period", value=100 * quantity.value - 100, step=100
        )
    return quantity


@lru_cache(maxsize=4096)
def values_in(text: str) -> tuple[Quantity, ...]:
    found: list[Quantity] = []
    for quantity in quantities_in(text):
        quantity = _with_its_noun(text, quantity) if quantity.kind == "number" else quantity
        if found and (whole := _joined(text, found[-1], quantity)):
            found[-1] = whole
        else:
            found.append(quantity)
    return tuple(found)


def _as_kind_of(quantity: Quantity, other: Quantity) -> Quantity:
    if (quantity.kind, other.kind) != ("pounds", "mass"):
        return quantity
    return quantity._replace(
        kind="mass", value=quantity.value * _POUND_GRAMS, step=quantity.step * _POUND_GRAMS
    )


def _is_rounded(first: Quantity, second: Quantity) -> bool:
    if not (first.rounds(second) or second.rounds(first)):
        return False
    if first.kind == "temperature":
        is_converted = (first.value == first.written) != (second.value == second.written)
        return is_converted and abs(first.value - second.value) <= 0.5
    is_converted = not math.isclose(_unit(first), _unit(second))
    is_rough = first.written % 1 or second.written % 1 or first.written >= _FEWEST_ROUNDED
    is_close = math.isclose(first.value, second.value, rel_tol=_MOST_ROUNDING)
    return is_close and bool(is_converted or is_rough)


def gives(said: Quantity, wanted: Quantity) -> bool:
    """Whether `said` is `wanted`, perhaps in another unit, rounded, or as a fuller date."""
    said, wanted = _as_kind_of(said, wanted), _as_kind_of(wanted, said)
    if said.bound * wanted.bound < 0:
        return False
    if wanted.kind == "period":
        year = said.value // 10_000 if said.kind == "date" else said.value
        is_narrower = said.kind in ("date", "number") or (
            said.kind == "period" and said.step <= wanted.step
        )
        return is_narrower and 0 <= year - wanted.value < wanted.step
    if said.kind == "period":
        return False
    if said.kind == "date" != wanted.kind:
        return wanted.kind == "number" and wanted.value == said.value // 10_000
    if wanted.kind == "date" != said.kind:
        return False
    return wanted.equals(said) or _is_rounded(said, wanted)


def is_part_of(said: Quantity, wanted: Quantity) -> bool:
    """Whether it is the wanted date given more vaguely: only its year, say, or its decade."""
    return (wanted.kind == "date" or said.kind == "period") and gives(wanted, said)


def _is_date(quantity: Quantity) -> bool:
    return quantity.kind in ("date", "period") or (
        quantity.kind == "number" and quantity.value in range(1000, 2100)
    )


def competes(said: Quantity, wanted: Quantity) -> bool:
    """Whether the two could be answers to one question."""
    if {"date", "period"} & {said.kind, wanted.kind}:
        return _is_date(said) and _is_date(wanted)
    if said.kind == wanted.kind == "number":
        return _is_date(said) == _is_date(wanted)
    is_bare = "number" in (said.kind, wanted.kind) and not _is_date(said) and not _is_date(wanted)
    is_money = {said.kind, wanted.kind} <= {"dollars", "euros", "pounds"}
    return said.kind == wanted.kind or said.written == wanted.written or is_bare or is_money
