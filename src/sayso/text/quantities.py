"""Numbers, measures, dates and times of day in English text, as values."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from sayso.text.sentences import Span

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
NUMBER_WORDS = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    **{word: value for value, word in enumerate(_ORDINALS.split(), 1)},
}
_SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_SCALES |= {"trillion": 1e12, "k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9}
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_MEASURES: dict[str, dict[str, float]] = {
    "length": {
        "mm millimetre millimeter": 1e-3,
        "cm centimetre centimeter": 1e-2,
        "m metre meter": 1,
        "km kilometre kilometer": 1e3,
        "inch inche": 0.0254,
        "ft foot feet": 0.3048,
        "yd yard": 0.9144,
        "mi mile": 1609.344,
    },
    "mass": {
        "mcg µg microgram": 1e-6,
        "mg milligram": 1e-3,
        "g gram": 1,
        "kg kilo kilogram": 1e3,
        "tonne ton": 1e6,
        "oz ounce": 28.3495,
        "lb": 453.592,
    },
    "volume": {"ml millilitre milliliter": 1e-3, "l litre liter": 1, "gallon": 3.78541},
    "duration": {"ms millisecond": 1e-3, "sec second": 1, "min minute": 60, "h hr hour": 3600}
    | {"day": 86_400, "week": 604_800, "month": 2_629_800, "year": 31_557_600}
    | {"decade": 315_576_000},
    "data": {"kb kilobyte": 1e3, "mb megabyte": 1e6, "gb gigabyte": 1e9, "tb terabyte": 1e12},
    "share": {"% percent": 1},
    "dollars": {"$ usd dollar": 1},
    "euros": {"€ eur euro": 1},
    "pounds": {"£ gbp": 1},
}
_UNITS = {
    name: (kind, size)
    for kind, units in _MEASURES.items()
    for names, size in units.items()
    for name in names.split()
}

_WORD = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
_MONTH = "|".join(f"{name}|{name[:3]}\\.?" for name in MONTHS) + r"|Sept\.?"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?\b"
_LARGE = "dozen|hundred|thousand|million|billion|trillion"
_HALF = r"[ap]\.?m\b\.?"
_QUANTITY = re.compile(
    rf"""(?<![\w.])(?:
        (?P<iso>\d{{4}}[-/][01]?\d[-/][0-3]?\d)(?!\d)
      | (?P<written>{_DAY}\ (?:of\ )?(?:{_MONTH})(?!\w)(?:,?\ \d{{4}}\b)?
          | (?:{_MONTH})\ (?:{_DAY}(?![:.,]\d)(?:,?\ \d{{4}}\b)?|(?:of\ )?\d{{4}}\b))
      | (?P<noon>noon|midday|midnight)\b
      | (?P<hour>[012]?\d)(?:[:.](?P<minute>[0-5]?\d))?
        (?:\ ?(?P<half>{_HALF})|(?=\ ?(?:[-–]|to|and)\ ?\d\d?(?::\d\d)?\ ?(?P<later>{_HALF})))
    ) | (?:(?<![\w.:])|(?<=\dT))(?P<clock>[012]?\d:[0-5]?\d)(?::[0-5]\d)?(?!\d)
      | (?P<sign>(?<![\w%)])(?<![\d%]\ )[-−–]|\bminus\ )?(?:(?P<money>[$€£])\ ?)?
        (?:(?P<digits>(?:\d{{1,3}}(?:[,\u202f]\d{{3}}){{1,5}}(?!\d)|\d{{1,18}})(?:\.\d{{1,15}})?)
           (?:/(?P<below>[2-48])\b|st\b|nd\b|rd\b|th\b)?
          | \b(?P<words>(?:{_WORD}|an?(?=\ (?:{_LARGE}|hour|week|decade)\b))
              (?:(?<=ty)[-\ ](?:{_WORD}))?)\b(?P<half_more>\ and\ a\ half)?)
        (?P<scale>(?:[-\ ](?:{_LARGE}|bn)){{1,2}}\b|(?:k|mn?|bn?)\b)?
        (?:[-\ ]?(?P<unit>[%$€£]|per\ cent\b|(?:°|degrees?\ )\ ?[cf](?:elsius|ahrenheit)?\b
          | [a-zµ]+\b))?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_BOUNDS = re.compile(
    r"\b(?:(?P<most>under|below|(?<!no )(?:less|fewer) than|up to|at most|within|no more than)"
    r"|(?P<least>over|above|more than|at least|exceed(?:s|ing)?|between)"
    r"|(?P<top>between \S+(?: \w+)? and)) $",
    re.IGNORECASE,
)


