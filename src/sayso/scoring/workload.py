"""A table, read as records and checked against the metrics that are to run on it."""

import copy
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from sayso.io.columns import FieldMapping
from sayso.io.compact import LOG_NUMBER
from sayso.io.entries import Entry, RecordReader
from sayso.io.folders import cache_folder
from sayso.io.limits import text_size
from sayso.io.names import note_alike_systems
from sayso.io.table import Row, Table
from sayso.metrics.base import takes_no_source
from sayso.notices import counted, inform
from sayso.records import ALL_FIELDS
from sayso.scoring.column import ScoreColumn
from sayso.scoring.compute import blaming
from sayso.scoring.runner import Layout, run_metrics, survey
from sayso.scoring.selection import Choice, check_choices
from sayso.scoring.settings import Settings
from sayso.stats.arrays import Codes, Flags

_MOST_ROWS_HELD = 10_000
_MOST_CHARACTERS_HELD = 16_000_000


class _ReadOnceIfSmall:
    """A run passes over its rows several times. A large table is parsed anew for each pass."""

    def __init__(self, reader: RecordReader) -> None:
        self._reader, self._may_fit = reader, reader.table.size <= _MOST_ROWS_HELD
        self.held: list[Entry] = []

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.held or (self._first_pass() if self._may_fit else self._reader))

    def _first_pass(self) -> Iterator[Entry]:
        entries, characters, stream = [], 0, iter(self._reader)
        for entry in stream:
            yield entry
            entries.append(entry)
            # Rows that came from Python are held already.
            is_read = bool(self._reader.table.paths)
            characters += text_size(entry.row.cells) if is_read else len(entry.record.response)
            if characters > _MOST_CHARACTERS_HELD:
                self._may_fit, entries = False, []
                yield from stream
        self.held = entries


def _check_needs(table: Table, mapping: FieldMapping, choice: Choice) -> None:
    metric, needs = choice.metric, list(choice.metric.needs)
    other_evidence = {"instructions", "tool_calls"} & mapping.fields & {*needs, *metric.uses}
    if other_evidence and takes_no_source(metric):
        needs = [name for name in needs if name != "source"]
    mapping.require([name for name in needs if name in ALL_FIELDS], choice.label)
    for name in needs:
        if name not in ALL_FIELDS:
            table.require(name, choice.label)


class Workload:
    """Iterates over the selected entries: at first all of them."""

    def __init__(
        self, table: Table, mapping: FieldMapping, choices: Sequence[Choice], settings: Settings
    ) -> None:
        self.table, self.mapping, self.choices, self.settings = table, mapping, choices, settings
        check_choices(choices)
        self._needed = {"system", "item"}
        for choice in choices:
            with blaming(choice.metric):
                choice.metric.configure(mapping.fields)
            _check_needs(table, mapping, choice)
            self._needed.update(choice.metric.needs, choice.metric.uses)
        mapping.check_unambiguous(sorted(self._needed))
        self.reader = RecordReader(
            table, mapping, self._needed, settings.unit, settings.keep_reasoning
        )
        self._entries = _ReadOnceIfSmall(self.reader)
        self._selected: Flags | None = None

    def announce(self) -> None:
        pairs = ", ".join(f"{field}={column}" for field, column in self.mapping.to_dict().items())
        rows = counted(self.table.size, "row")
        inform(f"{self.table.name}: {rows}. Mapping: {pairs or 'no text fields'}.")

    @cached_property
    def size(self) -> int:
        if self._selected is not None:
            return int(self._selected.sum())
        return sum(1 for _ in self._entries) if self.settings.unit == "turns" else self.table.size

    def __iter__(self) -> Iterator[Entry]:
        every = self._entries
        return iter(every) if self._selected is None else compress(every, self._selected)

    def rows(self) -> Iterator[Row]:
        """Give the entries' rows, where possible without reading them as records."""
        if self.settings.unit == "turns" or self._entries.held or LOG_NUMBER in self.table.columns:
            return (entry.row for entry in self)
        return iter(self.table) if self._selected is None else compress(self.table, self._selected)

    def select(self, positions: Codes) -> Self:
        """Narrow down to some of the entries that are selected now."""
        if len(positions) == self.size:
            return self
        current = np.ones(self.size, bool) if self._selected is None else self._selected
        narrowed = copy.copy(self)
        narrowed._selected = np.zeros_like(current)
        narrowed._selected[np.flatnonzero(current)[positions]] = True
        for stale in ("size", "layout"):
            vars(narrowed).pop(stale, None)
        return narrowed

    def sampled(self) -> Self:
        if self.settings.sample is None:
            return self
        return self.select(self.settings.sampled(self.size))

    def entries_at(self, positions: Collection[int]) -> dict[int, Entry]:
        wanted = set(positions)
        return {at: entry for at, entry in enumerate(self) if at in wanted} if wanted else {}

    @cached_property
    def layout(self) -> Layout:
        columns = self.mapping.to_dict()
        return survey(self, self.table.name, columns, expect_responses="response" in self._needed)

    def run(self) -> list[ScoreColumn]:
        note_alike_systems(self.table.name, self.layout.system_names)
        return run_metrics(
            self.choices,
            self,
            size=len(self.layout),
            corpus=self._entries,
            hardware=self.settings.hardware,
            cache_folder=cache_folder() if self.settings.cache else None,
            progress=self.settings.progress,
            explain=self.settings.explain,
            pool=self.settings.pool,
        )
