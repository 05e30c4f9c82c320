"""Rows that are already in Python: dicts, records and data frames."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

from sayso.errors import InputError, excerpt
from sayso.io import limits
from sayso.io.formats.lone_object import object_table
from sayso.io.table import Table
from sayso.records import Record, as_row

_NAME = "the data"


def read_objects(data: Any) -> Table:
    if hasattr(data, "to_dicts"):  # polars
        data = data.to_dicts()
    elif hasattr(data, "to_pylist"):  # pyarrow
        data = data.to_pylist()
    elif hasattr(data, "to_dict") and hasattr(data, "iloc"):  # pandas
        if data.ndim != 2 or not data.columns.is_unique:
            raise InputError("Expected a data frame whose columns have different names.")
        named_index = any(name and name not in data.columns for name in data.index.names)
        data = (data.reset_index() if named_index else data).to_dict("records")
    if isinstance(data, Mapping):
        return object_table(_NAME, _plain(data))
    if not isinstance(data, Iterable):
        raise InputError(f"Expected a path, a list of dicts or a data frame, not {excerpt(data)}.")
    return Table.of(_NAME, (_cells(number, row) for number, row in enumerate(data, 1)))


def _cells(number: int, row: Any) -> Mapping[str, Any]:
    if isinstance(row, Record):
        return as_row(row)
    if not isinstance(row, Mapping):
        raise InputError(
            f'{_NAME}, row {number}: expected a dict such as {{"response": "..."}}, '
            f"found {excerpt(row)}."
        )
    return dict(_plain(row))


def _plain(value: Any, depth: int = 0) -> Any:
    """Replace NumPy's and pandas' own types with Python's, at any depth."""
    if isinstance(value, str):
        return value
    if depth > limits.DEEPEST_NESTING:
        raise InputError(f"{_NAME}: {limits.TOO_DEEP}, or contains itself.")
    if type(value) is list and {*map(type, value)} <= {str}:
        return value.copy()
    if isinstance(value, Mapping):
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    pandas = sys.modules.get("pandas")
    return None if pandas and (value is pandas.NA or value is pandas.NaT) else value
