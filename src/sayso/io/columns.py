"""Deciding which columns hold which fields of a record."""

import dataclasses
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from sayso.errors import InputError, did_you_mean, quoted
from sayso.io.calls import as_calls, as_ids
from sayso.io.cells import as_texts
from sayso.io.log_columns import PlacedLog, holds_prompts, place_log
from sayso.io.logs.exports import layout_of
from sayso.io.logs.layout import Log, Sample
from sayso.io.sidecar import saved_map
from sayso.io.table import Table, normal_name
from sayso.notices import inform, notice
from sayso.options import ColumnMap
from sayso.records import ALL_FIELDS, CALL_FIELDS, ID_FIELDS

ALIASES = {
    "response": (
        "responses generated_text summary decoded hypothesis prediction output actual_output "
        "system_output answer"
    ),
    "context": "history query question message input user_input previous_turn",
    "source": (
        "grounding knowledge fact facts document article evidence retrieved_contexts "
        "retrieval_context"
    ),
    "references": "reference gold target expected_output ground_truth ground_truths",
    "system": "model model_id system_id",
    "item": "",
    "id": "",
}
_FIELD_OF = {name: field for field, names in ALIASES.items() for name in (field, *names.split())}
FALLBACK_NAMES = {
    "context": "prompt instruction",
    "tool_calls": "tools_called",
    "expected_tools": "expected_tool_calls reference_tool_calls",
    "instructions": "system_prompt system_instructions system_instruction",
    "retrieved_ids": "retrieved_context_ids",
    "relevant_ids": "reference_context_ids",
}
"""These names, and camelCase, count only for a field that has no other column. The first wins."""
_FALLBACKS = {
    field: [
        spelled
        for name in (field, *ALIASES.get(field, "").split(), *FALLBACK_NAMES.get(field, "").split())
        for spelled in (name, name.replace("_", ""))
    ]
    for field in ALL_FIELDS
}
# Parallel lists name everything in the plural.
_BESIDE_RESPONSES = {"sources": "source", "models": "system", "systems": "system", "ids": "id"}
_NUMBERED_REFERENCE = re.compile(r"references?_?(\d+)")
_TRUE_NAMES = {"response": "generated_text", "source": "grounding"}
_LIST_FIELDS = ("context", "source", "references")
_IN_LOGS = frozenset({"context", "source", "tool_calls", "instructions"})
# These words also head the notes above a table.
KNOWN_NAMES = frozenset(
    {*chain(*_FALLBACKS.values()), "contexts", "messages", "reference_1"}
    - {"instructions", "instruction", "prompt"}
)

Columns = tuple[str, ...]


@dataclass(frozen=True)
class FieldMapping:
    table_name: str
    table_columns: Columns
    candidates: Mapping[str, list[Columns]]
    """For each field found, the groups of columns that could hold it. One group settles it."""
    unclear_contexts: str | None = None
    """A `contexts` column that could be turns or passages."""
    placed_log: Log | None = None
    chosen: Mapping[str, Columns] = dataclasses.field(default_factory=dict)
    """What --map said, now or when the table was scored."""
    questions: Columns = ()
    """Columns that hold one turn, by the format of the table and whatever their names."""

    def columns(self, field: str) -> Columns:
        groups = self.candidates.get(field, [])
        return groups[0] if len(groups) == 1 else ()

    @cached_property
    def log(self) -> Log | None:
        """The columns of chat logs, if the responses or their context come from any."""
        holders = self.columns("response"), self.columns("context")
        if self.placed_log and self.placed_log.columns in holders:
            return self.placed_log
        named = (
            column
            for column in chain(*holders)
            if normal_name(column.rpartition(".")[2]) == "messages"
        )
        return next(map(Log, named), None)

    @cached_property
    def replies_are_in_log(self) -> bool:
        return self.log is not None and self.log.columns == self.columns("response")

    @property
    def log_columns(self) -> Columns:
        """The table's own columns that the log is in, also where it is nested in them."""
        return _outer_columns(self.table_columns, self.log.columns if self.log else ())

    @property
    def fields(self) -> set[str]:
        """The fields that the input may have. A chat log holds its own context and source."""
        return set(self.candidates) | (_IN_LOGS if self.log else set())

    def require(self, fields: Collection[str], user: str) -> None:
        for field in fields:
            self.check_unambiguous([field])
            if field not in self.fields:
                raise InputError(
                    f"{self.table_name}: {user} needs a {field} column, and none was found among "
                    f"{quoted(self.table_columns)}. {self._remedy(field)}"
                )

    def _remedy(self, field: str) -> str:
        if field == "source" and (context := _named(self.table_columns, "context")):
            return f"If {context!r} holds passages, not earlier turns, add --map source={context}."
        if field == "response" and self.table_name.lower().endswith(".txt"):
            return "For plain text with one response a line, use --responses FILE."
        return f"Name it with --map {field}=COLUMN."

    def check_unambiguous(self, fields: Collection[str]) -> None:
        for field in fields:
            groups = self.candidates.get(field, [])
            if len(groups) > 1:
                names = [",".join(group) for group in groups]
                raise InputError(
                    f"{self.table_name}: the columns {quoted(names)} could each be the {field}. "
                    f"Choose with --map {field}={names[0]}."
                )
            if not groups and self.unclear_contexts and field in ("context", "source"):
                raise InputError(
                    f"{self.table_name}: {self.unclear_contexts!r} could hold passages or earlier "
                    f"turns. Choose with --map source={self.unclear_contexts} or "
                    f"--map context={self.unclear_contexts}."
                )

    def to_dict(self) -> dict[str, str]:
        return {field: ",".join(self.columns(field)) for field in ALL_FIELDS if self.columns(field)}


