"""What `sayso q2` runs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from sayso.analysis.summary import summarise
from sayso.api.result import Result
from sayso.api.session import Session, running
from sayso.compat import q2_steps
from sayso.compat.q2_steps import Questioned
from sayso.errors import InputError
from sayso.io.atomic import check_output, together
from sayso.io.sidecar import sidecar_path, write_sidecar
from sayso.io.table import Table
from sayso.io.writers import write_table, writer_for
from sayso.metrics.consistency.q2 import Q2
from sayso.notices import inform
from sayso.options import Options
from sayso.report.pages.q2 import q2_report
from sayso.scoring.column import ScoreColumn
from sayso.scoring.measure import Measure
from sayso.scoring.rows import InputRows, sample_of
from sayso.scoring.scored import Scored
from sayso.scoring.selection import Choice, check_choices, choose
from sayso.scoring.workload import Workload

_Outcome = tuple[list[Questioned], ScoreColumn, InputRows]


def run_q2(
    data: str, metric: str, steps: Path | None, output: Path | None, options: Options
) -> Result:
    with running(options) as run:
        choice = choose(metric)
        if not isinstance(choice.metric, Q2):
            raise InputError(f"-m {metric}: this command runs q2 alone. Others are for `score`.")
        if run.options["unit"] == "dialogue":
            raise InputError("A steps file is about single replies. Use --unit last or turns.")
        table = run.open(data)
        written = [path for path in (steps, output) if path]
        for path in written:
            writer_for(path)
        for path in [*written, *([sidecar_path(output)] if output else [])]:
            check_output(path, table.paths)
        if q2_steps.is_steps_file(table):
            rows, column, inputs = _rescored(table, choice, choice.metric, run)
        else:
            rows, column, inputs = _scored(table, choice, run)
        whole = Measure(choice.label, column.values(), True, column.signature, column)
        whole = replace(whole, reasons=column.reasons)
        part = replace(
            whole, label=f"{choice.label}.no_nli", values=column.values("no_nli"), part="no_nli"
        )
        if steps:
            write_table(steps, q2_steps.steps_table(rows))
        if output:
            described = {"Q2": whole.describe(), "Q2_no_nli": part.describe()}
            with together():
                write_table(output, q2_steps.scores_table(rows, column))
                write_sidecar(output, rows=len(rows), metrics=described)
        if written:
            inform(f"Wrote {' and '.join(map(str, written))}.")
        scored = Scored(inputs, inputs.layout, [whole, part])
        results, coverage = summarise(scored, run.resampling), _coverage(rows)
        content = {
            "results": results,
            "coverage": coverage,
            "metrics": {measure.label: measure.describe() for measure in (whole, part)},
            "rows": len(rows),
        }
        report = partial(q2_report, table.name, [whole, part], results, coverage)
        return run.result("q2", content, report)


def _scored(table: Table, choice: Choice, run: Session) -> _Outcome:
    whole = run.workload(table, [choice])
    scored = whole.sampled().score(explain=True)
    [column] = [measure.computed for measure in scored.measures if measure.computed]
    ids = scored.rows.positions.tolist()
    return q2_steps.from_explanations(scored.rows, column, ids), column, scored.rows


def _rescored(table: Table, choice: Choice, metric: Q2, run: Session) -> _Outcome:
    check_choices([choice])
    if run.options["map"]:
        raise InputError(f"{table.name} is a steps file, whose columns are fixed. Leave out --map.")
    rows = q2_steps.read_steps(table)
    rows = [rows[index] for index in sample_of(len(rows), run.options["sample"])]
    inform(f"{table.name} is a steps file, so only the NLI stage is run.")
    metric.hardware = run.execution.hardware
    column = q2_steps.rescore(metric, choice.label, rows)
    responses = q2_steps.scores_table(rows, column)
    workload = Workload.plan(responses, run.mapping(responses), [], run.options, run.execution)
    return rows, column, workload.rows


def _coverage(rows: Sequence[Questioned]) -> dict[str, int]:
    questions = [question for row in rows for question in row.questions]
    return {
        "responses": len(rows),
        "with_questions": sum(1 for row in rows if row.questions),
        "questions": len(questions),
        "unanswered": sum(1 for question in questions if not question.answer),
    }
