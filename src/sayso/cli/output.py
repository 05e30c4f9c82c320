"""Printing a result, and saving its report."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from sayso.cli.shared import AsJson, json_run
from sayso.errors import InputError
from sayso.notices import counted, inform

if TYPE_CHECKING:
    from sayso.api.result import Result


def _print_object(content: dict[str, Any]) -> None:
    from sayso.io import strict_json

    print(strict_json.dumps(content, indent=2, ascii_only=True), file=json_run.get()[0])


def print_json(command: str, content: dict[str, Any]) -> None:
    """Print the findings of a command that has no report."""
    from sayso.api.result import envelope

    _print_object(envelope(command, content, content.get("notices", json_run.get()[1])))


@dataclass
class Reporting:
    as_json: AsJson = False
    html: Annotated[Path | None, Option(metavar="FILE", help="Save the report as one page.")] = None
    table: Annotated[
        Path | None, Option(metavar="FILE", help="Save the results as .csv, .tsv, .md or .tex.")
    ] = None
    plots: Annotated[Path | None, Option(metavar="DIR", help="Save the report's plots.")] = None
    plot_format: Annotated[str, Option(metavar="NAME", help="png or svg.")] = "png"

    def check(
        self,
        inputs: Iterable[str | Path | None],
        output: Path | None = None,
        others: Iterable[Path | None] = (),
    ) -> None:
        """Refuse a bad destination before the work, not after it."""
        from sayso.io.atomic import check_output, real_path
        from sayso.io.sidecar import sidecar_path
        from sayso.report.export import check_image_format, check_table_format

        given = [Path(path) for path in inputs if path]
        sidecar = sidecar_path(output) if output and output.name else None
        files = [path for path in (output, sidecar, self.html, self.table, *others) if path]
        if len(set(map(real_path, files))) < len(files):
            raise InputError("Two outputs have the same name. Give each its own file.")
        for path in [*files, *([self.plots / "plot"] if self.plots else [])]:
            check_output(path, given)
        if self.table:
            check_table_format(self.table)
        check_image_format(self.plot_format)

    def deliver(self, result: "Result") -> None:
        from sayso.report.terminal import print_report, standard_output

        written = []
        if self.html:
            result.save_html(self.html)
            written.append(str(self.html))
        if self.table:
            result.save_table(self.table)
            written.append(str(self.table))
        if self.plots:
            saved = result.save_plots(self.plots, format=self.plot_format)
            written.append(f"{counted(len(saved), 'plot')} in {self.plots}")
        if self.as_json:
            _print_object(result.to_dict())
        else:
            print_report(standard_output(), result._report)
        if written:
            inform(f"Wrote {', '.join(written)}.")
