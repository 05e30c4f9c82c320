"""Telling a grid's records from its rows of units, its repeated headers and its totals."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, Literal, NamedTuple

from sayso.io.cells import is_blank
from sayso.io.columns import KNOWN_NAMES
from sayso.io.formats.header import Hints, Line, name_in
from sayso.io.numbers import is_missing, parse_number

_MARKDOWN_RULE = re.compile(r"\s*:?-{3,}:?\s*")
_BARE_UNIT = re.compile(r"[-–—%$€£]|\d+ ?(-|–|to) ?\d+|m?s|sec|pts|points|stars|words|tokens")
_BRACKETED = re.compile(r"\(.{1,20}\)|\[[^\"'{]{1,20}\]")
_TYPE_NAME = re.compile(r"[(\[]((free )?text|str(ing)?)[)\]]", re.IGNORECASE)
_TOTAL_LABEL = re.compile(
    r"\s*((\S+ )?(sub)?totals?|sum|average|avg|mean|median|overall|count):?\s*", re.IGNORECASE
)
_TOTAL_FORMULA = re.compile(r"=(SUM|AVERAGE|COUNTA?|SUBTOTAL)\(", re.IGNORECASE)
_LONGEST_FOOTER = 4
_FEWEST_TO_ADD_UP = 5
"""With fewer rows above it, a record often equals their sum."""

Verdict = Literal["no record", "in doubt", "likely a record"]


class StrayRow(NamedTuple):
    line: Line
    verdict: Verdict
    looks_like: str


def _number(cell: Any) -> float:
    for decimal_comma in (False, True):
        with suppress(ValueError):
            return parse_number(cell, decimal_comma=decimal_comma)
    return math.nan


def _figures(line: Line) -> dict[int, float]:
    numbers = enumerate(map(_number, line.cells))
    return {column: number for column, number in numbers if not math.isnan(number)}


def _is_bracketed(cell: Any) -> bool:
    return bool(_BRACKETED.fullmatch(str(cell).strip()))


def total_label(line: Line) -> str | None:
    """Return a word such as "Total" that opens a line with nothing but figures after it."""
    first = next((cell for cell in line.cells if not is_blank(cell)), None)
    if not (isinstance(first, str) and len(first) < 50 and _TOTAL_LABEL.fullmatch(first)):
        return None
    rest = [cell for cell in line.filled[1:] if not is_missing(cell)]
    is_figure = (_TOTAL_FORMULA.match(str(cell)) or not math.isnan(_number(cell)) for cell in rest)
    return first.strip().lower() if all(is_figure) else None


class _Totals:
    """Each column's sum and mean over the lines added so far."""

    def __init__(self) -> None:
        self._sums: dict[int, float] = {}
        self._counts: Counter[int] = Counter()

    def add(self, line: Line, positions: Iterable[int]) -> None:
        for column in positions:
            if not math.isnan(number := _number(line.cell(column))):
                self._sums[column] = self._sums.get(column, 0.0) + number
                self._counts[column] += 1

    def is_sum(self, column: int, figure: float) -> bool:
        return self._counts[column] > 1 and self._is_close(figure, self._sums[column])

    def is_mean(self, column: int, figure: float) -> bool:
        return self._counts[column] > 1 and self._is_close(
            figure, self._sums[column] / self._counts[column]
        )

    @staticmethod
    def _is_close(figure: float, exact: float) -> bool:
        return math.isclose(figure, exact, rel_tol=1e-3, abs_tol=0.051)


