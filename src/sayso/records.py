"""The one record that every reader produces and every metric scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

TEXT_FIELDS = ("response", "context", "source", "references")
KEY_FIELDS = ("system", "item", "id")
FIELDS = TEXT_FIELDS + KEY_FIELDS


class Turn(str):
    """The text of one turn of a conversation, with its `speaker` where that is known."""

    speaker: str | None

    def __new__(cls, text: str, speaker: str | None = None) -> Self:
        turn = super().__new__(cls, text)
        turn.speaker = speaker
        return turn


def _texts(value: str | Iterable[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


@dataclass(frozen=True, slots=True)
class Record:
    """A response, and what it is judged against.

    `context` holds earlier turns, oldest first; `source` holds the passages that the response must
    agree with. These and `references` take one text or several, and are stored as tuples.
    """

    response: str = ""
    context: Sequence[str] = ()
    source: Sequence[str] = ()
    references: Sequence[str] = ()
    system: str | None = None
    item: str | None = None
    id: str | None = None

    def __post_init__(self) -> None:
        if type(self.context) is not tuple or self.context:
            turns = [one if isinstance(one, Turn) else Turn(one) for one in _texts(self.context)]
            object.__setattr__(self, "context", tuple(turns))
        if type(self.source) is not tuple:
            object.__setattr__(self, "source", _texts(self.source))
        if type(self.references) is not tuple:
            object.__setattr__(self, "references", _texts(self.references))

    def only(self, fields: Iterable[str]) -> "Record":
        """Return a copy with the other fields empty."""
        return Record(**{field: getattr(self, field) for field in fields})


def characters_in(record: Record) -> int:
    return sum(map(len, (record.response, *record.context, *record.source, *record.references)))


def speaker_of(turn: str) -> str | None:
    return turn.speaker if isinstance(turn, Turn) else None


def alternating(turns: Iterable[str]) -> list[str]:
    """Join what one speaker says in a row into one turn."""
    runs = ((speaker, list(group)) for speaker, group in groupby(turns, key=speaker_of))
    return [turn for speaker, said in runs for turn in ([" ".join(said)] if speaker else said)]
