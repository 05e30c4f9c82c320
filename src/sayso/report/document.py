"""A report before it takes a form. Every string in it is plain text, which renderers escape."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from sayso.notices import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sayso.report.explorer import RowExplorer

DASH = "–"
CLOSER_LOOK = ": a closer look"
_FIGURE = re.compile(r"(?P<value>[<>]? ?[-\d.,e+/ –]*?)(?P<rest> ?(?:\[[-\d.,e+ ]+\]|of [\d,]+))?")
_LONGEST_NAME = 30

Mark = tuple[int, int, Literal["bad", "good", "evidence"]]


class Highlighted(str):
    """A cell with ordered, separate stretches that HTML marks. Elsewhere it is plain text."""

    marks: Sequence[Mark]

    def __new__(cls, text: str, marks: Sequence[Mark] = ()) -> Self:
        cell = super().__new__(cls, text)
        cell.marks = marks
        return cell


@dataclass(frozen=True)
class Grid:
    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    page_only: bool = False
    """Too wide, or too minor, for a terminal or a paper."""
    terminal_only: bool = False
    optional: Sequence[str] = ()
    """The headers of columns that a narrow terminal may leave out, the most wanted first."""

    def column(self, position: int) -> list[str]:
        return [row[position] for row in self.rows]

    def prose_columns(self) -> list[int]:
        """Find the columns of running text, as against names and figures."""
        return [
            column
            for column in range(len(self.headers))
            if any(map(_is_prose, self.column(column)))
        ]

    def without_empty_columns(self) -> "Grid":
        kept = [
            column for column in range(len(self.headers)) if set(self.column(column)) - {"", DASH}
        ]
        rows = [[row[column] for column in kept] for row in self.rows]
        return replace(self, headers=[self.headers[column] for column in kept], rows=rows)


@dataclass(frozen=True)
class Plot:
    caption: str
    draw: Callable[["Axes"], None]
    height: float = 3.0
    """In inches."""
    file_only: bool = False
    """Saved by `--plots`, but not worth a place on the page."""


@dataclass(frozen=True)
class Rate:
    """A figure that the page shows large, with a bar. Those with one `text` share a card."""

    value: float | None
    low: float | None
    high: float | None
    text: str
    """The card's title, such as "Responses with an unsupported claim"."""
    detail: str = ""
    """Such as "7 of 50 rows"."""
    name: str = ""
    """The system or slice."""
    note: str = ""
    """For the foot of the card."""
    scale: tuple[float, float] | None = None
    """The ends of a score's bar. Without them the figure is a share, and shown in percent."""
    rows: Mapping[str, str] | None = None
    """The value of each filter that lists its rows. The filter "" chooses by flag."""
    remark: str = ""
    """Beside the name, such as "few rows"."""

    @property
    def figure(self) -> str:
        return brief_number(self.value) if self.scale else percent(self.value)

    @property
    def span(self) -> str:
        if is_undefined(self.low) or is_undefined(self.high):
            return ""
        written = brief_number if self.scale else percent
        return f"{written(self.low)} to {written(self.high)}"

    def place(self, value: float | None) -> float:
        """Say how far along the bar a value lies, from 0 to 100."""
        start, end = self.scale or (0, 1)
        if value is None or math.isnan(value) or start == end:
            return 0
        return round(100 * min(max((value - start) / (end - start), 0), 1), 1)


@dataclass
class Section:
    title: str
    grids: list[Grid] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    opening: str = ""
    """A sentence for the page to start the section with."""
    folded: bool = False
    """Whether the page shows only the title until it is clicked."""
    appendix: bool = False
    """Whether the page folds it away at the very end. The terminal keeps it in its place."""
    rates: list[Rate] = field(default_factory=list)
    explorer: Callable[[], "RowExplorer"] | None = None
    """Called only for a page, since it reads the input again."""

    @property
    def is_on_page(self) -> bool:
        grids = any(not grid.terminal_only for grid in self.grids)
        plots = any(not plot.file_only for plot in self.plots)
        return grids or plots or bool(self.rates or self.explorer or self.opening)

    def leave_to_page(self, *, keep: int) -> None:
        """Keep only the first few tables for the terminal."""
        self.grids[keep:] = [replace(grid, page_only=True) for grid in self.grids[keep:]]