class StrayRows:
    """Judges the lines below one header. One with a response is never found to be no record."""

    def __init__(self, header: Line, hints: Hints) -> None:
        self._hints = hints
        self._names = [name_in(cell) for cell in header.cells]
        self._responses = [
            column for column, name in enumerate(self._names) if name in hints.responses
        ]
        self.texts = {column for column, name in enumerate(self._names) if name in KNOWN_NAMES}
        self.texts.update(self._responses)
        typed = [str(cell).lstrip("\ufeff").strip() for cell in header.filled]
        self._spellings = {
            spell(name) for name in typed for spell in (str, str.lower, str.upper, str.title)
        }

    def _has_response(self, line: Line) -> bool:
        return not all(is_blank(line.cell(column)) for column in self._responses)

    def below_header(self, line: Line, others: Sequence[Line]) -> StrayRow | None:
        """Look for units, a Markdown table's dashes, or the second half of the header."""
        cells = {
            column: str(cell).strip()
            for column, cell in enumerate(line.cells)
            if not is_blank(cell)
        }
        if len(cells) > 1 and all(map(_MARKDOWN_RULE.fullmatch, cells.values())):
            return StrayRow(line, "no record", "a row of dashes")
        over_numbers = [
            cell
            for column, cell in cells.items()
            if column not in self.texts
            and not is_missing(cell)
            and self._holds_numbers(column, others)
        ]
        are_units = all(
            _is_bracketed(cell) or (column not in self.texts and _BARE_UNIT.fullmatch(cell))
            for column, cell in cells.items()
        )
        # In a narrow file, "(laughs)" is more likely a reply than a unit.
        if not are_units or (len(set(self._names) - {""}) <= 2 and not over_numbers):
            if over_numbers and len(others) > 2 and not _figures(line):
                return StrayRow(line, "likely a record", "a second line of the header")
            return None
        bracketed = [column for column, cell in cells.items() if _is_bracketed(cell)]
        if any(_is_bracketed(other.cell(column)) for column in bracketed for other in others):
            return None  # Such as the answers to multiple-choice questions.
        texts = [
            cell
            for column, cell in cells.items()
            if column in self.texts
            and self._names[column] != "id"
            and not _TYPE_NAME.fullmatch(cell)
        ]
        return StrayRow(line, "in doubt" if texts else "no record", "a row of units")

    @staticmethod
    def _holds_numbers(column: int, lines: Sequence[Line]) -> bool:
        cells = [line.cell(column) for line in lines if not is_missing(line.cell(column))]
        return bool(cells) and not any(math.isnan(_number(cell)) for cell in cells)

    def repeated_header(self, line: Line) -> StrayRow | None:
        """Files that were joined keep their headers, which need not agree."""
        if self._spellings.isdisjoint(line.cells):
            return None
        names = [name_in(cell) for cell in line.cells]
        own, found = set(self._names) - {""}, set(names) - {""}
        if len(self._names) == 1:
            return StrayRow(line, "likely a record", "a repeat of the header")
        if names == self._names:
            return StrayRow(line, "no record", "a repeat of the header")
        all_known = all(name in own or name in self._hints.expected for name in found)
        only_names = all_known and len(found) == len(line.filled) >= max(2, len(own) - 1)
        if only_names or len(own & found) >= max(2, min(3, len(own))):
            return StrayRow(line, "in doubt", "another file's header, with other columns or order")
        return None

    def subtotal(self, line: Line, label: str) -> StrayRow | None:
        """Judge a labelled line that is no footer, or whose figures do not add up."""
        if self._has_response(line) or not ("total" in label or self._responses):
            return None
        is_telling = "total" in label and self._responses
        return StrayRow(line, "in doubt" if is_telling else "likely a record", "a totals row")

    def footer(
        self, last: Sequence[Line], lines: Callable[[], Iterator[Line]], labels: Counter[str]
    ) -> list[StrayRow]:
        """Judge the `last` of the `lines`, among which each of the `labels` occurs so often."""
        starts = range(max(1, len(last) - _LONGEST_FOOTER), len(last))
        start = next(
            (index for index in starts if self._stand_apart(last[index:], last[:index])), None
        )
        if start is None:
            return []
        above, footer = last[:start], last[start:]
        positions = {column for line in footer for column in _figures(line)}
        totals = _Totals()
        for line in takewhile(lambda line: positions and line.number < footer[0].number, lines()):
            totals.add(line, positions)
        findings: list[StrayRow] = []
        records = list(above)
        for line in footer:
            label = total_label(line)
            # Without responses to go by, a label that recurs may be a system's name.
            if label and (self._responses or labels[label] == 1):
                follows = bool(findings) and findings[-1].verdict == "no record"
                finding = self._labelled(line, totals, follows_totals=follows)
            else:
                finding = self._unlabelled(line, above, records, totals)
            records += [] if finding else [line]
            findings += [finding] if finding else []
            if not finding or finding.verdict == "likely a record":
                totals.add(line, positions)
        return findings

    def _stand_apart(self, lines: Sequence[Line], above: Sequence[Line]) -> bool:
        """Test cheaply whether the columns are worth adding up."""
        return all(
            total_label(line) or self._gaps(line, above) or _towering(line, above) for line in lines
        )

    def _gaps(self, line: Line, above: Sequence[Line]) -> int:
        """Count the columns that this line alone leaves blank."""
        blank = (column for column in range(len(self._names)) if is_blank(line.cell(column)))
        return sum(not any(is_blank(other.cell(column)) for other in above) for column in blank)

    def _labelled(self, line: Line, totals: _Totals, *, follows_totals: bool) -> StrayRow | None:
        adding_up = [
            totals.is_sum(column, figure) or totals.is_mean(column, figure)
            for column, figure in _figures(line).items()
        ]
        rest = line.filled[1:]
        has_formula = any(_TOTAL_FORMULA.match(str(cell)) for cell in rest)
        is_bare = not rest and len(set(self._names) - {""}) > 2
        if not (any(adding_up) or has_formula or is_bare or follows_totals):
            return None
        if not self._has_response(line):
            return StrayRow(line, "no record", "a totals row")
        if all(
            is_blank(line.cell(column)) or column in _figures(line) for column in self._responses
        ):
            # The label names a kind of question, or the responses are numbers and were added up.
            return StrayRow(line, "in doubt", "a totals row") if all(adding_up) else None
        return StrayRow(line, "in doubt", "a totals row")

    def _unlabelled(
        self, line: Line, above: Sequence[Line], records: Sequence[Line], totals: _Totals
    ) -> StrayRow | None:
        """`records` has the lines `above` the footer, and those in it that proved ordinary."""
        figures, gaps = _figures(line), self._gaps(line, above)
        words = len(line.filled) - len(figures)
        sums = sum(totals.is_sum(column, figures[column]) for column in _towering(line, records))
        adding_up = sum(totals.is_mean(*pair) or totals.is_sum(*pair) for pair in figures.items())
        is_long = len(above) >= _FEWEST_TO_ADD_UP
        if words <= 1 and (is_long or adding_up >= 2):
            if sums:
                is_telling = is_long and sums + gaps >= 2
                verdict: Verdict = "in doubt" if is_telling else "likely a record"
                return StrayRow(line, verdict, "a totals row")
            if gaps and 0 < adding_up == len(figures) and not self._has_response(line):
                return StrayRow(line, "likely a record", "a row of totals or means")
        ends_on = above[-1].number + sum(str(cell).count("\n") for cell in above[-1].cells)
        is_apart = gaps >= 2 or (gaps and line.number > ends_on + 1)
        is_sparse = len(line.filled) == 1 or (words <= 1 and not self._has_response(line))
        if is_apart and is_sparse and len(above) > 1:
            return StrayRow(line, "likely a record", "a note below the table")
        return None


def _towering(line: Line, above: Sequence[Line]) -> list[int]:
    """Find the figures that are over twice any above them, as a sum is."""
    return [
        column
        for column, figure in _figures(line).items()
        if figure
        and not any(2 * abs(_number(other.cell(column))) >= abs(figure) for other in above)
    ]
