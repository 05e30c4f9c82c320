"""A report as text."""

import io

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sayso.notices import printable
from sayso.report.document import Grid, Report

_UNLIMITED_WIDTH = 500


def literal(text: str, style: str = "") -> Text:
    """Wrap text so that neither rich's markup nor the terminal's escape codes act on it."""
    return Text(printable(text), style=style)


def standard_output() -> Console:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _UNLIMITED_WIDTH  # So that each row of a log is one line.
    return console


def print_grid(console: Console, grid: Grid) -> None:
    console.print(literal(grid.caption, "bold"))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in grid.headers:
        table.add_column(literal(header), overflow="fold")
    for row in grid.rows:
        table.add_row(*map(literal, row))
    console.print(table)
    for note in grid.notes:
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
            console.print(literal(f"  {line}", "dim"), soft_wrap=True)


def report_text(report: Report) -> str:
    text = io.StringIO()
    print_report(Console(file=text, width=140, force_jupyter=False, color_system=None), report)
    return text.getvalue()
