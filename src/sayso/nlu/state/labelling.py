"""TripPy's labels: for each turn, the gold state and how each slot got its value."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from sayso.errors import InputError
from sayso.nlu.examples import Dialogue
from sayso.nlu.state.schema import CLOSED_VALUES, COPY, INFORM, REFER, Schema, stands_for
from sayso.nlu.state.turns import ObservedTurn, observe, occurrences
from sayso.nlu.state.wording import NONE, joined, usual_value, words_of

_UNPOINTABLE = "unpointable"
_NEVER_REFERRED = ("hotel-stars", "hotel-internet", "hotel-parking")
_LIKE_BY_CHANCE = [{"hotel-book_stay", f"{place}-book_people"} for place in ("hotel", "restaurant")]


@dataclass
class TurnLabels:
    """Slots whose value or gate is `none` are left out."""

    state: dict[str, str] = field(default_factory=dict)
    """The leaderboard's gold. Unlike the annotation, it never forgets a slot."""
    gates: dict[str, str] = field(default_factory=dict)
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)
    """For `copy_value`: the first and last of the user's words."""
    sources: dict[str, str] = field(default_factory=dict)
    """For `refer`: the slot whose value is taken."""


def _fields(metadata: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for domain, parts in metadata.items():
        booked = (parts.get("book", {}).get("booked") or [{}])[0]
        for part, prefix in (("book", "book_"), ("semi", "")):
            for name, value in parts.get(part, {}).items():
                if name != "booked":
                    yield f"{domain}-{prefix}{name}", booked.get(name, value)


def annotations(dialogue: Dialogue) -> list[dict[str, str]]:
    """Return every field of the annotated state after each turn, those that are `none` too."""
    states = []
    for number, exchange in enumerate(dialogue.exchanges, 1):
        try:
            fields = _fields(exchange.metadata)
            states.append({slot: usual_value(slot, value.strip()) for slot, value in fields})
        except (AttributeError, KeyError, TypeError):
            raise InputError(
                f"The dialogue {dialogue.id}, after user turn {number}: `metadata` must map each "
                "domain to `semi` and `book`, and those must map slots to text."
            ) from None
    return states


def annotated_states(dialogue: Dialogue, slots: Sequence[str]) -> list[dict[str, str]]:
    """Return the data set's own state after each turn, without the slots that are `none`."""
    return [
        {slot: state[slot] for slot in slots if state.get(slot, NONE) != NONE}
        for state in annotations(dialogue)
    ]


def _span(turn: ObservedTurn, spellings: Sequence[str]) -> tuple[int, int] | None:
    found = (occurrences(turn.user, spelling) for spelling in spellings)
    return next((places[-1] for places in found if places), None)


def _source(slot: str, value: str, held: Mapping[str, str], schema: Schema) -> str | None:
    if slot in _NEVER_REFERRED or held.get(slot) == value:
        return None
    spellings, source = schema.spellings(value), None
    for other in schema.slots:
        if other == slot or other in _NEVER_REFERRED or {slot, other} in _LIKE_BY_CHANCE:
            continue
        if held.get(other) == value:
            return other
        if held.get(other) in spellings:
            source = other
    return source


class _Labeller:
    """Goes through a dialogue, remembering each slot's value and how it came by it."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._annotated: dict[str, str] = {}
        self._held: dict[str, str] = {}
        self._last_gates: dict[str, str] = {}

    def step(self, turn: ObservedTurn, annotated: Mapping[str, str]) -> TurnLabels:
        labels = TurnLabels()
        for slot in self._schema.slots:
            before = self._annotated.get(slot, NONE)
            now = annotated.get(slot, before)
            now = self._annotated[slot] = joined(words_of(now)) if self._schema.respell else now
            value = now if now != before else self._held.get(slot, NONE)
            if value != NONE:
                self._label(slot, value, turn, labels)
        labels.state = dict(self._held)
        return labels

    def _label(self, slot: str, value: str, turn: ObservedTurn, labels: TurnLabels) -> None:
        held, informed, variants = self._held, turn.informed(slot), self._schema.variants
        if value in CLOSED_VALUES:
            gate = value
        elif span := _span(turn, self._schema.spellings(value)):
            if slot in held and list(held.values()).count(value) > 1:
                return  # The words may be about any of the slots that hold this value.
            gate, labels.spans[slot] = COPY, span
        elif informed != NONE and stands_for(informed, " ".join(words_of(value)), variants):
            gate = INFORM
        elif source := _source(slot, value, held, self._schema):
            gate, labels.sources[slot] = REFER, source
        else:
            gate = _UNPOINTABLE
        if gate in (COPY, INFORM) or gate not in (_UNPOINTABLE, self._last_gates.get(slot)):
            labels.gates[slot] = gate
        else:
            labels.sources.pop(slot, None)
        held[slot], self._last_gates[slot] = value, gate


def label(dialogue: Dialogue, schema: Schema) -> list[TurnLabels]:
    labeller = _Labeller(schema)
    return list(map(labeller.step, observe(dialogue, schema.slots), annotations(dialogue)))


def unreachable_share(dialogues: Iterable[Sequence[TurnLabels]]) -> float:
    """Return the share of the changes of value that no gate can bring about."""
    missed = [
        slot not in now.gates
        for turns in dialogues
        for before, now in pairwise([TurnLabels(), *turns])
        for slot, value in now.state.items()
        if value != before.state.get(slot)
    ]
    return sum(missed) / max(1, len(missed))
