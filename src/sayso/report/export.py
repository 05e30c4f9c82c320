"""A report's tables and plots as files of their own."""

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from sayso.errors import InputError
from sayso.io.atomic import atomic_writer, check_output, write_text
from sayso.io.table import Row, Table
from sayso.io.writers import FORMULA_START, write_table
from sayso.notices import printable
from sayso.report.document import DASH, Grid, Report
from sayso.report.explorer import ReadableRow, readable_columns
from sayso.report.plots import render

IMAGE_FORMATS = ("png", "svg")
_LONGEST_FILE_NAME = 80
_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be arguments of the line break before it.
        "[": "{[}",
        "*": "{*}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        DASH: "--",
    }
)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def markdown_text(text: str) -> str:
    escaped = re.sub(r"([\\`*_|~#$]|\](?=[(\[]))", r"\\\1", one_line(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _markdown(grid: Grid) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(map(markdown_text, cells)) + " |"

    rule = ["---"] * len(grid.headers)
    table = "\n".join(map(line, [grid.headers, rule, *grid.rows]))
    # A note may start with a user's name for a metric, which must not start a list or a link.
    notes = (re.sub(r"^(\d*)([-+.)\[])", r"\1\\\2", markdown_text(note)) for note in grid.notes)
    return "\n\n".join([f"**{markdown_text(grid.caption)}**", table, *notes])


def _latex(grid: Grid) -> str:
    def text(cell: str) -> str:
        # Doubled, these three are ligatures for other characters.
        pieces = re.split(r"(?<=([-',]))(?=\1)", one_line(cell))[::2]
        return "{}".join(piece.translate(_LATEX) for piece in pieces)

    def line(cells: Iterable[str]) -> str:
        return " & ".join(map(text, cells)) + r" \\"

    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{text(' '.join([grid.caption + '.', *grid.notes]))}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{% Needs graphicx.",
            rf"\begin{{tabular}}{{{'l' * len(grid.headers)}}}",
            *(r"\hline", line(grid.headers), r"\hline", *map(line, grid.rows), r"\hline"),
            r"\end{tabular}}",
            r"\end{table}",
        ]
    )


def never_a_formula(value: Any) -> Any:
    return "'" + value if isinstance(value, str) and FORMULA_START.match(value) else value


_FOR_READING = {".md": _markdown, ".tex": _latex}


def check_table_format(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".tsv", *_FOR_READING):
        raise InputError(f"{path}: a table is saved as .csv, .tsv, .md or .tex.")


def check_image_format(image_format: str) -> None:
    if image_format not in IMAGE_FORMATS:
        raise InputError(f"Plots are saved as {' or '.join(IMAGE_FORMATS)}, not {image_format!r}.")


def save_table(path: Path, report: Report, results: Sequence[Mapping[str, Any]]) -> None:
    """Write the flat results in full as CSV, or the report's tables as Markdown or LaTeX."""
    check_table_format(path)
    if write := _FOR_READING.get(path.suffix.lower()):
        write_text(path, "\n\n".join(map(write, report.main_grids())) + "\n")
    else:
        rows = ({key: never_a_formula(value) for key, value in row.items()} for row in results)
        write_table(path, Table.of(path.name, rows))


def save_rows(path: Path, rows: Sequence[ReadableRow]) -> None:
    """Write rows for a person to read. Unlike scored data, a CSV or TSV is made safe for Excel."""
    columns = readable_columns(rows) or ["row"]
    headers = columns
    cells: list[list[Any]] = [[*map(row.cells().get, columns)] for row in rows]
    if path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv")):
        headers = [never_a_formula(name) for name in columns]
        cells = [[never_a_formula(cell) for cell in line] for line in cells]
        if not all(str(cell).isascii() for cell in chain(headers, *cells)):
            headers[0] = f"\ufeff{headers[0]}"  # Without this mark, Excel misreads UTF-8.
    lines = [Row(f"row {line[0]}", dict(zip(headers, line, strict=True))) for line in cells]
    write_table(path, Table(path.name, tuple(headers), len(lines), lambda: iter(lines)))


def file_name(text: str) -> str:
    """Make a name that is safe on any file system. Long ones that start alike stay apart."""
    name = re.sub(r"[^\w=+-]+", "-", text).strip("-") or "unnamed"
    whole = name.encode()
    if len(whole) <= _LONGEST_FILE_NAME:
        return name
    return f"{whole[:_LONGEST_FILE_NAME].decode(errors='ignore')}-{zlib.crc32(whole):08x}"


def save_plots(
    folder: Path, report: Report, image_format: str, inputs: Iterable[Path]
) -> list[Path]:
    check_image_format(image_format)
    plots = [plot for section in report.sections for plot in section.plots]
    paths = []
    for position, plot in enumerate(plots, 1):
        path = folder / f"{position:02}-{file_name(plot.caption).lower()}.{image_format}"
        check_output(path, inputs)
        with atomic_writer(path) as stream:
            stream.write(render(plot, image_format))
        paths.append(path)
    return paths
