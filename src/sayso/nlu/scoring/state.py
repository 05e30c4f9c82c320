"""Joint goal accuracy, from TripPy's records of a turn."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sayso.errors import excerpt
from sayso.nlu.examples import Dialogue
from sayso.nlu.state.labelling import annotated_states, label
from sayso.nlu.state.schema import CLOSED_VALUES, COPY, GATES, INFORM, INFORMED, Schema
from sayso.nlu.state.wording import NONE, spaced

UNSCORED_FIELDS = (
    "class_label_id",
    "start_pos",
    "start_prediction",
    "end_pos",
    "end_prediction",
    "refer_id",
    "refer_prediction",
)
"""The leaderboard requires these for each slot, though they do not change the score."""

State = Mapping[str, str]
Gold = Mapping[tuple[str, str], State]
"""By dialogue and turn number, as a guid gives them."""


class SubmittedTurn(NamedTuple):
    dialogue: str
    number: str
    changes: dict[str, tuple[str, str]]
    """For each slot whose gate is not `none`: the gate, and the predicted value."""
    claimed_gold: State


def _text(record: Mapping[str, Any], field: str) -> str:
    if not isinstance(value := record.get(field), str):
        raise ValueError(f"{field} must be text" if field in record else f"{field} is missing")
    return value


def read_turn(record: Any, slots: Sequence[str]) -> SubmittedTurn:
    """A record that the leaderboard could not score is a ValueError."""
    guid = record.get("guid") if isinstance(record, Mapping) else None
    if not isinstance(guid, list) or [type(part) for part in guid] != [str] * 3:
        raise ValueError('expected an object with a guid like ["test", "SNG0073.json", "0"]')
    turn = SubmittedTurn(
        guid[1], guid[2], {}, {s: _text(record, f"slot_groundtruth_{s}") for s in slots}
    )
    for slot in slots:
        number = record.get(f"class_prediction_{slot}")
        if type(number) is not int or not 0 <= number < len(GATES):
            raise ValueError(f"class_prediction_{slot} must be a number from 0 to {len(GATES) - 1}")
        value = _text(record, f"slot_prediction_{slot}")
        if GATES[number] == INFORM and not spaced(value).startswith(INFORMED):
            raise ValueError(f"the informed {slot}, {excerpt(value)}, must start with {INFORMED}")
        if GATES[number] != NONE:
            turn.changes[slot] = GATES[number], spaced(value)
    return turn


def _new_value(gate: str, value: str, gold: str, schema: Schema, *, strict: bool) -> str | None:
    if gate in CLOSED_VALUES:
        return gate
    if gate == COPY:
        return value
    if not value.startswith(INFORMED):
        return None if value == NONE else value
    informed = value.removeprefix(INFORMED).removeprefix(" ")
    if informed == NONE:
        return None
    # On the leaderboard, an empty value stands for every gold value.
    return schema.resolve(gold, informed) if informed or not strict else informed


def _judged(
    turns: Iterable[tuple[SubmittedTurn, State]], schema: Schema, *, strict: bool
) -> Iterator[tuple[SubmittedTurn, bool]]:
    held: dict[str, str] = {}
    dialogue = None
    for turn, gold in turns:
        if turn.number == "0" or (strict and turn.dialogue != dialogue):
            held = {}
        dialogue = turn.dialogue
        for slot, (gate, value) in turn.changes.items():
            new = _new_value(gate, value, gold.get(slot, NONE), schema, strict=strict)
            if new is not None:
                held[slot] = new
        pairs = ((gold.get(slot, NONE), held.get(slot, NONE)) for slot in schema.slots)
        yield turn, all(wanted == found or schema.accepts(wanted, found) for wanted, found in pairs)


def leaderboard_outcomes(
    turns: Sequence[SubmittedTurn], schema: Schema
) -> list[tuple[SubmittedTurn, bool]]:
    """Tell for each turn whether all slots are right, by the gold that the turn itself claims."""
    return list(_judged(((turn, turn.claimed_gold) for turn in turns), schema, strict=False))


def derived_gold(dialogues: Iterable[Dialogue], schema: Schema) -> Gold:
    """Return what an honest submission claims as its gold."""
    return {
        (dialogue.id, str(number)): labels.state
        for dialogue in dialogues
        for number, labels in enumerate(label(dialogue, schema))
    }


def annotated_gold(dialogues: Iterable[Dialogue], schema: Schema) -> Gold:
    """Return the states as annotated, in which a slot can be cleared again."""
    return {
        (dialogue.id, str(number)): state
        for dialogue in dialogues
        for number, state in enumerate(annotated_states(dialogue, schema.slots))
    }


def strict_outcomes(
    turns: Sequence[SubmittedTurn], gold: Gold, schema: Schema
) -> list[tuple[SubmittedTurn, bool]]:
    """Judge by the data set's `gold`: each of its turns at most once, in their true order."""
    given = {(turn.dialogue, turn.number): turn for turn in reversed(turns)}
    known = ((given[key], state) for key, state in gold.items() if key in given)
    return list(_judged(known, schema, strict=True))


def joint_goal(records: Sequence[Mapping[str, Any]], schema: Schema) -> float:
    """Return the leaderboard's figure, as a fraction."""
    turns = [read_turn(record, schema.slots) for record in records]
    return sum(right for _, right in leaderboard_outcomes(turns, schema)) / len(turns)
