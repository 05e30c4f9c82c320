"""The one record that every reader produces and every metric scores."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, make_dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any, Self, TypeVar, cast

TEXT_FIELDS = ("response", "context", "source", "references")
KEY_FIELDS = ("system", "item", "id")
FIELDS = TEXT_FIELDS + KEY_FIELDS
"""These are read in every run, since they tell the rows' inputs apart."""
CALL_FIELDS = ("tool_calls", "expected_tools")
ID_FIELDS = ("retrieved_ids", "relevant_ids")
OPTIONAL_FIELDS = (*CALL_FIELDS, "instructions", *ID_FIELDS)
"""These are read only for a metric that declares them."""
ALL_FIELDS = FIELDS + OPTIONAL_FIELDS

USER_ROLES = frozenset({"user", "human", "customer", "usr", "client", "visitor", "prompter"})
ASSISTANT_ROLES = frozenset({"assistant", "ai", "bot", "gpt", "model", "agent", "chatbot"})
TOOL_ROLES = frozenset({"tool", "function", "observation", "ipython"})
INSTRUCTION_ROLES = frozenset({"system", "developer"})

T = TypeVar("T")


class Turn(str):
    """The text of one turn of a conversation, with its `speaker` where that is known."""

    speaker: str | None

    def __new__(cls, text: str, speaker: str | None = None) -> Self:
        turn = super().__new__(cls, text)
        turn.speaker = speaker
        return turn


@dataclass(frozen=True, slots=True)
class ToolCall:
    """One call of a tool.

    `arguments` is a dict with sorted keys, also where it was given as JSON text. It is None if
    only the tool was named, and stays text if it is not valid JSON. `result` is None if unknown.
    """

    name: str
    arguments: Any = field(default=None, compare=False)
    result: str | None = None
    # Calls compare by this, since a dict has no hash and takes true for 1.
    _arguments_json: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        arguments = self.arguments
        if isinstance(arguments, str):
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments.strip() or "{}", strict=False)
        text = json.dumps(json.loads(json.dumps(arguments, default=str)), sort_keys=True)
        object.__setattr__(self, "arguments", json.loads(text))
        object.__setattr__(self, "_arguments_json", text)

    def to_dict(self) -> dict[str, Any]:
        result = {} if self.result is None else {"result": self.result}
        return {"name": self.name, "arguments": self.arguments, **result}


class StatedEmpty(tuple[Any, ...]):
    """An empty list that the input states: nothing was retrieved, or no call is expected."""

    __slots__ = ()


