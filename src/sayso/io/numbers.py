"""Numbers and labels as people type them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from sayso.errors import excerpt
from sayso.io.cells import is_blank

_MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"})
_TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?", re.ASCII)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_SWAP_MARKS = str.maketrans(",.", ".,")


def is_missing(value: Any) -> bool:
    return is_blank(value) or (isinstance(value, str) and value.strip().lower() in _MISSING)


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().replace("\u2212", "-")


def _read(text: str, decimal_comma: bool) -> float | None:
    if decimal_comma:
        text = text.translate(_SWAP_MARKS)
    if _GROUPED.fullmatch(text):
        text = re.sub(r"[, ']", "", text)
    return float(text) if _PLAIN.fullmatch(text) else None


def parse_number(value: Any, *, decimal_comma: bool | None = False) -> float:
    """Return a finite number, or NaN for a missing one. True and yes are 1; false and no are 0.

    `decimal_comma` settles values that read both ways, such as 1,234; with None they are an error.
    """
    if is_missing(value):
        return math.nan
    number: float | None = None
    if isinstance(value, int | float | Decimal):
        number = float(Decimal(value))
    elif isinstance(value, str):
        text = _normalised(value)
        if text.lower() in _TRUTH:
            return _TRUTH[text.lower()]
        if decimal_comma is None and _EITHER.fullmatch(text):
            raise ValueError(
                f"{excerpt(value)} could have decimals or thousands. Write the whole column with "
                "decimal points and no thousands separators"
            )
        digits = text.removesuffix("%").rstrip()
        number = _read(digits, bool(decimal_comma))
        if number is None:
            number = _read(digits, not decimal_comma)
        if number is not None and digits != text:
            number /= 100
    if number is None or not math.isfinite(number):
        raise ValueError(f"{excerpt(value)} is not a finite number. Correct it, or leave it blank")
    return number


def uses_decimal_comma(values: Iterable[Any], *, likely: bool) -> bool | None:
    """Tell a column's decimal mark from its unambiguous values. None if they do not tell."""
    comma = point = open_comma = False
    for value in values:
        if not isinstance(value, str) or ("," not in value and "." not in value):
            continue
        text = _normalised(value).removesuffix("%").rstrip()
        if _EITHER.fullmatch(text):
            open_comma |= "," in text
        elif _read(text, False) is not None:
            point = True
        elif _read(text, True) is not None:
            comma = True
    if comma != point:
        return comma
    if comma:
        return None
    return (True if likely else None) if open_comma else False
