"""One call of a public function: its options, the files that it opened, and its result."""

import gc
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from sayso.api.result import Result, envelope
from sayso.io.columns import FieldMapping, map_fields
from sayso.io.folders import cache_folder
from sayso.io.table import Table
from sayso.models.hardware import Hardware
from sayso.notices import collecting, notice
from sayso.options import Options, with_defaults
from sayso.progress import showing_progress
from sayso.report.document import Report
from sayso.scoring.requests import Request, columns_of
from sayso.scoring.rows import open_input
from sayso.scoring.runner import Execution
from sayso.scoring.workers.pool import Pool
from sayso.scoring.workload import Workload
from sayso.stats.resampling import Resampling

_FEWEST_TRUSTED_RESAMPLES = 200
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_WORKBOOKS, _TEXTS = (".xlsx", ".xlsm"), (".csv", ".tsv", ".tab", ".txt")
_FILES_THAT_FIT = {"sheet": _WORKBOOKS, "header_row": _WORKBOOKS + _TEXTS, "delimiter": _TEXTS}

R = TypeVar("R", bound=Result)


def _has_suffix(data: Any, suffixes: tuple[str, ...]) -> bool:
    name = str(data).lower().removesuffix(".gz") if isinstance(data, str | PathLike) else ""
    return name.endswith(suffixes)


def _label_sources(labels: Any) -> list[Any]:
    """A list of dicts is one table. A list of anything else is several."""
    if isinstance(labels, list | tuple) and not any(
        isinstance(source, Mapping) for source in labels
    ):
        return list(labels)
    return [] if labels is None else [labels]


def _options_for_labels(data: Any, labels: Any) -> set[str]:
    is_piped = isinstance(data, str) and data == "-"
    return {
        option
        for option, suffixes in _FILES_THAT_FIT.items()
        if any(_has_suffix(source, suffixes) for source in _label_sources(labels))
        if not _has_suffix(data, suffixes) and (option == "sheet" or not is_piped)
    }


@dataclass(frozen=True)
class Session:
    options: Options
    """All of them, with the defaults filled in."""
    execution: Execution
    notices: list[str]
    inputs: list[Path] = field(default_factory=list)
    """The files that were read, which no output may replace."""

    @property
    def resampling(self) -> Resampling:
        return Resampling(self.options["seed"], self.options["resamples"])

    def open(
        self, data: Any, expected: Iterable[object] = (), *, without: Iterable[str] = ()
    ) -> Table:
        """Open a file or rows. `without` names the options that are about another file."""
        options: Any = {**self.options, **dict.fromkeys(without)}
        table = open_input(data, options, expected)
        self.inputs.extend(table.paths)
        return table

    def open_with_labels(
        self, data: Any, labels: Any, expected: Sequence[object], scores: Iterable[object] = ()
    ) -> tuple[Table, list[Table]]:
        """`sheet`, `header_row` and `delimiter` are about the data, unless only the labels fit."""
        for_labels = _options_for_labels(data, labels)
        table = self.open(data, [*expected, *scores], without=for_labels)
        return table, self.open_labels(data, labels, expected)

    def open_labels(self, data: Any, labels: Any, expected: Sequence[object]) -> list[Table]:
        """Open one table of labels, or a list of them, for `data`."""
        return [
            self.open(
                source,
                expected,
                without=_FILES_THAT_FIT.keys() - _options_for_labels(data, [source]),
            )
            for source in _label_sources(labels)
        ]

    def mapping(
        self, table: Table, requests: Sequence[Request] = (), taken: Collection[str] = ()
    ) -> FieldMapping:
        """Find the fields. Columns of scores, and those `taken` for ratings, hold none."""
        used = [*(table.find(name) or name for name in taken), *columns_of(requests)]
        return map_fields(table, self.options["map"], taken=used)

    def workload(
        self,
        table: Table,
        requests: Sequence[Request],
        taken: Collection[str] = (),
        *,
        mapping: FieldMapping | None = None,
    ) -> Workload:
        mapping = mapping or self.mapping(table, requests, taken)
        workload = Workload.plan(table, mapping, requests, self.options, self.execution)
        workload.rows.announce()
        return workload

    def result(
        self,
        command: str,
        content: Mapping[str, Any],
        report: Callable[[], Report],
        kind: type[R] = Result,  # type: ignore[assignment]
    ) -> R:
        run = {name: self.options.get(name) for name in ("seed", "resamples", "sample")}
        return kind(envelope(command, {**content, **run}, self.notices), report, self.inputs)


def open_pool(workers: int, scheduler: str | None) -> Pool:
    if scheduler is not None:
        from sayso.scoring.workers.dask_pool import DaskPool

        return DaskPool(scheduler)
    if workers > 1:
        from sayso.scoring.workers.local import LocalPool

        return LocalPool(workers)
    return Pool()


@contextmanager
def _collecting_less_often() -> Iterator[None]:
    """Rows make many short-lived objects and no cycles, so the usual pace finds nothing."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], _OBJECTS_BETWEEN_COLLECTIONS), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def running(given: Mapping[str, Any], accepted: Any = Options) -> Iterator[Session]:
    options = with_defaults(given, accepted)
    hardware = Hardware(options["device"], options["batch_tokens"])
    with collecting() as notices, showing_progress() as progress, _collecting_less_often():
        if options["resamples"] < _FEWEST_TRUSTED_RESAMPLES:
            notice(f"With only {options['resamples']} resamples, intervals and p-values are rough.")
        with closing(open_pool(options["workers"], options["scheduler"])) as pool:
            folder = cache_folder() if options["cache"] else None
            yield Session(options, Execution(hardware, pool, folder, progress), notices)
