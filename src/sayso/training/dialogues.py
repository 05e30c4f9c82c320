"""A corpus's conversations, and the exchanges that they hold."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class CorpusDialogue:
    turns: tuple[str, ...]
    """Oldest first, with two speakers taking turns."""
    corpus: str = ""
    facts: tuple[str, ...] = ()
    """What the last turn's speaker draws on, such as a persona."""
    alternatives: tuple[str, ...] = ()
    """Other good replies in place of the last turn."""
    wrong_replies: tuple[str, ...] = ()
    """Replies that are on topic but wrong, in place of the last turn."""
    ratings: Mapping[str, float] = field(default_factory=dict)
    """From the row that the last turn came from, by the name of their column, such as `label`."""
    turn_ratings: tuple[float | None, ...] = ()
    """One for each turn, where the corpus rates them all."""
    conversation: str = ""
    """For a row of a table, a key that it shares with the other rows from its conversation."""
    stock: frozenset[str] = field(default=frozenset(), repr=False)
    """The letters of those of its turns that stand in many conversations, such as a greeting."""
    citing_turns: tuple[int, ...] = field(default=(), repr=False)
    """The places of the turns that draw on a fact whose text the corpus does not hold."""


class CorpusExchange(NamedTuple):
    context: tuple[str, ...]
    response: str
    facts: tuple[str, ...] = ()


def exchanges(dialogues: Iterable[CorpusDialogue]) -> list[CorpusExchange]:
    """Pair each turn but the first with the turns before it."""
    return [
        CorpusExchange(
            dialogue.turns[:index],
            dialogue.turns[index],
            dialogue.facts if (len(dialogue.turns) - index) % 2 else (),
        )
        for dialogue in dialogues
        for index in range(1, len(dialogue.turns))
    ]
