"""Reading the fields of each row, from its cells and from its chat log."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import repeat
from typing import Any, TypeVar

from sayso.errors import InputError
from sayso.io import cells
from sayso.io.calls import as_calls, as_ids
from sayso.io.chat import (
    LAST_REPLY_ONLY,
    Conversation,
    read_conversation,
    read_replies,
    system_turns,
)
from sayso.io.columns import FieldMapping
from sayso.io.compact import LOG_NUMBER, TURN_COLUMNS, expanded
from sayso.io.log_columns import QUESTION_NAMES
from sayso.io.logs.base import Part, TextBlock, first_of
from sayso.io.logs.layout import Log, decoded
from sayso.io.logs.messages import answer_messages, content_parts, plain, read_message, reply_text
from sayso.io.printed import is_plainly_prose, is_python_notation, is_structured_answer
from sayso.io.reasoning import without_reasoning
from sayso.io.table import Row, Table, cell_at, normal_name
from sayso.notices import counted, notice
from sayso.records import (
    ALL_FIELDS,
    CALL_FIELDS,
    FIELDS,
    ID_FIELDS,
    Record,
    StatedEmpty,
    Turn,
    is_given,
    record_from_fields,
)

_ONE_TURN_NAMES = frozenset(
    {"query", "question", "message", "input", "userinput", "previousturn", "prompt", "instruction"}
)
_LIST_FIELDS = frozenset({"context", "source", "references"})
_AS_WRITTEN = frozenset(FIELDS) - {"context"}
_REFERENCE_LISTS_KEPT = 256
T = TypeVar("T")


def _response_parts(value: Any) -> list[Part]:
    """Read a response that is text, a message, or a message's blocks."""
    value = cells.saved_reply(value) if isinstance(value, str) else value
    if isinstance(value, str):
        return [TextBlock(value)]
    items = [plain(item) for item in (value if isinstance(value, list | tuple) else [value])]
    if len(items) == 1 and (message := read_message(items[0])):
        return message.parts
    if all(isinstance(item, Mapping) and "type" in item for item in items) and (
        isinstance(value, list | tuple)
    ):
        return content_parts(items)
    return [TextBlock(cells.as_text(value))]


