"""What the public functions return."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sayso.api.options import FilePath
from sayso.errors import require
from sayso.io import strict_json
from sayso.io.atomic import check_output, write_text
from sayso.report import export
from sayso.report.document import Report
from sayso.report.terminal import report_text
from sayso.version import __version__

if TYPE_CHECKING:
    import pandas

FORMAT_VERSION = 1


def data_frame(rows: Iterable[Mapping[str, Any]]) -> "pandas.DataFrame":
    require("pandas", purpose="to_pandas()")
    import pandas

    return pandas.DataFrame(list(rows))


def envelope(command: str, content: Mapping[str, Any], notices: Sequence[str]) -> dict[str, Any]:
    """Give the object that every command's `--json` prints."""
    versions = {"format_version": FORMAT_VERSION, "sayso_version": __version__}
    return dict(strict_json.plain({"command": command, **content, "notices": notices, **versions}))


class Result:
    """Findings as flat rows under `results`, and a report of them."""

    def __init__(
        self, content: dict[str, Any], report: Callable[[], Report], inputs: Iterable[Path]
    ) -> None:
        self._content, self._build_report, self._inputs = content, report, tuple(inputs)

    @property
    def results(self) -> list[dict[str, Any]]:
        return list(self._content["results"])

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        return deepcopy(self._content)

    def to_pandas(self) -> "pandas.DataFrame":
        return data_frame(self.results)

    @cached_property
    def _report(self) -> Report:
        return replace(self._build_report(), notices=self._content["notices"])

    def _writable(self, path: FilePath) -> Path:
        check_output(Path(path), self._inputs)
        return Path(path)

    def save_html(self, path: FilePath) -> None:
        """Write the report as one self-contained page."""
        from sayso.report.html import report_page

        write_text(self._writable(path), report_page(self._report))

    def save_table(self, path: FilePath) -> None:
        """Write `results` as .csv or .tsv, or the report's tables as .md or .tex."""
        export.save_table(self._writable(path), self._report, self.results)

    def save_plots(self, folder: FilePath, *, format: str = "png") -> list[Path]:
        """Write each of the report's plots as png or svg."""
        return export.save_plots(Path(folder), self._report, format, self._inputs)

    def __repr__(self) -> str:
        return report_text(self._report)

    def _repr_html_(self) -> str:
        from sayso.report.html import notebook_fragment

        return notebook_fragment(self._report)


class Rows(list[dict[str, Any]]):
    """A plain list of dicts that also converts and displays as results do."""

    def to_dict(self) -> dict[str, Any]:
        return {"results": strict_json.plain(self)}

    def to_pandas(self) -> "pandas.DataFrame":
        return data_frame(self)

    def _repr_html_(self) -> str:
        from sayso.report.html import rows_fragment

        return rows_fragment(self)
