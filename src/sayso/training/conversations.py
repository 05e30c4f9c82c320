"""Telling which rows of a table come from one conversation, though a bot repeats its lines."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from sayso.training.dialogues import CorpusDialogue

_TELLING_LETTERS = 25
"""People say shorter things, such as "How are you today?", in any number of conversations."""
_MOST_NEIGHBOURS = 4
"""A turn that comes before or after more different turns is a stock line."""


def letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))


def marks(context: Sequence[str], replies: Sequence[str]) -> Iterator[str]:
    """Yield what tells a conversation: its long turns, and pairs of short ones in a row."""
    earlier, last = list(map(letters, context)), list(map(letters, replies))
    pairs = [*pairwise(earlier), *((turn, reply) for turn in earlier[-1:] for reply in last)]
    short_pairs = (a + b for a, b in pairs if max(len(a), len(b)) <= _TELLING_LETTERS)
    return (mark for mark in (*earlier, *last, *short_pairs) if len(mark) > _TELLING_LETTERS)


def conversation_of(dialogue: CorpusDialogue) -> str:
    """A key shared by a conversation's copies, its beginnings, and other replies within it."""
    if dialogue.conversation:
        return dialogue.conversation
    context = dialogue.turns[:-1]
    telling = (mark for mark in marks(context, ()) if mark not in dialogue.stock)
    return next(telling, None) or letters("".join(context)) or "".join(context)


def _stock_lines(rows: Sequence[CorpusDialogue]) -> frozenset[str]:
    before: defaultdict[str, set[str]] = defaultdict(set)
    after: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        for end, (first, second) in enumerate(pairwise(row.turns), 2):
            before[letters(second)].add(first)
            if end < len(row.turns):  # Many systems may answer one context.
                after[letters(first)].add(second)
    crowded = (pair for side in (before, after) for pair in side.items())
    return frozenset(turn for turn, others in crowded if len(others) > _MOST_NEIGHBOURS)


def linked(rows: Sequence[CorpusDialogue]) -> list[CorpusDialogue]:
    """Note each row's stock lines, and join it to the rows that start from one of its turns.

    Rows that hold a sliding window of turns have different starts, and are still one conversation.
    """
    stock = _stock_lines(rows)
    rows = [replace(row, stock=stock.intersection(map(letters, row.turns))) for row in rows]
    keys = [conversation_of(row) for row in rows]
    parents = dict(zip(keys, keys, strict=True))

    def root(key: str) -> str:
        while parents[key] != key:
            parents[key] = parents[parents[key]]
            key = parents[key]
        return key

    for row, key in zip(rows, keys, strict=True):
        for mark in set(marks(row.turns, ())) - stock:
            if mark in parents:
                first, second = sorted((root(key), root(mark)))
                parents[second] = first
    return [replace(row, conversation=root(key)) for row, key in zip(rows, keys, strict=True)]
