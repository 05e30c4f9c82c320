"""What a tracker may see of a dialogue: the words, and the system's acts. No annotated state."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sayso.nlu.examples import Act, Dialogue
from sayso.nlu.state.schema import name_of
from sayso.nlu.state.wording import NONE, usual_value, words_of

_INFORMING = ("inform", "recommend", "select", "book")
_ANY_DOMAIN = "booking"
_LONG_NAMES = {
    "depart": "departure",
    "dest": "destination",
    "leave": "leaveat",
    "arrive": "arriveby",
    "price": "pricerange",
    **{name: f"book_{name}" for name in ("people", "day", "stay", "time")},
}


class Offer(NamedTuple):
    """An entry of the inform memory."""

    value: str
    """As the act has it, in lower case."""
    has_domain: bool
    """False for an act of the Booking domain, which fills the like-named slot of every domain."""


@dataclass(frozen=True)
class ObservedTurn:
    user: list[str]
    system: list[str | None]
    """The system's turn before it, with None for each word of a value in the memory."""
    memory: Mapping[str, Offer]

    def informed(self, slot: str) -> str:
        return usual_value(slot, self.memory[slot].value) if slot in self.memory else NONE


def occurrences(words: Sequence[str | None], value: str) -> list[tuple[int, int]]:
    """Find a value's words, as (first, last) positions."""
    wanted = words_of(value, rewrite=False)
    size = len(wanted)
    return [
        (index, index + size - 1)
        for index, word in enumerate(words if wanted else ())
        if word == wanted[0] and list(words[index : index + size]) == wanted
    ]


def _inform_memory(acts: Iterable[Act], slots: Sequence[str]) -> dict[str, Offer]:
    said: dict[str, str] = {}
    for act in acts:
        domain, _, kind = act.name.lower().partition("-")
        name, value = act.slot.lower(), act.value.lower().strip()
        if kind in _INFORMING and value not in ("", "?", NONE):
            for spelling in (name, _LONG_NAMES.get(name, name)):
                said.setdefault(f"{domain}-{spelling}", value)
    memory = {}
    for slot in slots if said else ():
        if value := said.get(slot.lower(), ""):
            memory[slot] = Offer(value, has_domain=True)
        elif value := _booked(said, slot):
            memory[slot] = Offer(value, has_domain=False)
    return memory


def _booked(said: Mapping[str, str], slot: str) -> str:
    name = name_of(slot).lower()
    # A booking's `day` is `book_day`, so it does not reach train-day.
    return "" if name in _LONG_NAMES else said.get(f"{_ANY_DOMAIN}-{name}", "")


def _without_values(text: str, memory: Mapping[str, Offer]) -> list[str | None]:
    words: list[str | None] = [*words_of(text)]
    for offer in memory.values():
        for first, last in occurrences(words, offer.value):
            words[first : last + 1] = [None] * (last + 1 - first)
    return words


def observe(dialogue: Dialogue, slots: Sequence[str]) -> list[ObservedTurn]:
    turns = []
    for exchange in dialogue.exchanges:
        memory = _inform_memory(exchange.acts, slots)
        system = _without_values(exchange.system, memory)
        turns.append(ObservedTurn(words_of(exchange.user), system, memory))
    return turns