@dataclass
class Report:
    title: str
    verdict: list[str]
    sections: list[Section]
    legend: Mapping[str, Sequence[str]]
    """For each metric, lines on its scale, fidelity, coverage and signature."""
    notices: Sequence[str] = ()
    rates: Sequence[Rate] = ()

    def main_grids(self, *, terminal: bool = False) -> Iterator[Grid]:
        grids = (grid for section in self.sections for grid in section.grids if not grid.page_only)
        return (grid for grid in grids if terminal or not grid.terminal_only)


def is_figure(cell: str) -> bool:
    return len(cell) < 2 * _LONGEST_NAME and bool(_FIGURE.fullmatch(cell))


def _is_prose(cell: str) -> bool:
    is_sentence = len(cell) > _LONGEST_NAME and cell.count(" ") > 3
    return isinstance(cell, Highlighted) or is_sentence or len(cell) > 3 * _LONGEST_NAME


def pieces(cell: str) -> list[tuple[str, str]]:
    """Split a cell into stretches, each with the kind of mark that it has, if any."""
    if isinstance(cell, Highlighted):
        found, done = [], 0
        for start, end, kind in cell.marks:
            found += [(cell[done:start], ""), (cell[start:end], kind)]
            done = end
        return [*found, (cell[done:], "")]
    if is_figure(cell) and (figure := _FIGURE.fullmatch(cell)) and figure["rest"]:
        return [(figure["value"], ""), (figure["rest"], "minor")]
    return [(cell, "")]


def is_undefined(value: float | None) -> bool:
    return value is None or math.isnan(value)


def number(value: float | None) -> str:
    if value is None or math.isnan(value):
        return DASH
    if 0 < abs(value) < 0.0005:
        if abs(value) < 1e-15:  # Rounding noise.
            return "0.000"
        return f"{value:.4f}" if abs(value) >= 0.0001 else f"{value:.1e}"
    return f"{value + 0.0:.1f}" if abs(value) >= 100 else f"{value + 0.0:.3f}"


def brief_number(value: float | None) -> str:
    """Leave out decimals that say nothing, as those of a count of words do."""
    if value is None or not abs(value) > 1:
        return number(value)
    return f"{value:,.{1 if abs(value) >= 10 else 2}f}".rstrip("0").rstrip(".")


def percent(share: float | None) -> str:
    """Give whole percents, and a decimal near either end. Only none is 0%, and only all is 100%."""
    if share is None or math.isnan(share):
        return DASH
    margin = min(abs(share), abs(1 - share))
    if 1e-12 < margin < 0.001:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}" if 1e-12 < margin < 0.02 else f"{share + 0.0:.0%}"


def interval(row: Mapping[str, Any]) -> str:
    return "" if is_undefined(row["low"]) else f"[{number(row['low'])}, {number(row['high'])}]"


def side_figure(row: Mapping[str, Any], key: str) -> dict[str, Any]:
    """Put a further figure of a result, such as `flagged`, in the place of its main one."""
    return {**row, "value": row[key], "low": row[f"{key}_low"], "high": row[f"{key}_high"]}


def with_interval(row: Mapping[str, Any], key: str = "value") -> str:
    bounds = side_figure(row, key) if f"{key}_low" in row else row
    return f"{number(row[key])} {interval(bounds)}".strip()


def independent_items(rows: Sequence[Mapping[str, Any]]) -> str:
    """Say what these results rest on, as in "50 independent items, told apart by id"."""
    fewest, most = min(row["items"] for row in rows), max(row["items"] for row in rows)
    count = f"{fewest:,} to " * (fewest < most) + counted(most, "independent item")
    columns = dict.fromkeys(row["items_from"] for row in rows if row["items_from"])
    return (
        f"{count}, told apart by {joined(list(columns), 'or')}"
        if columns
        else f"{count}, one a row"
    )


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p)


def shortened(text: str | None, limit: int = 400) -> str:
    text = text or ""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def joined(names: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
