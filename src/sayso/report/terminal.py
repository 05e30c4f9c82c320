"""A report as text, fitted to the terminal without ever breaking a figure."""

import io
import os
from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from sayso.notices import printable
from sayso.report.document import Grid, Report, is_figure, joined, pieces

_UNLIMITED_WIDTH = 500
_GAP = 2
_NARROWEST_NAME = 17
_NARROWEST_PROSE = 45
_INDENT = 4


def literal(text: str, style: str = "") -> Text:
    """Wrap text so that neither rich's markup nor the terminal's escape codes act on it."""
    return Text(printable(text), style=style)


class _Output(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which here means that a gate failed.


def standard_output() -> Console:
    console = _Output(highlight=False)
    if not console.is_terminal and "COLUMNS" not in os.environ:
        console.width = _UNLIMITED_WIDTH  # So that each row of a log is one line.
    return console


def _cell(cell: str) -> Text:
    if is_figure(cell):
        return Text.assemble(*(literal(text, "dim" if kind else "") for text, kind in pieces(cell)))
    return literal(" ".join(printable(cell).split()))


def _widest(cells: Sequence[str]) -> int:
    return max((cell_len(_cell(cell).plain) for cell in cells), default=0)


def _total(widths: dict[int, int]) -> int:
    return sum(widths.values()) + _GAP * (len(widths) - 1)


def _fit(grid: Grid, room: int) -> tuple[dict[int, int], list[int]]:
    """Choose the columns and their widths, and the texts that go below their row instead."""
    natural = {
        column: _widest([name, *grid.column(column)]) for column, name in enumerate(grid.headers)
    }
    optional = [grid.headers.index(name) for name in grid.optional if name in grid.headers]
    widths = {column: width for column, width in natural.items() if column not in optional}
    prose = [column for column in grid.prose_columns() if column and column in widths]
    squeezed = widths | {column: min(widths[column], _NARROWEST_PROSE) for column in prose}
    below = prose if _total(squeezed) > room else []
    widths = {column: width for column, width in widths.items() if column not in below}
    for column in optional:
        if _total(widths | {column: natural[column]}) <= room:
            widths[column] = natural[column]
    floors = {
        column: max(_widest(grid.column(column)), 6)
        if all(map(is_figure, grid.column(column)))
        else _NARROWEST_NAME
        for column in widths
    }
    while _total(widths) > room and (
        slack := [column for column in widths if widths[column] > floors[column]]
    ):
        widths[max(slack, key=lambda column: (column in prose, widths[column]))] -= 1
    return dict(sorted(widths.items())), below


def _print_row(console: Console, cells: Sequence[Text], widths: Sequence[int]) -> None:
    wrapped = [
        cell.wrap(console, width, overflow="fold")
        for cell, width in zip(cells, widths, strict=True)
    ]
    for parts in zip_longest(*wrapped, fillvalue=Text()):
        line = Text()
        for part, width in zip(parts, widths, strict=True):
            line += part + " " * (width + _GAP - part.cell_len)
        line.rstrip()
        console.print(line, soft_wrap=True)


def _print_indented(console: Console, text: Text, indent: int) -> None:
    _print_row(console, [Text(), text], [indent - _GAP, max(console.width - indent, _GAP)])


def print_grid(console: Console, grid: Grid) -> None:
    columns, below = _fit(grid, console.width)
    widths = list(columns.values())
    console.print(literal(grid.caption, "bold"))
    if any(grid.headers[column] for column in columns):
        _print_row(console, [_cell(grid.headers[column]) for column in columns], widths)
    rule = "-" if console.options.ascii_only else "─"
    console.print(Text(rule * min(_total(columns), console.width), "dim"))
    for row in grid.rows:
        _print_row(console, [_cell(row[column]) for column in columns], widths)
        for column in below:
            if row[column]:
                named = f"{grid.headers[column]}: {row[column]}" if len(below) > 1 else row[column]
                _print_indented(console, _cell(named), _INDENT)
    hidden = [name for column, name in enumerate(grid.headers) if column not in (*columns, *below)]
    for note in [
        *grid.notes,
        *([f"A wider window also shows {joined(hidden)}."] if hidden else []),
    ]:
        console.print(literal(note, "dim"))
    console.print()


def print_report(console: Console, report: Report) -> None:
    for sentence in report.verdict:
        console.print(literal(sentence, "bold"))
    console.print()
    for grid in report.main_grids(terminal=True):
        print_grid(console, grid)
    for label, lines in report.legend.items():
        console.print(literal(label, "bold"))
        for line in lines:
            if line.startswith("Signature"):  # Left in one piece, to be copied.
                console.print(literal(f"    {line}", "dim"), soft_wrap=True)
            else:
                _print_indented(console, literal(line, "dim"), _INDENT)


def report_text(report: Report) -> str:
    text = io.StringIO()
    print_report(Console(file=text, width=140, force_jupyter=False, color_system=None), report)
    return text.getvalue()
