"""The slots of a state, and which spellings count as the same value."""

from collections.abc import Mapping, Sequence

from sayso.nlu.state.wording import DONT_CARE, FALSE, NONE, TRUE, runs, spaced

COPY, REFER, INFORM = "copy_value", "refer", "inform"
GATES = (NONE, DONT_CARE, COPY, TRUE, FALSE, REFER, INFORM)
"""What a turn does to a slot. A submission gives a gate's position here."""
CLOSED_VALUES = (NONE, DONT_CARE, TRUE, FALSE)
"""The values that are gates themselves."""
INFORMED = "§§"
"""In a submission, the mark of a value that came from the system's acts."""


def domain_of(slot: str) -> str:
    return slot.partition("-")[0]


def name_of(slot: str) -> str:
    return slot.partition("-")[2]


def _near(first: str, other: str) -> bool:
    """Whether either one's words are a run of the other's. No words are a run of anything."""
    shorter, longer = sorted((runs(first), runs(other)), key=len)
    size = len(shorter)
    return any(longer[index : index + size] == shorter for index in range(len(longer) - size + 1))


def stands_for(informed: str, value: str, variants: Mapping[str, Sequence[str]]) -> bool:
    """Whether what the system said means a value. Part of a value or of a variant is enough."""
    if _near(informed, value):
        return True
    if informed in variants:
        return any(_near(way, value) for way in variants[informed])
    return any(_near(way, informed) for way in variants.get(value, ()))


class Schema:
    def __init__(
        self, slots: Sequence[str], variants: Mapping[str, Sequence[str]], *, respell: bool = False
    ) -> None:
        """`variants` is TripPy's `label_maps`: other ways to say a value.

        `respell` spells annotated values as turns are spelled, so that `7 PM` is found in one.
        MultiWOZ's values must stay as they are, since they are the leaderboard's gold.
        """
        self.slots, self.variants, self.respell = tuple(slots), variants, respell
        self.domains = tuple(dict.fromkeys(map(domain_of, slots)))
        self._spaced = {spaced(key): list(map(spaced, ways)) for key, ways in variants.items()}

    def spellings(self, value: str) -> list[str]:
        return [value, *self.variants.get(value, ())]

    def resolve(self, gold: str, informed: str) -> str:
        """Give the gold value if an informed one stands for it, else that one; both `spaced`."""
        gold, informed = spaced(gold), spaced(informed)
        return gold if stands_for(informed, gold, self._spaced) else informed

    def accepts(self, gold: str, value: str) -> bool:
        """Whether a value is the gold one, or one of its variants."""
        gold, value = spaced(gold), spaced(value)
        return gold == value or (gold not in CLOSED_VALUES and value in self._spaced.get(gold, ()))
