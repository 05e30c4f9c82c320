"""`sayso.score`."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from sayso.analysis.causes import Causes, causes_of
from sayso.analysis.explained import explained_rows
from sayso.analysis.slices import slices_of
from sayso.analysis.standing_out import summarise_slices
from sayso.analysis.summary import summarise
from sayso.api.options import FilePath, Metrics, Names, names_in
from sayso.api.result import Result, Rows
from sayso.api.session import running
from sayso.errors import InputError, quoted
from sayso.io.atomic import check_output, together
from sayso.io.compact import LOG_NUMBER, TURN_COLUMNS, compacted, noting_repeats
from sayso.io.sidecar import read_sidecar, sidecar_path, write_sidecar
from sayso.io.table import Row, Table, row_from_tuple
from sayso.io.writers import write_table, writer_for
from sayso.metrics.catalogue import METRICS
from sayso.notices import counted, inform
from sayso.options import Options
from sayso.report.export import save_rows
from sayso.report.pages.causes import with_causes
from sayso.report.pages.preference import dry_run_report
from sayso.report.pages.rows import ReadableRows
from sayso.report.pages.scores import score_report
from sayso.scoring.column import possible_columns
from sayso.scoring.dry_run import planned_calls
from sayso.scoring.rows import InputRows
from sayso.scoring.scored import Scored
from sayso.scoring.selection import Choice, choose, listed
from sayso.scoring.workload import Workload

if TYPE_CHECKING:
    import pandas

_ROW_NUMBER = re.compile(r"row (\d+)")
_MOST_ROWS_MARKED = 20_000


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
    slice: Names = None,
    worst: int | None = None,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> ScoreResult:
    """Score each row of a file, a list of dicts or a data frame.

    `metrics` are names such as "rougeL:stem=true", `Metric` objects or plain functions; by default
    they follow from the fields present. With `output`, rows stream to that file and are not held
    in memory. `overwrite` lets scores replace input columns of the same name. `explain` adds
    each claim, with its score and its evidence, for the metrics that can give them. With
    `unit="turns"`, `compact` writes each log to `output` once, and not on each of its turns' rows.
    `slice` names columns for whose values the figures are given too. `worst` lists that many rows,
    the worst by the first metric, in columns for a person to read; `output` then gets only those.
    `dry_run` only counts the requests, tokens and cost of the metrics that call a service.
    """
    with running(options) as run:
        choices = [choose(metric) for metric in listed(metrics)]
        table = run.open(data, names_in(slice))
        if output is not None:
            writer_for(Path(output))
            for path in (Path(output), sidecar_path(Path(output))):
                check_output(path, table.paths)
        mapping = run.mapping(table)
        if not choices:
            from sayso.scoring.defaults import metrics_for  # It imports the RAG metrics.

            choices = list(map(choose, metrics_for(table, mapping, run.options)))
        if explain:
            _check_explainable(choices)
        if worst is not None:
            _check_worst(worst, choices, compact)
        workload = Workload.plan(table, mapping, choices, run.options, run.execution).sampled()
        replaced = _replaced_columns(workload, overwrite)
        if compact:
            _check_compactable(workload.rows, output)
        inherited = read_sidecar(table) if output is not None else {}
        workload.rows.announce()
        slices = slices_of(workload.rows, names_in(slice, whole=table.columns))
        if dry_run:
            plans = planned_calls(workload.choices, workload.rows, run.execution)
            planned = {"results": plans, "dry_run": True}
            result = run.result("score", planned, partial(dry_run_report, plans), ScoreResult)
            result.rows = Rows()
            return result

        # The page and --worst mark claims unasked, where holding them all costs little.
        scored = workload.score(explain=explain or len(workload.rows) <= _MOST_ROWS_MARKED)
        causes = causes_of(scored, overwrite=overwrite)
        rows, described = _scored_table(scored, replaced, explain, causes), scored.describe()
        readable = ReadableRows(scored, slices, causes.by_row if causes else ())
        chosen = readable.worst(worst) if worst else []
        if output is not None and worst:
            save_rows(Path(output), chosen)
            # One from an earlier run would describe another file.
            sidecar_path(Path(output)).unlink(missing_ok=True)
            inform(f"Wrote the {counted(len(chosen), 'worst row')} to {output}.")
        elif output is not None:
            kept = {name: entry for name, entry in inherited.items() if name not in replaced}
            with together():
                write_table(Path(output), _as_written(rows, scored.rows, compact))
                write_sidecar(
                    Path(output),
                    rows=rows.size,
                    metrics=kept | described["metrics"],
                    mapping=mapping.to_dict(),
                    chosen=mapping.chosen,
                )
            inform(f"Wrote {output} and {sidecar_path(Path(output))}.")
        results = summarise(scored, run.resampling)
        sliced = summarise_slices(scored, slices, run.resampling)
        explained = explained_rows(scored) if explain else []
        content = {"results": results + sliced, **described}
        content |= {"explanations": explained} if explain else {}
        content |= {"worst": [row.cells() for row in chosen]} if worst else {}
        report = partial(score_report, readable, results, sliced, explained, chosen)
        if causes:
            counts = causes.summary(scored.layout)
            content |= {"causes": counts, "cause_column": causes.column}
            report = partial(with_causes, report, counts, causes.column, readable)
        result = run.result("score", content, report, ScoreResult)
    result._scored = rows
    result._index = data.index if hasattr(data, "iloc") else None
    return result


def _check_explainable(choices: Sequence[Choice]) -> None:
    if not any(choice.metric.explains for choice in choices):
        able = ", ".join(metric.name for metric in METRICS.all() if metric.explains)
        raise InputError(f"--explain needs a metric that checks claims one by one: {able}.")


def _check_worst(count: int, choices: Sequence[Choice], compact: bool) -> None:
    if not isinstance(count, int) or count < 1:
        raise InputError(f"--worst takes a number of rows, 1 or more, not {count!r}.")
    if compact:
        raise InputError("--worst writes no chat logs, so leave out --compact.")
    metrics = (choice.metric for choice in choices)
    if not any(
        metric.higher_is_better is not None and metric.level != "system" for metric in metrics
    ):
        raise InputError(
            "--worst needs a metric that scores each row, and has a better and a worse end. "
            "Name one with -m."
        )


def _check_compactable(rows: InputRows, output: FilePath | None) -> None:
    if output is None or rows.reader.unit != "turns":
        raise InputError(
            "--compact shortens the file that --unit turns writes. Add both that and -o."
        )
    columns = set(rows.table.columns)
    if LOG_NUMBER in columns and not columns.issuperset(TURN_COLUMNS):
        raise InputError(
            f"{rows.table.name}: --compact adds the column {LOG_NUMBER}. Rename the file's own."
        )


def _as_written(scored: Table, rows: InputRows, compact: bool) -> Table:
    if rows.reader.unit != "turns":
        return scored
    return (compacted if compact else noting_repeats)(scored, rows.mapping.log_columns)


def _replaced_columns(workload: Workload, overwrite: bool) -> set[str]:
    added = [
        name
        for choice in workload.choices
        for name in possible_columns(choice.label, choice.metric)
    ]
    if twice := [name for name in added if added.count(name) > 1]:
        raise InputError(
            f"Two metrics would write the column {twice[0]!r}. Rename one with :as=NAME."
        )
    clashes = [name for name in added if name in workload.rows.reader.columns]
    if clashes and not overwrite:
        raise InputError(
            f"{workload.rows.table.name} already has {quoted(clashes)}. Replace with --overwrite, "
            f"or rename the new scores, as in {workload.choices[0].metric.name}:as=NAME."
        )
    return set(clashes)


def _scored_table(
    scored: Scored, replaced: set[str], explain: bool, causes: Causes | None
) -> Table:
    columns = [measure.computed for measure in scored.measures if measure.computed]
    unasked = [
        f"{column.label}.explanation" for column in columns if column.explanations and not explain
    ]

    def read() -> Iterator[Row]:
        added = [column.all_cells() for column in columns]
        added += [({causes.column: cause} for cause in causes.by_row)] if causes else []
        for place, given in scored.rows.rows():
            cells = {k: v for k, v in given.items() if k not in replaced} if replaced else {**given}
            for own in added:
                cells.update(next(own))
            for name in unasked:
                del cells[name]
            yield row_from_tuple((place, cells))

    names = [name for name in scored.rows.reader.columns if name not in replaced]
    names += [name for column in columns for name in column.cells(0) if name not in unasked]
    names += [causes.column] if causes and causes.column not in names else []
    return Table(scored.rows.table.name, tuple(names), len(scored), read)
