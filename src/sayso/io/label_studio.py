"""Label Studio's exports, as a row for each annotation."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from sayso.io.cells import as_list
from sayso.io.sample_file import RATER
from sayso.io.table import Row, Table

_ANSWER_KEYS = ("choices", "rating", "number", "text")


def _answer(value: Any) -> Any:
    """Read one control's answer. Marked spans and regions are no answer about the whole row."""
    if not isinstance(value, Mapping) or "start" in value:
        return None
    found = next((value[key] for key in _ANSWER_KEYS if key in value), None)
    return ", ".join(map(str, found)) if isinstance(found, list) else found


def _rater(given: Any) -> Any:
    return given.get("email") or given.get("id") if isinstance(given, Mapping) else given


def _annotations(task: Row) -> Iterator[Row]:
    data = task.cells.get("data")
    data = data if isinstance(data, Mapping) else {}
    given = (
        annotation
        for annotation in task.cells.get("annotations") or ()
        if isinstance(annotation, Mapping)
    )
    done = [annotation for annotation in given if not annotation.get("was_cancelled")]
    if not done:
        yield Row(task.place, data)
    for annotation in done:
        answers = {
            str(result.get("from_name")): answer
            for result in annotation.get("result") or ()
            if isinstance(result, Mapping) and (answer := _answer(result.get("value"))) is not None
        }
        yield Row(task.place, {**data, RATER: _rater(annotation.get("completed_by")), **answers})


def _plain_answers(row: Row) -> Row:
    """In JSON-MIN and CSV, a rating is a list of one object."""
    cells = dict(row.cells) | {RATER: _rater(row.cells.get("annotator"))}
    for name, cell in row.cells.items():
        if isinstance(cell, list) or (isinstance(cell, str) and cell.startswith("[{")):
            [first, *_] = as_list(cell) or [None]
            if isinstance(first, Mapping) and first.keys() & {"rating", "number"}:
                cells[name] = _answer(first)
    return Row(row.place, cells)


def by_annotation(table: Table) -> Table:
    """Any other table is returned as it is."""
    if {"annotator", "annotation_id"} <= set(table.columns):
        rows = list(map(_plain_answers, table))
    elif {"data", "annotations"} <= set(table.columns) and all(
        isinstance(task.cells.get("annotations") or [], list) for task in table
    ):
        rows = [row for task in table for row in _annotations(task)]
    else:
        return table
    flat = Table.scan(table.name, rows.__iter__)
    return replace(flat, paths=table.paths, decimal_comma=table.decimal_comma)