def map_fields(table: Table, overrides: ColumnMap, *, taken: Collection[str] = ()) -> FieldMapping:
    """Match columns to fields by name.

    `overrides` come first, and an empty one unmaps its field. Then come those that the table was
    scored with, and what its format says. `taken` columns hold ratings or scores, so they are no
    candidates even if their names are aliases.
    """
    typed = _with_saved(table, _chosen_columns(table, overrides), taken)
    sample = Sample(table)
    layout = layout_of(sample)
    used = {*taken, *chain(*typed.values())}
    by_format = {
        field: (column,) if column else ()
        for field, column in layout.fields.items()
        if column not in used
    }
    chosen = by_format | typed
    in_log = layout.log.columns if layout.log else ()
    used.update(_outer_columns(table.columns, [*in_log, *chain(*by_format.values())]))
    free = [column for column in table.columns if column not in used]
    found = _by_alias(free)
    for field, true_name in _TRUE_NAMES.items():
        if found.get(field) == [(field,), (true_name,)] and _are_copies(table, field, true_name):
            found[field].pop()  # `data export` writes both names.
    skipped = {*found, *chosen}
    if layout.log or _named(free, "messages"):
        skipped |= {"context", "response"}
    elif _named(free, "responses"):
        skipped.add("context")
    found |= _by_fallback(table, free, skipped)
    unclear = _place_contexts(found, free, chosen)
    found |= {field: [columns] if columns else [] for field, columns in chosen.items()}
    placed = place_log(sample, layout.log, free, found, chosen)
    if placed:
        _add_log(found, placed)
        if not chosen.keys() & {"system", "instructions"}:
            _place_system_prompt(sample, found)
    candidates = {field: groups for field, groups in found.items() if groups}
    log, questions = placed.log if placed else None, by_format.get("context", ())
    return FieldMapping(table.name, table.columns, candidates, unclear, log, typed, questions)


def _outer_columns(columns: Columns, paths: Iterable[str]) -> Columns:
    return tuple(
        dict.fromkeys(path if path in columns else path.partition(".")[0] for path in paths)
    )


def _with_saved(
    table: Table, typed: dict[str, Columns], taken: Collection[str]
) -> dict[str, Columns]:
    """Add what --map said when `score` wrote the table, unless it no longer fits."""
    used = {*taken, *chain(*typed.values())}
    saved = {
        field: tuple(columns)
        for field, columns in saved_map(table).items()
        if field in ALL_FIELDS
        and all(column not in used and table.find(column) == column for column in columns)
    }
    if reused := [f"{field}={','.join(saved[field])}" for field in saved if field not in typed]:
        inform(f"{table.name} was scored with --map {' --map '.join(reused)}, which still holds.")
    return saved | typed


