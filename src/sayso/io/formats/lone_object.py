"""One JSON object or dict: parallel lists, a wrapper around a list of rows, or a single row."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from sayso.errors import InputError
from sayso.io.chat import is_conversation
from sayso.io.columns import ALIASES, KNOWN_NAMES
from sayso.io.logs.exports import layout_of, unpacked
from sayso.io.logs.layout import Sample
from sayso.io.table import Table, normal_name
from sayso.notices import counted, notice

RESPONSE_NAMES = frozenset({"response", "messages", *ALIASES["response"].split()})


def object_table(name: str, value: Mapping[str, Any], *, likely_row: bool = False) -> Table:
    if (rows := _pandas_rows(name, value)) is not None:
        return Table.of(name, rows)
    whole = Table.of(name, [value])
    if (export := unpacked(whole)) is not whole or _is_one_log(whole):
        return export
    value = _without_pandas_index(value)
    lists = {key: items for key, items in value.items() if isinstance(items, list | tuple)}
    wrappers = [key for key, items in lists.items() if _holds_rows(key, items)]
    responses = _response_keys(value)
    # A run's "summary" beside its rows is not a response.
    if len(wrappers) == 1 and not likely_row:
        wrapped = lists[wrappers[0]]
        is_alone = len(lists) == 1 and not responses
        if is_alone or (_response_keys(wrapped[0]) and not lists.keys() & responses):
            notice(f"{name}: read the rows under {wrappers[0]!r}.")
            return Table.of(name, wrapped)
    if responses:
        parallel = any(_holds_responses(key, lists.get(key), likely_row) for key in responses)
    else:
        parallel = not likely_row and 0 < len(lists) == len(value)
    return _parallel_table(name, value, lists) if parallel else whole


def _is_one_log(whole: Table) -> bool:
    """Whether the object's lists are one conversation's messages, which are no rows."""
    sample = Sample(whole)
    return bool(layout_of(sample).log) or is_conversation(
        sample.first_value(sample.column("conversations"))
    )


def _response_keys(row: Mapping[str, Any]) -> list[str]:
    return [key for key in row if normal_name(key) in RESPONSE_NAMES]


def _pandas_rows(name: str, value: Mapping[str, Any]) -> list[Mapping[str, Any]] | None:
    """Read what pandas writes with `orient="split"` and `orient="index"`."""
    if value and all(str(key).isdecimal() and isinstance(value[key], Mapping) for key in value):
        return list(value.values())
    columns, rows = value.get("columns"), value.get("data")
    if _response_keys(value) or not (isinstance(columns, list) and isinstance(rows, list)):
        return None
    if not all(isinstance(row, list) for row in rows):
        return None
    names = list(map(str, columns))
    if len(set(names)) < len(names):
        raise InputError(f"{name}: two of the names under 'columns' are the same. Rename one.")
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise InputError(
                f"{name}, row {number}: {counted(len(row), 'cell')} for {len(names)} columns."
            )
    return [dict(zip(names, row, strict=True)) for row in rows]


def _without_pandas_index(value: Mapping[str, Any]) -> Mapping[str, Any]:
    """By default, pandas writes each column as an object from row numbers to cells."""
    indexes = {tuple(cells) if isinstance(cells, Mapping) else () for cells in value.values()}
    index = indexes.pop() if len(indexes) == 1 else ()
    if index and all(str(label).isdecimal() for label in index):
        return {column: list(cells.values()) for column, cells in value.items()}
    return value


def _holds_rows(key: str, items: Any) -> bool:
    is_field = normal_name(key) in KNOWN_NAMES
    return bool(items) and not is_field and all(isinstance(item, Mapping) for item in items)


def _holds_responses(key: str, items: Any, likely_row: bool) -> bool:
    """Whether a list has a response or a log for each row, not one row's blocks or messages."""
    if items is None or normal_name(key) == "responses":
        return items is not None
    return not likely_row and not any(isinstance(item, Mapping) for item in items)


def _parallel_table(name: str, value: Mapping[str, Any], lists: Mapping[str, Any]) -> Table:
    if len({len(items) for items in lists.values()}) > 1:
        counts = ", ".join(f"{key!r} has {len(items)}" for key, items in lists.items())
        raise InputError(f"{name}: the lists differ in length: {counts}.")
    shared = [(key, cell) for key, cell in value.items() if key not in lists]
    rows = (
        dict(chain(zip(lists, cells, strict=True), shared))
        for cells in zip(*lists.values(), strict=True)
    )
    return replace(Table.of(name, rows), columns=tuple(value))
