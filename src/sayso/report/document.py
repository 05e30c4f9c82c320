"""A report before it takes a form. Every string in it is plain text, which renderers escape."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DASH = "–"


@dataclass(frozen=True)
class Grid:
    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    page_only: bool = False
    """Too wide, or too minor, for a terminal or a paper."""
    terminal_only: bool = False


@dataclass(frozen=True)
class Plot:
    caption: str
    draw: Callable[["Axes"], None]
    height: float = 3.4
    """In inches."""


@dataclass
class Section:
    title: str
    grids: list[Grid] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)


@dataclass
class Report:
    title: str
    verdict: list[str]
    sections: list[Section]
    legend: Mapping[str, Sequence[str]]
    """For each metric, lines on its scale, fidelity, coverage and signature."""
    notices: Sequence[str] = ()

    def main_grids(self, *, terminal: bool = False) -> Iterator[Grid]:
        grids = (grid for section in self.sections for grid in section.grids if not grid.page_only)
        return (grid for grid in grids if terminal or not grid.terminal_only)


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


def interval(row: Mapping[str, Any]) -> str:
    return "" if is_undefined(row["low"]) else f"[{number(row['low'])}, {number(row['high'])}]"


def with_interval(row: Mapping[str, Any], key: str = "value") -> str:
    return f"{number(row[key])} {interval(row)}".strip()


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p)


def shortened(text: str | None, limit: int = 400) -> str:
    text = text or ""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