def _add_log(found: dict[str, list[Columns]], placed: PlacedLog) -> None:
    others = [] if placed.is_certain else found.get(placed.field, [])
    if found.get("context") == [placed.log.columns]:
        del found["context"]
    found[placed.field] = [*others, placed.log.columns]


def _place_system_prompt(sample: Sample, found: dict[str, list[Columns]]) -> None:
    column = sample.column("system")
    if column and (column,) in found.get("system", ()) and holds_prompts(sample, column):
        found["system"].remove((column,))
        found.setdefault("instructions", [(column,)])
        if not found["system"]:
            notice(
                f"{sample.table.name}: {column!r} is read as the system prompt. If it names the "
                f"systems to compare, add --map system={column}."
            )


def _chosen_columns(table: Table, overrides: ColumnMap) -> dict[str, Columns]:
    chosen: dict[str, Columns] = {}
    for typed, value in overrides.items():
        field = "references" if normal_name(typed) == "reference" else normal_name(typed)
        if field not in ALL_FIELDS:
            raise InputError(
                f"--map {typed}={value}: {typed!r} is not a field."
                f"{did_you_mean(typed, ALL_FIELDS)} Write --map FIELD=COLUMN, where FIELD is one "
                f"of {', '.join(ALL_FIELDS)}."
            )
        names = [value] if value and isinstance(value, str) else list(value or ())
        if field not in _LIST_FIELDS and len(names) > 1:
            raise InputError(f"--map {typed}: the {field} is one column, not {quoted(names)}.")
        if field in _LIST_FIELDS and len(names) == 1 and table.find(names[0]) is None:
            names = names[0].split(",")
        chosen[field] = tuple(table.require(name.strip(), f"--map {typed}") for name in names)
    return chosen


def _by_alias(columns: list[str]) -> dict[str, list[Columns]]:
    names = {column: normal_name(column) for column in columns}
    field_of = _FIELD_OF | (_BESIDE_RESPONSES if "responses" in names.values() else {})
    found: dict[str, list[Columns]] = {}
    numbered = {}
    for column, name in names.items():
        if number := _NUMBERED_REFERENCE.fullmatch(name):
            numbered[column] = int(number[1])
        elif name in field_of:
            found.setdefault(field_of[name], []).append((column,))
    if numbered:
        groups = found.setdefault("references", [])
        series = tuple(sorted(numbered, key=numbered.__getitem__))
        # "reference, reference_2" is one series.
        if [names[group[0]] for group in groups] == ["reference"] and min(numbered.values()) == 2:
            series = groups.pop() + series
        groups.append(series)
    return found


def _by_fallback(
    table: Table, columns: list[str], skipped: Collection[str]
) -> dict[str, list[Columns]]:
    by_name = {normal_name(column): column for column in reversed(columns)}
    found: dict[str, list[Columns]] = {}
    for field in _FALLBACKS.keys() - set(skipped):
        named = (by_name[name] for name in _FALLBACKS[field] if name in by_name)
        if column := next((column for column in named if _can_hold(table, column, field)), None):
            found[field] = [(column,)]
    return found


def _can_hold(table: Table, column: str, field: str) -> bool:
    """Whether any cell reads as the field. A `tool_calls` column may just count the calls."""
    read = as_calls if field in CALL_FIELDS else as_ids if field in ID_FIELDS else as_texts
    has_faults = False
    for row in table:
        try:
            if read(row.cells.get(column)):
                return True
        except ValueError:
            # A list that is broken is refused with its place, not passed over.
            if field in CALL_FIELDS and str(row.cells[column]).lstrip().startswith("["):
                return True
            has_faults = True
    return not has_faults


def _are_copies(table: Table, first: str, second: str) -> bool:
    return all(row.cells.get(first) == row.cells.get(second) for row in table)


def _named(columns: Collection[str], name: str) -> str | None:
    return next((column for column in columns if normal_name(column) == name), None)


def _place_contexts(
    found: dict[str, list[Columns]], free: list[str], chosen: Mapping[str, Columns]
) -> str | None:
    """`contexts` is turns in dialogue data and passages in RAG data. Return it if unclear."""
    column = _named(free, "contexts")
    if column is None:
        return None
    if _named(free, "responses"):
        found.setdefault("context", []).append((column,))
    elif found.get("context") or chosen.get("context"):
        found.setdefault("source", []).append((column,))
    else:
        return column
    return None