class FurtherColumns(dict[str, str]):
    """The texts of columns that hold no field, by name. Nothing changes it once it is made."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


_NO_IDS: tuple[str, ...] = ()
_NO_COLUMNS = FurtherColumns()


def _texts(value: str | Iterable[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value) or StatedEmpty()


def _calls(value: Iterable[Any]) -> tuple[ToolCall, ...]:
    if isinstance(value, str | Mapping | ToolCall):
        value = [value]
    given = ({"name": call} if isinstance(call, str) else call for call in value)
    return tuple(ToolCall(**call) if isinstance(call, Mapping) else call for call in given)


@dataclass(frozen=True, slots=True)
class Record:
    """A response, and what it is judged against.

    `context` holds earlier turns, oldest first; `source` holds the passages that the response must
    agree with. These and `references` take one text or several, and are stored as tuples.

    `tool_calls` were made for this response, and `expected_tools` should have been. Each call has
    a `name`, `arguments` and perhaps a `result`, and can be given as a dict of those.
    `instructions` is the system prompt. `retrieved_ids` are passages' ids in rank order, and
    `relevant_ids` those that should be among them. `columns` has the text of any other column
    that a metric names in its `needs` or `uses`.
    """

    response: str = ""
    context: Sequence[str] = ()
    source: Sequence[str] = ()
    references: Sequence[str] = ()
    system: str | None = None
    item: str | None = None
    id: str | None = None
    tool_calls: Sequence[ToolCall] = ()
    expected_tools: Sequence[ToolCall] = ()
    instructions: str = ""
    retrieved_ids: Sequence[str] = ()
    relevant_ids: Sequence[str] = ()
    columns: Mapping[str, str] = _NO_COLUMNS

    def __post_init__(self) -> None:
        if type(self.context) is not tuple or self.context:
            turns = [
                text if isinstance(text, Turn) else Turn(text) for text in _texts(self.context)
            ]
            object.__setattr__(self, "context", tuple(turns))
        if type(self.source) is not tuple:
            object.__setattr__(self, "source", _texts(self.source))
        if type(self.references) is not tuple:
            object.__setattr__(self, "references", tuple(_texts(self.references)))
        if type(self.tool_calls) is not tuple or self.tool_calls:
            object.__setattr__(self, "tool_calls", _calls(self.tool_calls))
        if type(self.expected_tools) is not tuple or self.expected_tools:
            object.__setattr__(self, "expected_tools", _calls(self.expected_tools) or StatedEmpty())
        if self.retrieved_ids is not _NO_IDS or self.relevant_ids is not _NO_IDS:
            for name in ID_FIELDS:
                object.__setattr__(self, name, tuple(map(str, _texts(getattr(self, name)))))
        if type(self.columns) is not FurtherColumns:
            object.__setattr__(self, "columns", FurtherColumns(self.columns))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, record_fields(self)

    def only(self, fields: Iterable[str]) -> "Record":
        """Return a copy with the other fields empty, and without the other columns."""
        kept: dict[str, Any] = {}
        for name in fields:
            if name in ALL_FIELDS:
                kept[name] = getattr(self, name)
            elif name in self.columns:
                kept.setdefault("columns", {})[name] = self.columns[name]
        if "columns" in kept:
            kept["columns"] = FurtherColumns(kept["columns"])
        return record_from_fields(**kept)


def quick_constructor(frozen: type[T]) -> Callable[..., T]:
    """Make instances of a frozen dataclass several times as fast, without its `__post_init__`.

    A frozen class sets each field through a call. Its twin does not, and has the same slots.
    """
    specs = [
        (spec.name, Any, field(default=spec.default, default_factory=spec.default_factory))
        for spec in fields(cast(Any, frozen))
    ]

    def freeze(self: Any) -> None:
        self.__class__ = frozen

    return make_dataclass(frozen.__name__, specs, namespace={"__post_init__": freeze}, slots=True)


record_fields = attrgetter(*(field.name for field in fields(Record)))
record_from_fields = quick_constructor(Record)
"""For values that have their stored form already."""


def _unpickled(*values: Any) -> Record:
    return record_from_fields(*values)


def only_fields(records: Iterable[Record], names: Collection[str]) -> list[Record]:
    """Do `Record.only` for many records, a field at a time."""
    if not set(names) <= set(FIELDS):
        return [record.only(names) for record in records]
    records, empty = list(records), Record()
    values = (
        map(attrgetter(name), records) if name in names else [getattr(empty, name)] * len(records)
        for name in FIELDS
    )
    return list(map(record_from_fields, *values))


def value_of(record: Record, name: str) -> Any:
    """Read a field, or else a further column."""
    return getattr(record, name) if name in ALL_FIELDS else record.columns.get(name, "")


def is_given(value: Any) -> bool:
    """Tell a field that is filled, or stated to be empty, from one that is missing."""
    return bool(value) or isinstance(value, StatedEmpty)


def as_row(record: Record) -> dict[str, Any]:
    """Give the cells that would be read as this record."""
    row: dict[str, Any] = {"response": record.response}
    for name in ALL_FIELDS:
        if is_given(value := getattr(record, name)):
            row[name] = [call.to_dict() for call in value] if name in CALL_FIELDS else value
    return {**record.columns, **row}


def characters_in(record: Record) -> int:
    texts = (*record.context, *record.source, *record.references, *record.columns.values())
    return sum(map(len, texts), len(record.response) + len(record.instructions))


def speaker_of(turn: str) -> str | None:
    return turn.speaker if isinstance(turn, Turn) else None


def user_turns(context: Sequence[str]) -> list[str]:
    """Return the user's turns, oldest first, so that the last is the question.

    Turns with no speaker alternate back from the response. Among speakers with other names, such
    as A and B, the user is whoever is not the assistant, or else whoever spoke last.
    """
    speakers = [(speaker_of(turn) or "").lower() for turn in context]
    named = [speaker for speaker in speakers if speaker and speaker not in TOOL_ROLES]
    others = [speaker for speaker in named if speaker not in ASSISTANT_ROLES | INSTRUCTION_ROLES]
    users = USER_ROLES.intersection(others) or set(
        others if ASSISTANT_ROLES.intersection(named) else others[-1:]
    )
    found, is_users = [], False
    for turn, speaker in zip(reversed(context), reversed(speakers), strict=True):
        is_users = speaker in users if speaker else not is_users
        if is_users:
            found.append(turn)
    return found[::-1]


def alternating(turns: Iterable[str]) -> list[str]:
    """Join what one speaker says in a row into one turn."""
    runs = ((speaker, list(group)) for speaker, group in groupby(turns, key=speaker_of))
    return [turn for speaker, said in runs for turn in ([" ".join(said)] if speaker else said)]
