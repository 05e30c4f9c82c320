"""Where in its rows a tool keeps the log and the other fields."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from sayso.io.cells import decode_structure, is_blank
from sayso.io.table import Table, cell_at, normal_name

REQUEST = ("", "request.", "request.body.", "body.")
RESPONSE = ("", "response.", "response.body.")
"""A call to an API is logged flat, as a request beside its response, or as a batch's line."""


class Log(NamedTuple):
    """The columns, or dotted paths, that hold a conversation between them."""

    messages: str | None
    answer: str | None = None
    """What the API returned for those messages, if it is kept apart from them."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, self))


class LogLayout(NamedTuple):
    log: Log | None = None
    fields: Mapping[str, str | None] = {}
    """Columns for fields. These come before the usual names, and after --map."""


def decoded(value: Any) -> Any:
    """Read JSON that was saved as text, as in a CSV cell or a span's attribute."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        return found if (found := decode_structure(value.strip())) is not None else value
    return value.model_dump() if hasattr(value, "model_dump") else value


class Sample:
    """The first filled cell of each column, from which a format is recognised."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._by_name = {normal_name(name).replace("_", ""): name for name in table.columns[::-1]}
        self._cells: dict[str, Any] = {}

    def column(self, *names: str) -> str | None:
        """Find the first of these columns, in any spelling."""
        spelled = (name.lower().replace("_", "") for name in names)
        return next((self._by_name[name] for name in spelled if name in self._by_name), None)

    def first_value(self, path: str | None) -> Any:
        """Read a column or a dotted path. What is absent is None."""
        column = path if path in self.table.columns else (path or "").partition(".")[0]
        if path is None or column is None or column not in self.table.columns:
            return None
        if column not in self._cells:
            cells = (row.cells.get(column) for row in self.table)
            filled = (cell for cell in cells if not is_blank(cell) and cell not in ([], "[]"))
            self._cells[column] = decoded(next(filled, None))
        return decoded(cell_at({column: self._cells[column]}, path))

    def path(self, places: tuple[str, ...], *keys: str) -> str | None:
        """Find the first of these keys that is filled, in any of the places."""
        paths = (
            place + key if place else self.column(key) or key for key in keys for place in places
        )
        return next((path for path in paths if self.first_value(path) is not None), None)

    def of_call(self, log: Log, *instruction_keys: str) -> LogLayout:
        """Complete the layout of a logged call to an API."""
        fields = {
            "instructions": self.path(REQUEST + RESPONSE[1:], *instruction_keys),
            "system": None if self.column("model") else self.path(REQUEST + RESPONSE, "model"),
            "id": self.column("custom_id"),
        }
        return LogLayout(log, {field: path for field, path in fields.items() if path})
