"""`sayso.score`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from sayso.analysis.explained import explained_rows
from sayso.analysis.measures import ComputedMeasures
from sayso.analysis.summary import summarise
from sayso.api.options import FilePath, Metrics, Options, running
from sayso.api.result import Result, Rows
from sayso.errors import InputError, quoted
from sayso.io.atomic import check_output, together
from sayso.io.columns import map_fields
from sayso.io.compact import LOG_NUMBER, TURN_COLUMNS, compacted, noting_repeats
from sayso.io.sidecar import read_sidecar, sidecar_path, write_sidecar
from sayso.io.table import Row, Table
from sayso.io.writers import write_table, writer_for
from sayso.metrics.catalogue import METRICS
from sayso.notices import inform
from sayso.report.pages.scores import score_report
from sayso.scoring.column import ScoreColumn, possible_columns
from sayso.scoring.selection import Choice, choose, default_metrics, listed
from sayso.scoring.workload import Workload

if TYPE_CHECKING:
    import pandas

_ROW_NUMBER = re.compile(r"row (\d+)")


class ScoreResult(Result):
    """`results` has each system's figures; `rows` has the input's rows with their scores."""

    _scored: Table
    _index: "pandas.Index[Any] | None" = None

    @cached_property
    def rows(self) -> Rows:
        return Rows(dict(row.cells) for row in self._scored)

    def to_pandas(self) -> "pandas.DataFrame":
        """Return the scored rows. If a data frame was scored, each keeps its index."""
        frame = self.rows.to_pandas()
        if self._index is None:
            return frame
        numbers = [_ROW_NUMBER.match(row.place) for row in self._scored]
        index = self._index[[int(number[1]) - 1 for number in numbers if number]]
        # A named index was read as a column too, and pandas refuses a name that means both.
        names = [None if name in frame.columns else name for name in index.names]
        return frame.set_axis(index.set_names(names)) if all(numbers) else frame


def score(
    data: Any,
    metrics: Metrics = None,
    *,
    output: FilePath | None = None,
    overwrite: bool = False,
    explain: bool = False,
    compact: bool = False,
    **options: Unpack[Options],
) -> ScoreResult:
    """Score each row of a file, a list of dicts or a data frame.

    `metrics` are names such as "rougeL:stem=true", `Metric` objects or plain functions; by default
    they follow from the fields present. With `output`, rows stream to that file and are not held
    in memory. `overwrite` lets scores replace input columns of the same name. `explain` adds
    each claim, with its score and its evidence, for the metrics that can give them. With
    `unit="turns"`, `compact` writes each log to `output` once, and not on each of its turns' rows.
    """
    hold_rows = output is None
    return run_score(
        data,
        metrics,
        output,
        overwrite,
        options,
        hold_rows=hold_rows,
        explain=explain,
        compact=compact,
    )


def run_score(
    data: Any,
    metrics: Metrics,
    output: FilePath | None,
    overwrite: bool,
    options: Options,
    *,
    hold_rows: bool,
    explain: bool = False,
    compact: bool = False,
) -> ScoreResult:
    with running(options) as (settings, notices):
        choices = [choose(metric) for metric in listed(metrics)]
        table = settings.open(data)
        table = table.in_memory() if hold_rows else table
        if output is not None:
            writer_for(Path(output))
            for path in (Path(output), sidecar_path(Path(output))):
                check_output(path, table.paths)
        mapping = map_fields(table, settings.map)
        choices = choices or list(map(choose, default_metrics(mapping.fields, table.columns)))
        if explain:
            _check_explainable(choices)
        workload = Workload(table, mapping, choices, replace(settings, explain=explain)).sampled()
        replaced = _replaced_columns(workload, overwrite)
        if compact:
            _check_compactable(workload, output)
        inherited = read_sidecar(table) if output is not None else {}
        workload.announce()

        measures = ComputedMeasures(workload)
        scored = _scored_table(workload, measures.columns, replaced)
        described = {measure.label: measure.describe() for measure in measures}
        if output is not None:
            kept = {name: entry for name, entry in inherited.items() if name not in replaced}
            with together():
                write_table(Path(output), _as_written(scored, workload, compact))
                write_sidecar(
                    Path(output),
                    rows=scored.size,
                    metrics=kept | described,
                    mapping=mapping.to_dict(),
                    chosen=mapping.chosen,
                )
            inform(f"Wrote {output} and {sidecar_path(Path(output))}.")
        results = summarise(measures, workload.layout, settings.resampling)
        explained = explained_rows(workload, measures) if explain else []
        result = ScoreResult(
            "score",
            {
                "results": results,
                "metrics": described,
                "mapping": mapping.to_dict(),
                "rows": scored.size,
                **({"explanations": explained} if explain else {}),
            },
            report=partial(score_report, table.name, measures, results, explained),
            inputs=table.paths,
            settings=settings,
            notices=notices,
        )
    result._scored = scored
    result._index = data.index if hasattr(data, "iloc") else None
    return result


def _check_explainable(choices: Sequence[Choice]) -> None:
    if not any(choice.metric.explains for choice in choices):
        able = ", ".join(metric.name for metric in METRICS.all() if metric.explains)
        raise InputError(f"--explain needs a metric that checks claims one by one: {able}.")


def _check_compactable(workload: Workload, output: FilePath | None) -> None:
    if output is None or workload.settings.unit != "turns":
        raise InputError(
            "--compact shortens the file that --unit turns writes. Add both that and -o."
        )
    columns = set(workload.table.columns)
    if LOG_NUMBER in columns and not columns.issuperset(TURN_COLUMNS):
        raise InputError(
            f"{workload.table.name}: --compact adds the column {LOG_NUMBER}. Rename the file's own."
        )


def _as_written(scored: Table, workload: Workload, compact: bool) -> Table:
    if workload.settings.unit != "turns":
        return scored
    return (compacted if compact else noting_repeats)(scored, workload.mapping.log_columns)


def _replaced_columns(workload: Workload, overwrite: bool) -> set[str]:
    added = [name for one in workload.choices for name in possible_columns(one.label, one.metric)]
    if twice := [name for name in added if added.count(name) > 1]:
        raise InputError(
            f"Two metrics would write the column {twice[0]!r}. Rename one with :as=NAME."
        )
    clashes = [name for name in added if name in workload.reader.columns]
    if clashes and not overwrite:
        raise InputError(
            f"{workload.table.name} already has {quoted(clashes)}. Replace with --overwrite, or "
            f"rename the new scores, as in {workload.choices[0].metric.name}:as=NAME."
        )
    return set(clashes)


def _scored_table(workload: Workload, columns: Sequence[ScoreColumn], replaced: set[str]) -> Table:
    def read() -> Iterator[Row]:
        for position, row in enumerate(workload.rows()):
            cells = {key: value for key, value in row.cells.items() if key not in replaced}
            for column in columns:
                cells.update(column.cells(position))
            yield Row(row.place, cells)

    names = [name for name in workload.reader.columns if name not in replaced]
    names += [name for column in columns for name in column.cells(0)]
    return Table(workload.table.name, tuple(names), workload.size, read)
