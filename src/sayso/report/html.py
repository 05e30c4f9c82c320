"""A report as one HTML file that asks for nothing else."""

import base64
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import jinja2

from sayso.io.writers import cell_text
from sayso.notices import counted, printable
from sayso.report.document import CLOSER_LOOK, Grid, Plot, Report, Section, pieces, shortened
from sayso.report.plots import render
from sayso.version import __version__

_MOST_ROWS_SHOWN = 50


def _data_address(plot: Plot) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(render(plot, "svg")).decode()


def _below(caption: str, title: str) -> str:
    """A caption stands alone in a terminal or a paper. On the page it need not repeat a title."""
    rest = caption.removeprefix(title.partition(CLOSER_LOOK)[0] + ": ")
    return rest if rest == caption else rest[:1].upper() + rest[1:]


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sayso.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(data_address=_data_address, below=_below, pieces=pieces)
    return environment


def report_page(report: Report) -> str:
    page = (
        _templates()
        .get_template("page.html")
        .render(report=report, version=__version__, closer_look=CLOSER_LOOK)
    )
    return printable(page)


def notebook_fragment(report: Report) -> str:
    return printable(_templates().get_template("notebook.html").render(report=report))


def rows_fragment(rows: Sequence[Mapping[str, Any]]) -> str:
    shown = rows[:_MOST_ROWS_SHOWN]
    columns = list(dict.fromkeys(column for row in shown for column in row))
    body = [[shortened(cell_text(row.get(column)), 80) for column in columns] for row in shown]
    grid = Grid(f"{len(shown)} of {counted(len(rows), 'row')}", columns, body)
    return notebook_fragment(Report("", [], [Section("", [grid])], {}))
