"""People's ratings and labels."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sayso.errors import InputError, quoted
from sayso.io.cells import decode_structure, is_blank
from sayso.io.numbers import first_percentage, is_missing, is_word, parse_number, uses_decimal_comma
from sayso.notices import counted, notice
from sayso.stats.arrays import Codes, Floats, ratio
from sayso.stats.raters import Singles

_MOST_CLASSES = 10


class Answer(NamedTuple):
    """What one cell says about one row."""

    place: str
    value: Any


@dataclass(frozen=True)
class Rating:
    name: str
    values: Floats
    """One per row, NaN where unrated."""
    singles: Singles
    is_graded: bool = False
    """Set for a part of graded ratings, which may happen to hold only 0 and 1."""

    @property
    def is_binary(self) -> bool:
        rated = self.values[~np.isnan(self.values)]
        return not self.is_graded and bool(np.isin(rated, (0, 1)).all())

    def take(self, rows: Codes) -> "Rating":
        return Rating(self.name, self.values[rows], self.singles.take(rows))


def _spread(answers: Sequence[Answer]) -> list[Answer]:
    """Split any list of ratings in one cell into single ones."""
    single = []
    for place, value in answers:
        is_text_list = isinstance(value, str) and value.lstrip().startswith("[")
        listed = decode_structure(value.strip()) if is_text_list else value
        values = listed if isinstance(listed, list | tuple) else [value]
        single += [Answer(place, value) for value in values]
    return single


def _class_of(value: Any) -> float | str:
    text = str(value).strip().casefold()
    with suppress(ValueError):
        return text if is_missing(text) else parse_number(text)
    return text


class RatingCells:
    """The cells of one rating: for each row, any number of answers."""

    def __init__(
        self, name: str, rows: Sequence[Sequence[Answer]], positive: object, *, decimal_comma: bool
    ) -> None:
        self.name = name
        self._positive = None if positive is None else _class_of(positive)
        self._rows = [_spread(answers) for answers in rows]
        values = [answer.value for answers in self._rows for answer in answers]
        self._decimal_comma = uses_decimal_comma(values, likely=decimal_comma)
        self._percentage = first_percentage(values)
        self._classes = {_class_of(value): value for value in values if not self._is_unrated(value)}
        self._in_words = all(map(is_word, self._classes.values()))
        if spelled := [
            value for value in values if self._is_unrated(value) and not is_blank(value)
        ]:
            notice(
                f"{name}: {counted(len(spelled), 'cell')} such as {spelled[0]!r}, read as unrated."
            )

    def _is_unrated(self, value: Any) -> bool:
        """In a column of error types, "none" is the good label, if `--positive` says so."""
        return is_blank(value) or (is_missing(value) and _class_of(value) != self._positive)

    @property
    def has_positive(self) -> bool:
        """Whether `--positive` is about this column, and not about another beside a graded one."""
        has_words = any(isinstance(name, str) for name in self._classes)
        return self._positive in self._classes and (has_words or len(self._classes) <= 2)

    def classes(self) -> str:
        return quoted(self._classes.values(), _MOST_CLASSES)

    def _number(self, answer: Answer, as_labels: bool) -> float:
        if as_labels:
            is_positive = _class_of(answer.value) == self._positive
            return math.nan if self._is_unrated(answer.value) else float(is_positive)
        try:
            return parse_number(
                answer.value, decimal_comma=self._decimal_comma, beside=self._percentage
            )
        except ValueError as error:
            if self._in_words and len(self._classes) <= _MOST_CLASSES:
                raise InputError(
                    f"The labels in {self.name!r} are words: {self.classes()}. Name the good one "
                    "with --positive."
                ) from None
            raise InputError(f"{answer.place}, column {self.name!r}: {error}.") from None

    def read(self, *, as_labels: bool) -> Rating:
        numbers = ([self._number(answer, as_labels) for answer in row] for row in self._rows)
        rated = [[number for number in row if not math.isnan(number)] for row in numbers]
        if as_labels and len(self._classes) > 2:
            notice(
                f"{self.name}: of the labels {self.classes()}, all but the one named by "
                "--positive count as negative."
            )
        # An exact sum, so that the same ratings in another order tie.
        totals, counts = np.array(list(map(math.fsum, rated))), np.array(list(map(len, rated)), int)
        values = np.array([number for row in rated for number in row], float)
        singles = Singles(values, np.repeat(np.arange(len(rated)), counts))
        return Rating(self.name, ratio(totals, counts), singles)
