"""Q²'s steps file: a row for each question, from which the NLI stage can be run again."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sayso.errors import InputError, excerpt, quoted
from sayso.io.cells import as_text
from sayso.io.numbers import parse_number
from sayso.io.table import Row, Table, cell_at
from sayso.metrics.consistency.q2 import Q2, CheckedQuestion
from sayso.progress import batch_slices
from sayso.records import Record
from sayso.scoring.checks import checked_score, settled_score
from sayso.scoring.column import ScoreColumn
from sayso.scoring.compute import attribute_errors_to
from sayso.scoring.rows import InputRows

STEP_COLUMNS = ("id", "response", "cand", "question", "knowledge", "knowledge_ans", "score")
_NO_QUESTION, _NO_ANSWER, _NO_SCORE = "NO_Q", "[CLS]", -1
_ROWS_AT_ONCE = 64


class Questioned(NamedTuple):
    """A response with its questions."""

    record: Record
    questions: list[CheckedQuestion]
    carried: Mapping[str, Any]
    """The cells that travel with it: its label, system and item, where the input has them."""


def is_steps_file(table: Table) -> bool:
    return "knowledge_ans" in table.columns


def from_explanations(data: InputRows, column: ScoreColumn, ids: Sequence[int]) -> list[Questioned]:
    """`ids` are the rows' places in the whole input, from 0."""
    label = data.table.find("label")
    keys = [field for field in ("system", "item") if data.mapping.columns(field)]
    rows = []
    for number, entry, steps in zip(ids, data, column.explanations or (), strict=True):
        questions = [
            CheckedQuestion(step["question"], step["candidate"], step["answer"], step["f1"])
            for step in steps
            if step["question"] is not None
        ]
        carried = {"label": cell_at(entry.row.cells, label)} if label else {}
        carried |= {field: getattr(entry.record, field) for field in keys}
        rows.append(Questioned(replace(entry.record, id=str(number)), questions, carried))
    return rows


def _shared_cells(row: Questioned) -> dict[str, Any]:
    record = row.record
    return {"id": record.id, "response": record.response, "knowledge": "\n".join(record.source)}


def _indexed(name: str, columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> Table:
    """Q²'s files begin with an unnamed column of row numbers."""
    names = list(dict.fromkeys([*columns, *rows[0]]))
    return Table.of(
        name,
        [{"": index} | {column: row[column] for column in names} for index, row in enumerate(rows)],
    )


def steps_table(rows: Sequence[Questioned]) -> Table:
    def steps(row: Questioned) -> Iterator[dict[str, Any]]:
        unasked = CheckedQuestion(_NO_QUESTION, _NO_QUESTION, _NO_QUESTION, _NO_SCORE)
        for question in row.questions or [unasked]:
            yield {
                **_shared_cells(row),
                "cand": question.candidate,
                "question": question.text,
                "knowledge_ans": question.answer or _NO_ANSWER,
                "score": question.f1,
                **row.carried,
            }

    return _indexed("steps", STEP_COLUMNS, [step for row in rows for step in steps(row)])


def scores_table(rows: Sequence[Questioned], column: ScoreColumn) -> Table:
    scored = [
        _shared_cells(row) | {"Q2_no_nli": _cell(no_nli), "Q2": _cell(value)} | dict(row.carried)
        for row, no_nli, value in zip(
            rows, column.values("no_nli").tolist(), column.values().tolist(), strict=True
        )
    ]
    return _indexed("scores", (), scored)


def _cell(value: float) -> float | None:
    return None if math.isnan(value) else value


def _question(table: Table, row: Row, texts: Mapping[str, str]) -> CheckedQuestion | None:
    try:
        f1 = parse_number(row.cells.get("score"), decimal_comma=table.decimal_comma)
    except ValueError:
        f1 = math.nan
    if f1 == _NO_SCORE:
        return None
    if not 0 <= f1 <= 1:
        raise InputError(
            f"{table.name}, {row.place}: score is {excerpt(texts['score'])}, but must be from 0 to "
            "1, or -1 for a response with no question."
        )
    answer = None if _NO_ANSWER in texts["knowledge_ans"] else texts["knowledge_ans"] or None
    return CheckedQuestion(texts["question"], texts["cand"], answer, f1)


def read_steps(table: Table) -> list[Questioned]:
    if missing := [name for name in STEP_COLUMNS if name not in table.columns]:
        raise InputError(f"{table.name} looks like a steps file, but lacks {quoted(missing)}.")
    by_id: dict[str, Questioned] = {}
    for row in table:
        try:
            texts = {name: as_text(row.cells.get(name)) for name in STEP_COLUMNS}
        except ValueError as error:
            raise InputError(f"{table.name}, {row.place}: {error}.") from None
        kept = [name for name in ("label", "system", "item") if name in table.columns]
        carried: dict[str, Any] = {name: row.cells.get(name) for name in kept}
        system, item = (as_text(carried.get(name)) or None for name in ("system", "item"))
        source = texts["knowledge"] or ()
        record = Record(texts["response"], source=source, system=system, item=item, id=texts["id"])
        known = by_id.setdefault(texts["id"], Questioned(record, [], carried))
        if known.record != record:
            raise InputError(
                f"{table.name}, {row.place}: the id {excerpt(texts['id'])} belongs to another "
                "response further up. Give each response its own id."
            )
        if question := _question(table, row, texts):
            known.questions.append(question)
    return list(by_id.values())


def rescore(metric: Q2, label: str, rows: Sequence[Questioned]) -> ScoreColumn:
    column = ScoreColumn(label, metric, metric.rescoring_signature())
    for batch in batch_slices(label, len(rows), _ROWS_AT_ONCE):
        some = rows[batch]
        settled = [settled_score(metric, row.record) for row in some]
        open_rows = [row for row, score in zip(some, settled, strict=True) if score is None]
        with attribute_errors_to(metric):
            judged = iter(
                metric.judge(
                    [row.record for row in open_rows], [row.questions for row in open_rows]
                )
            )
        for score in settled:
            column.append(score or checked_score(metric, next(judged)))
    return column
