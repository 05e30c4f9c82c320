"""A report as one HTML file that asks for nothing else."""

import base64
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from sayso.io.writers import FORMULA_START, cell_text
from sayso.notices import counted, printable
from sayso.report import glossary
from sayso.report.document import (
    CLOSER_LOOK,
    Grid,
    Plot,
    Rate,
    Report,
    Section,
    brief_number,
    pieces,
    shortened,
)
from sayso.report.explorer import RowExplorer, readable_columns
from sayso.report.plots import render
from sayso.version import __version__

_MOST_ROWS_SHOWN = 50
_MOST_BYTES_OF_ROWS = 8_000_000


def _data_address(plot: Plot) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(render(plot, "svg")).decode()


def _below(caption: str, title: str) -> str:
    """A caption stands alone in a terminal or a paper. On the page it need not repeat a title."""
    rest = caption.removeprefix(title.partition(CLOSER_LOOK)[0] + ": ")
    return rest if rest == caption else rest[:1].upper() + rest[1:]


def _cards(rates: Iterable[Rate]) -> dict[str, list[Rate]]:
    cards: dict[str, list[Rate]] = {}
    for rate in rates:
        cards.setdefault(rate.text, []).append(rate)
    return cards


def _fitted(explorer: RowExplorer) -> tuple[RowExplorer, list[str], list[str]]:
    """Keep the rows that fit the page. Return them with their columns, and the markup of each."""
    row_markup = vars(templates().get_template("explorer.html").module)["row"]
    columns, room, markup = readable_columns(explorer.rows), _MOST_BYTES_OF_ROWS, []
    positions = {name: index for index, name in enumerate(columns)}
    for row in explorer.rows:
        rendered = row_markup(row, positions, explorer.alerts)
        room -= len(printable(rendered).encode())
        if room < 0:
            break
        markup.append(rendered)
    return replace(explorer, rows=explorer.rows[: len(markup)]), columns, markup


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sayso.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(data_address=_data_address, below=_below, pieces=pieces)
    environment.filters.update(cards=_cards, fitted=_fitted, number=brief_number)
    environment.globals.update(glossary=glossary, formula_start=FORMULA_START.pattern)
    return environment


def script_and_hash(name: str) -> tuple[str, str]:
    """A page's policy lets only the script with this hash run."""
    script = files("sayso.report").joinpath(f"templates/{name}").read_text("utf-8")
    return script, base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def report_page(report: Report) -> str:
    script, digest = script_and_hash("explorer.js")
    script = script if any(section.explorer for section in report.sections) else ""
    page = templates().get_template("page.html")
    return printable(
        page.render(report=report, version=__version__, script=script, script_hash=digest)
    )


def notebook_fragment(report: Report) -> str:
    return printable(templates().get_template("notebook.html").render(report=report))


def rows_fragment(rows: Sequence[Mapping[str, Any]]) -> str:
    shown = rows[:_MOST_ROWS_SHOWN]
    columns = list(dict.fromkeys(column for row in shown for column in row))
    body = [[shortened(cell_text(row.get(column)), 80) for column in columns] for row in shown]
    grid = Grid(f"{len(shown)} of {counted(len(rows), 'row')}", columns, body)
    return notebook_fragment(Report("", [], [Section("", [grid])], {}))
