"""Reading rows that say whether a response is supported, and perhaps where it is not."""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sayso.errors import InputError, excerpt
from sayso.io.cells import as_list, is_blank, tidy
from sayso.io.columns import map_fields
from sayso.io.entries import Entry, RecordReader
from sayso.io.numbers import parse_column
from sayso.io.table import cell_at
from sayso.metrics.faithfulness.explanation import CONTRADICTED, NOT_IN_SOURCE
from sayso.metrics.faithfulness.units import FIELDS_READ
from sayso.notices import counted, notice
from sayso.options import ReadOptions
from sayso.scoring.rows import open_input
from sayso.training.faithfulness.rows import Error, LabelledRow, group_of

_KINDS = {CONTRADICTED: "conflict|contradict", NOT_IN_SOURCE: "baseless|not in the source"}


def _error(span: Any, written: str, response: str) -> Error:
    """Find a span's text in the response, since reading trims and normalises that."""
    if isinstance(span, list | tuple) and len(span) == 2:
        span = {"start": span[0], "end": span[1]}
    given = span if isinstance(span, Mapping) else {"text": span}
    start, end, text = map(given.get, ("start", "end", "text"))
    if isinstance(start, int) and isinstance(end, int) and 0 <= start < end <= len(written):
        text = text or written[start:end]
    if not isinstance(text, str):
        raise ValueError(f"{excerpt(span)} has no text, and no start and end within the response")
    places = [match.span() for match in re.finditer(re.escape(tidy(text)), response)]
    if not places:
        raise ValueError(f"the response does not hold {excerpt(text)}")
    named = str(given.get("type") or given.get("verdict") or "").lower()
    kind = next((kind for kind, words in _KINDS.items() if re.search(words, named)), None)
    near = start if isinstance(start, int) else 0
    return Error(*min(places, key=lambda place: abs(place[0] - near)), kind)


def _errors(entry: Entry, column: str | None, responses: tuple[str, ...]) -> tuple[Error, ...]:
    cell = cell_at(entry.row.cells, column) if column else None
    if is_blank(cell):
        return ()
    written = cell_at(entry.row.cells, responses[0])
    written = written if isinstance(written, str) else entry.record.response
    spans = as_list(cell)
    return tuple(
        _error(span, written, entry.record.response)
        for span in ([cell] if spans is None else spans)
    )


def labelled_rows(name: str, options: ReadOptions, human: str | None) -> Iterator[LabelledRow]:
    table = open_input(name, options, [human])
    labels, spans = table.require(human, "--human") if human else None, table.find("spans")
    if not labels and not spans:
        raise InputError(
            f"{table.name}: faithfulness learns from labels. Name a column of 1 (supported) and 0 "
            "with --human, or add a column `spans` that lists each response's unsupported words."
        )
    mapping = map_fields(
        table, options.get("map", {}), taken=[column for column in (labels, spans) if column]
    )
    mapping.require(("response", "source"), "training faithfulness")
    mapping.check_unambiguous(FIELDS_READ)
    entries = list(RecordReader(table, mapping, FIELDS_READ))
    cells = [cell_at(entry.row.cells, labels) if labels else None for entry in entries]
    given = parse_column(table, labels or "", cells, lambda index: entries[index].row.place)
    unlabelled = 0
    for entry, label in zip(entries, given, strict=True):
        place = f"{table.name}, {entry.row.place}"
        try:
            errors = _errors(entry, spans, mapping.columns("response"))
        except ValueError as error:
            raise InputError(f"{place}, column {spans!r}: {error}.") from None
        if not math.isnan(label) and label not in (0, 1):
            raise InputError(f"{place}, column {labels!r}: {label:g} is not 1 (supported) or 0.")
        if label == 1 and errors:
            raise InputError(
                f"{place}: {labels!r} says that the response is supported, but {spans!r} marks "
                "unsupported words. The label 1 must mean supported."
            )
        if labels and math.isnan(label) and not errors:
            unlabelled += 1
            continue
        record = entry.record
        group = group_of(record.source or record.context)
        yield LabelledRow(record, label != 0 and not errors, errors, Path(name).name, group)
    if unlabelled:
        notice(f"{table.name}: left out {counted(unlabelled, 'row')} with no label.")
