"""Verdicts on pairs of responses, a and b: read from columns, or asked of a metric."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sayso.errors import InputError, excerpt
from sayso.io.cells import join_key
from sayso.io.entries import Entry
from sayso.io.table import Row, Table, cell_at
from sayso.metrics.judges.llm_judge import LLMJudge, PairJudge
from sayso.records import Record
from sayso.scoring.checks import settled_score
from sayso.scoring.measure import Measure
from sayso.scoring.rows import InputRows
from sayso.scoring.runner import Execution
from sayso.scoring.selection import Choice
from sayso.stats.arrays import Floats

Pair = tuple[Record, Record]
_WORDS = {
    **dict.fromkeys(("a", "model_a", "response_a"), 0.0),
    **dict.fromkeys(("b", "model_b", "response_b"), 1.0),
    **dict.fromkeys(("tie", "tie (bothbad)"), 0.5),
}
_WINNERS = {**_WORDS, "1": 0.0, "2": 1.0, "": math.nan}


@dataclass(frozen=True)
class Verdicts:
    label: str
    orders: Floats
    """A row for each pair: 1 if b wins, 0 if a does, 0.5 for a tie, NaN for no verdict. The first
    column is with a shown first, and a second, if there is one, with b shown first."""
    measure: Measure
    """The mean of the orders, and where it came from."""
    has_order: bool = True
    """False if each response was scored alone."""
    notes: Sequence[tuple[str | None, ...]] = ()


def winner_name(verdict: float) -> str | None:
    return {0.0: "a", 0.5: "tie", 1.0: "b"}.get(verdict)


def names_winners(table: Table, name: str) -> bool:
    """Whether a column holds only a, b and tie. Numbers do not count, since ratings are numbers."""
    if (column := table.find(name)) is None:
        return False
    filled = filter(None, (join_key(cell_at(row.cells, column)).lower() for row in table))
    return next(filled, None) in _WORDS and all(text in _WORDS for text in filled)


def winners_in(rows: InputRows, column: str) -> Floats:
    def read(row: Row) -> float:
        if (text := join_key(cell_at(row.cells, column))).lower() not in _WINNERS:
            raise InputError(
                f"{rows.table.name}, {row.place}: {column} has {excerpt(text)}, which names no "
                "winner. Write a, b or tie (or 1 or 2), or leave it blank."
            )
        return _WINNERS[text.lower()]

    return np.array([read(row) for row in rows.rows()])


def _verdicts(label: str, orders: Floats, **origin: Any) -> Verdicts:
    return Verdicts(label, orders, Measure(label, orders.mean(axis=1), True, **origin))


def stored_verdicts(rows: InputRows, label: str, column: str) -> Verdicts:
    """COLUMN_swapped, if there is one, has the verdicts in the other order."""
    if any(isinstance(cell, Mapping) for cell in rows.cells(column)):
        column += ".winner"
    columns = filter(None, (column, rows.table.find(f"{column}_swapped")))
    return _verdicts(label, np.column_stack([winners_in(rows, name) for name in columns]))


def _entries(records: Sequence[Record]) -> list[Entry]:
    return [Entry(Row("", {}), record) for record in records]


def scored_verdicts(choice: Choice, pairs: Sequence[Pair], execution: Execution) -> Verdicts:
    """Score each response alone. The better score wins."""
    if choice.metric.level == "system":
        raise InputError(f"{choice.label} scores whole systems, so it cannot choose within a pair.")
    entries = _entries([record for pair in pairs for record in pair])
    [column] = execution.run([choice], entries, len(entries), entries)
    a, b = column.values(choice.part).reshape(-1, 2).T
    lead = np.sign(a - b if choice.metric.higher_is_better is False else b - a)
    found = _verdicts(
        choice.label, (lead[:, None] + 1) / 2, signature=column.signature, computed=column
    )
    return replace(found, has_order=False)


class PairQuestions:
    """What a judge is asked about some pairs: each in both orders, unless there is no need."""

    def __init__(self, choice: Choice, pairs: Sequence[Pair]) -> None:
        if not isinstance(single := choice.metric, LLMJudge):
            raise InputError(
                f"{choice.label} cannot choose between two responses. Use llm-judge, or compare "
                "its scores with `sayso compare`."
            )
        judge = PairJudge.like(single)
        self.choice, self._asked = replace(choice, metric=judge, part=None), list[int]()
        self._orders, self._reasons = np.full((len(pairs), 2), np.nan), Counter[str]()
        records: list[Record] = []
        for position, (a, b) in enumerate(pairs):
            both = judge.pair_record(a, b), judge.pair_record(b, a)
            settled = (settled_score(single, record) for record in (a, b))
            if reason := next((score.reason for score in settled if score and score.reason), None):
                self._reasons[reason] += 1
            elif both[0] == both[1]:
                self._orders[position] = 0.5
            else:
                self._asked.append(position)
                records += both
        self.entries = _entries(records)

    def ask(self, execution: Execution) -> Verdicts:
        [column] = execution.run([self.choice], self.entries, len(self.entries), ())
        first_wins, orders = column.values().reshape(-1, 2), self._orders.copy()
        orders[self._asked] = np.column_stack([1 - first_wins[:, 0], first_wins[:, 1]])
        notes: list[tuple[str | None, ...]] = [(None, None)] * len(orders)
        reasons = self._reasons.copy()
        for number, position in enumerate(self._asked):
            calls = 2 * number, 2 * number + 1
            notes[position] = tuple(column.reason(call) or column.note(call) for call in calls)
            reasons.update(list(filter(None, map(column.reason, calls)))[:1])
        origin = {"signature": column.signature, "computed": column, "reasons": reasons}
        return replace(_verdicts(self.choice.label, orders, **origin), notes=notes)