class Quantity(NamedTuple):
    span: Span
    kind: str
    """ "date", "time", "number", or what a measure measures, such as "mass"."""
    value: float
    """In the kind's base unit. A time is in minutes, and a date is YYYYMMDD with 0 for unknown."""
    written: float
    """The number as it stands, whatever its unit."""
    step: float = 0.0
    """How far its last digit could have been rounded."""
    bound: int = 0
    """1 after "more than" and the like, -1 after "less than"."""

    def equals(self, other: "Quantity") -> bool:
        if self.kind == other.kind == "date":
            pairs = zip(_date_parts(self.value), _date_parts(other.value), strict=True)
            return all(own in (0, given) for own, given in pairs)
        if self.kind == other.kind:
            return math.isclose(self.value, other.value, rel_tol=1e-9)
        if "number" not in (self.kind, other.kind):
            return False
        if other.kind == "date":
            return self.written in _date_parts(other.value)[::2]
        if "time" in (self.kind, other.kind):
            return self.written % 12 == other.written % 12 and max(self.written, other.written) < 25
        return self.written == other.written

    def rounds(self, other: "Quantity") -> bool:
        """Whether this could be `other`, given more roughly or in another unit."""
        if self.kind != other.kind or self.kind in ("date", "time"):
            return False
        return abs(self.value - other.value) <= min(self.step / 2, 0.1 * abs(other.value))


def _date_parts(value: float) -> tuple[int, int, int]:
    return int(value // 10_000), int(value // 100 % 100), int(value % 100)


def _date(match: re.Match[str]) -> Quantity:
    numbers = [int(digits) for digits in re.findall(r"\d+", match[0])]
    if match["iso"]:
        year, month, day = numbers
    else:
        month = next(
            number
            for number, name in enumerate(MONTHS, 1)
            if name[:3].lower() in match[0].casefold()
        )
        year, day = max(numbers) * (max(numbers) > 99), min(numbers) * (min(numbers) < 99)
    value = year * 10_000 + month * 100 + day
    return Quantity(Span(*match.span()), "date", value, value)


def _time(match: re.Match[str]) -> Quantity:
    if match["noon"]:
        hour, minute = 12 * (match["noon"].lower() != "midnight"), 0
    elif match["clock"]:
        hour, minute = map(int, match["clock"].split(":"))
    else:
        hour, minute = int(match["hour"]), int(match["minute"] or 0)
        is_late = (match["half"] or match["later"])[0] in "pP"
        if not match["half"]:  # In "9-5 pm", the 9 is in the morning.
            closing = re.search(r"\d+", match.string[match.end() : match.end() + 10])
            is_late ^= bool(closing and hour % 12 > int(closing[0]) % 12)
        hour = hour % 12 + 12 * is_late
    return Quantity(Span(*match.span()), "time", hour % 24 * 60 + minute, hour + minute / 100)


def _number(match: re.Match[str]) -> Quantity:
    if digits := re.sub("[,\u202f]", "", match["digits"] or ""):
        whole, _, fraction = digits.partition(".")
        zeros = len(whole) - len(whole.rstrip("0"))
        value = float(digits) / int(match["below"] or 1)
        step = 10.0 ** (-len(fraction) if fraction else zeros)
    else:
        value = sum(NUMBER_WORDS.get(word, 1) for word in re.split("[- ]", match["words"].lower()))
        value, step = value + 0.5 * bool(match["half_more"]), 1.0
    unit, scales = (match["unit"] or "").lower(), re.findall(r"\w+", match["scale"] or "")
    end = match.end()
    if scales == ["m"] and not match["money"]:
        unit, scales, end = "m", [], match.end("scale")
    scale = math.prod(_SCALES.get(word.lower(), 1) for word in scales)
    value, step = value * scale * (-1 if match["sign"] else 1), step * scale
    named = _UNITS.get(unit.replace(" ", "")) or _UNITS.get(unit.removesuffix("s"))
    if unit.startswith(("°", "degree")) and unit not in ("degree", "degrees"):
        celsius = (value - 32) / 1.8 if "f" in unit else value
        return Quantity(Span(match.start(), end), "temperature", celsius, value, max(step, 3))
    if unit and (match["money"] or not named):
        end = len(match.string[: match.start("unit")].rstrip("- "))
    kind, size = _UNITS[match["money"]] if match["money"] else named or ("number", 1)
    return Quantity(Span(match.start(), end), kind, value * size, value, step * size)


def _found(text: str) -> Iterator[Quantity]:
    offset = 0
    while match := _QUANTITY.search(text, offset):
        if match["iso"] or match["written"]:
            found = _date(match)
        else:
            found = _number(match) if match["digits"] or match["words"] else _time(match)
        if bound := _BOUNDS.search(text, max(0, match.start() - 30), match.start()):
            found = found._replace(bound=1 if bound["least"] else -1)
        yield found
        offset = found.span.end


@lru_cache(maxsize=4096)
def quantities_in(text: str) -> tuple[Quantity, ...]:
    return tuple(_found(text))
