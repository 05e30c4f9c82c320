"""The output of `--unit turns`, with each chat log written once and not on each of its rows."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from sayso.errors import InputError
from sayso.io.cells import as_text, is_blank
from sayso.io.limits import text_size
from sayso.io.table import Row, Table
from sayso.notices import notice

TURN_COLUMNS = ("turn", "turn_text")
LOG_NUMBER = "log_number"
_LEAST_WORTH_SAVING, _LEAST_COPIES = 100_000, 4


def _numbered(table: Table, columns: Collection[str]) -> Iterator[tuple[Row, int, bool]]:
    """Give each row the number of its log, and say whether the row before it has that log too."""
    number, previous = 0, None
    for row in table:
        log = [row.cells.get(column) for column in columns]
        is_repeat = log == previous
        number, previous = number + (not is_repeat), log
        yield row, number, is_repeat


def compacted(table: Table, columns: Collection[str]) -> Table:
    """Blank the log's columns on all rows of a log but the first."""

    def read() -> Iterator[Row]:
        for row, number, is_repeat in _numbered(table, columns):
            blanks = dict.fromkeys(columns) if is_repeat else {}
            yield Row(row.place, {**row.cells, **blanks, LOG_NUMBER: number})

    return replace(table, columns=tuple(dict.fromkeys((*table.columns, LOG_NUMBER))), read=read)


def noting_repeats(table: Table, columns: Collection[str]) -> Table:
    """Leave the table as it is. Once it is read, say so if most of it repeats the logs."""

    def read() -> Iterator[Row]:
        once = repeated = size = 0
        for row, _, is_repeat in _numbered(table, columns):
            if is_repeat:
                repeated += size
            else:
                once += (size := sum(text_size(row.cells.get(column)) for column in columns))
            yield row
        if repeated >= max(_LEAST_WORTH_SAVING, _LEAST_COPIES * once):
            notice(
                f"Each turn's row repeats its whole log, so the output holds the logs "
                f"{1 + repeated / once:,.0f} times. Add --compact to write each once."
            )

    return replace(table, read=read)


def expanded(table: Table, columns: Collection[str]) -> Iterator[Row]:
    """Give each row of a compact table its log again, also where the rows were sorted."""

    def key(row: Row) -> str:
        return as_text(row.cells.get(LOG_NUMBER)).removesuffix(".0")

    def log_in(row: Row) -> dict[str, Any]:
        cells = {column: row.cells.get(column) for column in columns}
        return {} if all(map(is_blank, cells.values())) else cells

    @cache
    def every_log() -> dict[str, dict[str, Any] | None]:
        logs: dict[str, dict[str, Any] | None] = {}
        for row in table:
            if (log := log_in(row)) and logs.setdefault(key(row), log) != log:
                logs[key(row)] = None
        return logs

    current: tuple[str, dict[str, Any]] | None = None
    for row in table:
        log: dict[str, Any] | None = log_in(row)
        if not log:
            log = current[1] if current and current[0] == key(row) else every_log().get(key(row))
        if not log:
            raise InputError(
                f"{table.name}, {row.place}: the log is blank, and no one row holds the log with "
                f"{LOG_NUMBER} {key(row)}. Keep each log's first row, or score again "
                "without --compact."
            )
        current = key(row), log
        yield Row(row.place, {**row.cells, **log})
