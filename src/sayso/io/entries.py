"""A table's rows as records."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, get_args

from sayso.errors import InputError, excerpt
from sayso.io.chat import Conversation, system_turns
from sayso.io.columns import FieldMapping
from sayso.io.compact import TURN_COLUMNS as TURN_COLUMNS
from sayso.io.fields import FieldReader
from sayso.io.numbers import parse_number
from sayso.io.table import Row, Table
from sayso.notices import notice
from sayso.options import Unit
from sayso.records import Record


class Entry(NamedTuple):
    """What one output row is about."""

    row: Row
    record: Record
    chat: Sequence[Record] = ()
    """For a row of a chat log, the records of the first and the last reply in that log."""
    replies: Sequence[Record] = ()
    """For a whole dialogue, a record for each of the system's turns."""
    unanswered: bool = False
    """Whether the log goes on after this, its last reply."""


entry_from_tuple = partial(tuple.__new__, Entry)
"""Twice as fast as calling the class, which tells over a million rows."""


@dataclass(frozen=True)
class RecordReader:
    table: Table
    mapping: FieldMapping
    needed: Collection[str]
    """The fields that the run reads. A fault in another field does not stop it."""
    unit: Unit = "last"
    keep_reasoning: bool = False

    def __post_init__(self) -> None:
        if self.unit not in get_args(Unit):
            raise InputError(f"--unit must be last, turns or dialogue, not {self.unit!r}.")
        has_turns = self.unit == "dialogue" and "context" in self.mapping.fields
        if self.unit != "last" and not self.mapping.replies_are_in_log and not has_turns:
            raise InputError(
                f"{self.table.name}: --unit {self.unit} is for chat logs whose responses are in a "
                f"`messages` list{', or rows with a context' * (self.unit == 'dialogue')}."
            )
        if self._is_split:
            if self.unit == "dialogue":
                raise InputError(
                    f"{self.table.name} has a row for each turn, from --unit turns. For --unit "
                    "dialogue, use the original log."
                )
            notice(f"{self.table.name}: each row is the reply that its `turn` column numbers.")
        elif self.unit == "turns" and set(TURN_COLUMNS) & set(self.table.columns):
            raise InputError(
                f"{self.table.name}: --unit turns adds the columns {' and '.join(TURN_COLUMNS)}, "
                "and the file has one of them. Rename it."
            )

    @cached_property
    def _is_split(self) -> bool:
        """Whether the table is the output of `--unit turns`: each row holds its whole log."""
        return self.mapping.replies_are_in_log and set(TURN_COLUMNS) <= set(self.table.columns)

    @property
    def columns(self) -> tuple[str, ...]:
        adds_turns = self.unit == "turns" and not self._is_split
        return self.table.columns + (TURN_COLUMNS if adds_turns else ())

    @cached_property
    def _fields(self) -> FieldReader:
        return FieldReader(self.table, self.mapping, self.needed, self.keep_reasoning)

    def __iter__(self) -> Iterator[Entry]:
        is_dialogue = self.unit == "dialogue"
        for row, record, conversation in self._fields:
            if conversation is not None:
                yield from self._chat_entries(row, record, conversation)
            elif is_dialogue:
                yield Entry(row, record, replies=self._fields.own_turns(record))
            else:
                yield entry_from_tuple((row, record, (), (), False))

    def _chat_entries(self, row: Row, base: Record, chat: Conversation) -> Iterator[Entry]:
        records = self._fields.replies(base, chat)
        unanswered = self.mapping.replies_are_in_log and chat.goes_on_after_last_reply
        ends = records[0], records[-1]
        whole = Entry(row, records[-1], ends, unanswered=unanswered)
        if self.unit == "last" and not self._is_split:
            yield whole
            return
        if self.unit == "dialogue":
            turns = list(records) if self.mapping.replies_are_in_log else system_turns(records[-1])
            yield whole._replace(replies=turns)
            return
        for number, turn_row in self._turn_rows(row, records):
            record = records[number - 1]
            numbered = replace(
                record,
                id=record.id and f"{record.id}#{number}",
                item=record.item and f"{record.item}#{number}",
            )
            yield Entry(turn_row, numbered, ends, unanswered=unanswered and number == len(records))

    def _turn_rows(self, row: Row, replies: Sequence[Record]) -> Iterator[tuple[int, Row]]:
        if self._is_split:
            read = partial(_turn_number, count=len(replies))
            yield self._fields.parse(row, TURN_COLUMNS[0], read), row
            return
        for number, reply in enumerate(replies, 1):
            added = dict(zip(TURN_COLUMNS, (number, reply.response), strict=True))
            yield number, Row(f"{row.place}, turn {number}", {**row.cells, **added})


def _turn_number(value: Any, count: int) -> int:
    number = parse_number(value)
    if number not in range(1, count + 1):
        raise ValueError(f"expected a reply's number from 1 to {count}, found {excerpt(value)}")
    return int(number)
