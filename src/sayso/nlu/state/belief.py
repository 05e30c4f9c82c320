"""The state as a tracker holds it: updated by gates, and described to the heads as features."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sayso.nlu.state.schema import COPY, INFORM, REFER, Schema, domain_of, stands_for
from sayso.nlu.state.turns import ObservedTurn
from sayso.nlu.state.wording import DONT_CARE, joined

SLOT_FEATURES, DOMAIN_FEATURES = 7, 12
FILLED, INFORMED_NOW = 0, 1
"""The two features that TripPy has. The others tell what its long history would."""

Features = NDArray[np.float32]


class Decision(NamedTuple):
    """What a turn does to one slot."""

    gate: str
    span: tuple[int, int] | None = None
    """For `copy_value`: the first and last of the user's words."""
    sources: Sequence[str] = ()
    """For `refer`: slots, likeliest first. The first that has a value gives it."""


class Value(NamedTuple):
    text: str
    is_informed: bool = False
    """Whether it came from the system's acts, directly or by way of another slot."""


def _is_named(domain: str, words: Sequence[str | None]) -> bool:
    return domain.lower() in words or f"{domain.lower()}s" in words


class Belief:
    def __init__(self, schema: Schema) -> None:
        self.values: dict[str, Value] = {}
        self._schema, self._turn = schema, 0
        self._changed: dict[str, int] = {}
        # For each domain, the last turn in which it was changed, named, and informed about.
        self._seen: tuple[dict[str, int], ...] = ({}, {}, {})

    def _recency(self, turns: Mapping[str, int], key: str) -> float:
        return 1 / (self._turn - turns[key]) if key in turns else 0.0

    def features(self, turn: ObservedTurn) -> tuple[Features, Features]:
        """Describe each slot and each domain, before this turn's update."""
        schema = self._schema
        slots = np.zeros((len(schema.slots), SLOT_FEATURES), np.float32)
        for index, slot in enumerate(schema.slots):
            held, offer = self.values.get(slot), turn.memory.get(slot)
            if held or offer:
                slots[index] = (
                    held is not None,
                    offer is not None,
                    offer is not None and offer.has_domain,
                    bool(held and offer and stands_for(offer.value, held.text, schema.variants)),
                    held is not None and held.text == DONT_CARE,
                    self._recency(self._changed, slot),
                    self._changed.get(slot) == self._turn - 1,
                )
        informed = self._informed_domains(turn)
        latest = [max(turns.values(), default=-1) for turns in self._seen]
        domains = [
            (
                _is_named(domain, turn.user),
                _is_named(domain, turn.system),
                domain in informed,
                bool(informed),
                self._turn == 0,
                domain in self._seen[0],
                *(self._recency(turns, domain) for turns in self._seen),
                *(seen.get(domain) == last for seen, last in zip(self._seen, latest, strict=True)),
            )
            for domain in schema.domains
        ]
        return slots, np.array(domains, np.float32)

    @staticmethod
    def _informed_domains(turn: ObservedTurn) -> set[str]:
        return {domain_of(slot) for slot, offer in turn.memory.items() if offer.has_domain}

    def _set(self, slot: str, value: Value) -> None:
        if slot not in self.values or self.values[slot].text != value.text:
            self._changed[slot] = self._seen[0][domain_of(slot)] = self._turn
        self.values[slot] = value

    def update(self, turn: ObservedTurn, decisions: Mapping[str, Decision]) -> dict[str, Decision]:
        """Apply a turn's decisions, references last, and return those that could be applied."""
        applied = {}
        for slot, (gate, span, sources) in sorted(
            decisions.items(), key=lambda pair: pair[1].gate == REFER
        ):
            source = next(
                (source for source in sources if source != slot and source in self.values), None
            )
            if gate == COPY and span:
                self._set(slot, Value(joined(turn.user[span[0] : span[1] + 1])))
            elif gate == INFORM and slot in turn.memory:
                self._set(slot, Value(turn.informed(slot), is_informed=True))
            elif gate == REFER and source:
                self._set(slot, self.values[source])
            elif gate in (COPY, INFORM, REFER):
                continue
            else:
                self._set(slot, Value(gate))
            applied[slot] = Decision(gate, span, [source] if source else ())
        for domain in self._schema.domains:
            if _is_named(domain, turn.user):
                self._seen[1][domain] = self._turn
        self._seen[2].update(dict.fromkeys(self._informed_domains(turn), self._turn))
        self._turn += 1
        return applied