def _further_text(value: Any) -> str:
    """Give what a CSV file would hold, so that a metric sees the same in every format."""
    if isinstance(value, Mapping | list | tuple | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return cells.as_text(value)


def _instructions(value: Any) -> str:
    """Read a system prompt: a text, several, or the parts of a Gemini message."""
    return "\n\n".join(cells.as_texts(first_of(decoded(value), "parts") or value))


def _one_text(value: Any) -> list[str]:
    return [cells.as_text(value)]


def _references_parser() -> Callable[[Any], Sequence[str]]:
    """Several systems' rows have the same list of references, which is then read once."""
    once = lru_cache(_REFERENCE_LISTS_KEPT)(lambda texts: tuple(cells.as_references(texts)))

    def parse(value: Any) -> Sequence[str]:
        is_texts = type(value) is list and {*map(type, value)} == {str}
        return once(tuple(value)) if is_texts else cells.as_references(value)

    return parse


def _parser(field: str, column: str) -> Callable[[Any], Any]:
    if field == "context":
        transcript = normal_name(column).replace("_", "") not in _ONE_TURN_NAMES
        return partial(cells.as_turns, transcript=transcript)
    parsers: dict[str, Callable[[Any], Any]] = {
        "response": _response_parts,
        "source": cells.as_texts,
        "references": _references_parser(),
        "instructions": _instructions,
        **dict.fromkeys(CALL_FIELDS, as_calls),
        **dict.fromkeys(ID_FIELDS, as_ids),
    }
    return parsers.get(field, lambda value: cells.as_text(value) or None)


class _OnDemand(Sequence[Record]):
    """Records that are made when first read. Most runs read only the ends of a long log."""

    def __init__(self, make: Callable[[int], Record], count: int) -> None:
        self._make, self._count = make, count
        self._made: dict[int, Record] = {}

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        if isinstance(position := range(self._count)[index], range):
            return list(map(self.__getitem__, position))
        if position not in self._made:
            self._made[position] = self._make(position)
        return self._made[position]


class FieldReader:
    """Iterates over the rows, each with the record in its columns, and its log if it has one."""

    def __init__(
        self, table: Table, mapping: FieldMapping, needed: Collection[str], keep_reasoning: bool
    ) -> None:
        self._table, self._mapping, self._needed = table, mapping, needed
        self._keep_reasoning, self._has_told = keep_reasoning, False
        self._told: set[str] = set()
        self._cells = [
            (field, column, _parser(field, "question" if column in mapping.questions else column))
            for field in ALL_FIELDS
            if field in FIELDS or field in needed
            for group in mapping.candidates.get(field, ())
            for column in group
            if not mapping.log or column not in mapping.log.columns
        ]
        further = {name: table.find(name) for name in needed if name not in ALL_FIELDS}
        self._further = {name: further[name] or "" for name in sorted(further) if further[name]}
        self._has_more = bool(self._further or {field for field, _, _ in self._cells} - {*FIELDS})

    def __iter__(self) -> Iterator[tuple[Row, Record, Conversation | None]]:
        count, first = 0, ""
        logs = self._rows_with_logs() if self._mapping.log else zip(self._table, repeat(None))
        for row, chat in logs:
            record, has_reasoning = self._record(row)
            if has_reasoning or (chat and chat.has_reasoning):
                count, first = count + 1, first or row.place
            yield row, record, chat
        if count and "response" in self._needed:
            self._tell_of_reasoning(f"in {counted(count, 'row')} (first on {first})")

    def _rows_with_logs(self) -> Iterator[tuple[Row, Conversation | None]]:
        log, columns = self._mapping.log, self._mapping.log_columns
        is_compact = log and {LOG_NUMBER, *TURN_COLUMNS} <= set(self._table.columns)
        chat, previous = None, None
        for row in expanded(self._table, columns) if is_compact else self._table:
            # The rows of one log's turns follow each other.
            if log and (held := [row.cells.get(column) for column in columns]) != previous:
                chat, previous = self._conversation(row, log), held
            yield row, chat

    def _conversation(self, row: Row, log: Log) -> Conversation:
        answer = self.parse(row, log.answer, answer_messages) if log.answer else None
        read = read_replies if self._mapping.replies_are_in_log else read_conversation
        column = log.columns[0]

        def read_cell(value: Any) -> Conversation:
            may_ask = normal_name(column.rpartition(".")[2]) in QUESTION_NAMES
            if may_ask and isinstance(value, str) and cells.as_list(value) is None:
                value = [{"role": "user", "content": value}]
            messages = value if log.messages else None
            return read(messages, answer, keep_reasoning=self._keep_reasoning)

        chat = self.parse(row, column, read_cell)
        if chat.ends_with_calls and self._mapping.replies_are_in_log and "response" in self._needed:
            self._tell_once(
                row,
                "the model only calls a tool, so the response is empty, as is any like it. To "
                "score answers alone, leave out such rows.",
            )
        return chat

    def _tell_of_reasoning(self, where: str) -> None:
        if not self._has_told:
            self._has_told = True
            notice(
                f"{self._table.name}: the model's reasoning is left out {where}, and only the "
                "answer is scored. To score both, add --keep-reasoning."
            )

    def parse(self, row: Row, column: str, parse: Callable[[Any], T]) -> T:
        try:
            return parse(cell_at(row.cells, column))
        except ValueError as error:
            raise InputError(
                f"{self._table.name}, {row.place}, column {column!r}: {error}."
            ) from None

    def _record(self, row: Row) -> tuple[Record, bool]:
        found: dict[str, Any] = {}
        cell_in, tidy = row.cells.get, cells.tidy
        for field, column, parse in self._cells:
            cell = cell_in(column)
            text = tidy(cell) if type(cell) is str else str(cell) if type(cell) is int else ""
            # Most cells are prose, for which each field's parser would give the text as it is.
            if (
                text
                and field in _AS_WRITTEN
                and is_plainly_prose(text)
                and text != cells.NO_REFERENCE
            ):
                value = (text,) if field in _LIST_FIELDS else text
            else:
                value = self._parsed(row, field, column, parse, found)
            if field not in found:
                found[field] = value
            elif field in _LIST_FIELDS:
                found[field] = (*found[field], *value)
        found["response"], has_reasoning = self._response(row, found.get("response", ""))
        if self._has_more:
            further = self._further.items()
            found["columns"] = {
                name: self.parse(row, column, _further_text) for name, column in further
            }
        if found.get("source") == ():
            found["source"] = StatedEmpty()
        return (Record if self._has_more else record_from_fields)(**found), has_reasoning

    def _parsed(
        self, row: Row, field: str, column: str, parse: Callable[[Any], Any], found: dict[str, Any]
    ) -> Any:
        if field == "references" and self._is_one_answer(row, column, found):
            parse = _one_text
        try:
            value = self.parse(row, column, parse)
        except InputError:
            if field in self._needed:
                raise
            # A field that is not needed only tells items apart, so any reading will do.
            text = str(cell_at(row.cells, column))
            value = [TextBlock(text)] if field == "response" else text
            value = [Turn(text) if field == "context" else text] if field in _LIST_FIELDS else value
        return tuple(value) if field in _LIST_FIELDS else value

    def _response(self, row: Row, given: str | Sequence[Part]) -> tuple[str, bool]:
        """Give the text of prose or of a message's parts, and whether reasoning was left out."""
        if isinstance(given, str):
            text = given if self._keep_reasoning else without_reasoning(given)
            if text is given:
                return text, False
            has_reasoning = True
        else:
            text, has_reasoning = reply_text(given, keep_reasoning=self._keep_reasoning)
        if "response" in self._needed and is_python_notation(text):
            self._tell_once(
                row,
                "the response is a list or an object as Python prints it. It is scored with its "
                "brackets and keys, as is any like it. If that is not the reply, save its text.",
            )
        return text, has_reasoning

    def _is_one_answer(self, row: Row, column: str, found: Mapping[str, Any]) -> bool:
        cell = cell_at(row.cells, column)
        if not (isinstance(cell, str) and cell.rstrip().endswith(("]", "}", ")"))):
            return False
        given = found.get("response", ())
        parts = [TextBlock(given)] if isinstance(given, str) else given
        response, _ = reply_text(parts, keep_reasoning=False)
        if not is_structured_answer(response, cell):
            return False
        if "references" in self._needed and cell.lstrip()[0] in "[(":
            self._tell_once(
                row,
                "the response and the reference are both lists, so they are compared as two "
                "texts. Beside any other response, a list holds several references.",
            )
        return True

    def _tell_once(self, row: Row, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            notice(f"{self._table.name}, {row.place}: {message}")

    def own_turns(self, record: Record) -> list[Record]:
        """Give each of the system's turns a record, where they are in a row's context."""
        turns = system_turns(record)
        if self._keep_reasoning:
            return turns
        answers = [replace(turn, response=without_reasoning(turn.response)) for turn in turns]
        if answers != turns:
            self._tell_of_reasoning("of earlier turns")
        return answers

    def replies(self, base: Record, chat: Conversation) -> Sequence[Record]:
        """Join what the row's columns hold to each reply of its log."""
        if self._mapping.replies_are_in_log and chat.replies:
            replies = chat.replies
        elif chat.ends_with_reply:
            # The response column takes the place of that reply, which is no earlier turn.
            replies = [replace(chat.replies[-1], response=base.response)]
        else:
            replies = [chat.next_reply(base.response)]
        last = replies[-1]
        if is_given(base.expected_tools) and chat.calls:
            # Expected calls answer the last request, also where no text follows the calls made.
            known = {*last.source, ""}
            calls = [
                call if call.result in known else replace(call, result=None) for call in chat.calls
            ]
            last = replace(last, tool_calls=calls)

        def joined(index: int) -> Record:
            if index == len(replies) - 1:
                return self._joined(base, last, is_last=True)
            return self._joined(base, replies[index], is_last=False)

        return _OnDemand(joined, len(replies))

    def _joined(self, base: Record, reply: Record, *, is_last: bool) -> Record:
        calls = base.tool_calls if is_last and base.tool_calls else reply.tool_calls
        prompts = dict.fromkeys(filter(None, (base.instructions, reply.instructions)))
        return replace(
            base,
            response=reply.response,
            context=reply.context,
            source=(*base.source, *reply.source) or base.source,
            tool_calls=calls if "tool_calls" in self._needed else (),
            instructions="\n\n".join(prompts) if "instructions" in self._needed else "",
            **({} if is_last else LAST_REPLY_ONLY),
        )
