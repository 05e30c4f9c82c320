"""Numbers and labels as people type them."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from sayso.errors import InputError, excerpt
from sayso.io.cells import is_blank
from sayso.io.table import Table
from sayso.notices import notice

_MISSING = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"})
_ONE, _ZERO = ("true", "yes", "pass", "passed"), ("false", "no", "fail", "failed")
_TRUTH = dict.fromkeys(_ONE, 1.0) | dict.fromkeys(_ZERO, 0.0)
_PLAIN = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?", re.ASCII)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_LONGEST_NUMBER = 40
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


def parse_number(
    value: Any, *, decimal_comma: bool | None = False, beside: str | None = None
) -> float:
    """Return a finite number, or NaN for a missing one. Words such as yes and fail are 1 and 0.

    `decimal_comma` settles values that read both ways, such as 1,234; with None they are an error.
    `beside` is a percentage in the same column, which puts a bare number over 1 in doubt.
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
        raise ValueError(f"{excerpt(value)} is not a finite number. {_remedy(value)}")
    if beside and abs(number) > 1 and not first_percentage([value]):
        raise ValueError(
            f"{excerpt(value)} has no percent sign, but {excerpt(beside)} in the same column has. "
            "Write all of them with the sign, or none"
        )
    return number


def is_word(value: Any) -> bool:
    """Whether a cell is a label such as "good", and not an attempt at a number such as "4/5"."""
    return isinstance(value, str) and not _PLAIN.match(_normalised(value))


def _remedy(value: Any) -> str:
    if is_word(value):
        return (
            f"Write a number or a blank, or one of the words {', '.join(_ONE)} (read as 1) and "
            f"{', '.join(_ZERO)} (read as 0)"
        )
    if isinstance(value, str):
        return "Write the number alone, as 4 for '4/5' or '4 stars', or leave it blank"
    return "Correct it, or leave it blank"


def _marks(values: Iterable[Any]) -> tuple[set[str], set[str]]:
    """Return the marks that are surely decimal, and those that could also group thousands."""
    sure, open_marks = set(), set()
    for value in values:
        if not isinstance(value, str) or len(value) > _LONGEST_NUMBER:
            continue
        if "," not in value and "." not in value:
            continue
        text = _normalised(value).removesuffix("%").rstrip()
        if _EITHER.fullmatch(text):
            open_marks.add(text[-4])
        elif _read(text, False) is not None:
            sure.add(".")
        elif _read(text, True) is not None:
            sure.add(",")
    return sure, open_marks


def with_decimal_mark(table: Table, *, semicolons: bool = False) -> Table:
    """Note whether the numbers in all columns, or else the separator, suggest a decimal comma."""
    sure, open_marks = _marks(cell for row in table for cell in row.cells.values())
    evidence = sure or (open_marks if semicolons else None)
    return replace(table, decimal_comma=evidence == {","})


def uses_decimal_comma(values: Iterable[Any], *, likely: bool) -> bool | None:
    """Tell a column's decimal mark from its unambiguous values. None if they do not tell."""
    sure, open_marks = _marks(values)
    if sure:
        return "," in sure if len(sure) == 1 else None
    if likely:
        if "." in open_marks:
            notice("The file has decimal commas, so a number such as 1.250 is read as 1250.")
        return True
    return None if "," in open_marks else False


def first_percentage(values: Iterable[Any]) -> str | None:
    """Return a cell such as "50%", if the column has any, for `parse_number` to hold others to."""
    percentages = (
        value for value in values if isinstance(value, str) and value.rstrip()[-1:] in ("%", "％")
    )
    return next(percentages, None)


def parse_column(
    table: Table, column: str, cells: Sequence[Any], place_of: Callable[[int], str]
) -> Iterator[float]:
    """Read all of a column with one decimal mark. An error names the row."""
    decimal_comma = uses_decimal_comma(cells, likely=table.decimal_comma)
    percentage = first_percentage(cells)
    for position, cell in enumerate(cells):
        try:
            yield parse_number(cell, decimal_comma=decimal_comma, beside=percentage)
        except ValueError as error:
            place = place_of(position)
            raise InputError(f"{table.name}, {place}, column {column!r}: {error}.") from None
