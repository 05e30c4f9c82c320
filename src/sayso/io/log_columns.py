"""Finding a table's chat log, and whether it holds the responses or only comes before them."""

import re
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from sayso.io.chat import ends_with_reply, is_conversation, read_conversation
from sayso.io.logs.layout import Log, Sample
from sayso.io.table import cell_at, normal_name

QUESTION_NAMES = ("user_input", "input", "prompt", "contents")
"""Such a column holds a list of messages, or one question."""
_OTHER_NAMES = ("conversations", "conversation", "turns", *QUESTION_NAMES)
_PROSE = re.compile(r"^you\b|\s.*[.!?:]$|[。\n]|(\S+\s+){8}", re.IGNORECASE)


class PlacedLog(NamedTuple):
    log: Log
    field: Literal["response", "context"]
    is_certain: bool = True
    """If not, another column for that field is as likely."""


def _has_more_than_turns(sample: Sample, column: str) -> bool:
    for row in sample.table:
        if is_conversation(cell := row.cells.get(column)):
            chat = read_conversation(cell)
            if chat.passages or chat.calls or chat.instructions:
                return True
    return False


def _under_another_name(
    sample: Sample, free: Collection[str], found: Mapping[str, list[tuple[str, ...]]]
) -> PlacedLog | None:
    """These names count only where they take no other column's place."""
    for column in filter(None, map(sample.column, _OTHER_NAMES)):
        if column not in free or not is_conversation(first := sample.first_value(column)):
            continue
        if not found.get("response"):
            if normal_name(column) not in QUESTION_NAMES or read_conversation(first).replies:
                return PlacedLog(Log(column), "response")
        elif (
            found.get("context", [(column,)]) == [(column,)]
            and not ends_with_reply(first)
            and _has_more_than_turns(sample, column)
        ):
            return PlacedLog(Log(column), "context")
    return None


def place_log(
    sample: Sample,
    known: Log | None,
    free: Collection[str],
    found: Mapping[str, list[tuple[str, ...]]],
    chosen: Mapping[str, tuple[str, ...]],
) -> PlacedLog | None:
    """A log holds the response, unless it stops before a reply that is in another column.

    `known` is where the table's format keeps its log. `found` has the other columns' fields.
    """
    response = chosen.get("response")
    if known and known.answer:
        if response == (known.answer,) or (response is None and not found.get("response")):
            return PlacedLog(known, "response")
        if known.messages is None:
            return None
    if response:
        filled = filter(None, (cell_at(row.cells, response[0]) for row in sample.table))
        if is_conversation(next(filled, None)):
            return PlacedLog(Log(response[0]), "response")
    named = (column for column in free if normal_name(column) == "messages")
    if (column := known.messages if known else next(named, None)) is None:
        return None if response == () else _under_another_name(sample, free, found)
    if response is None and (
        not found.get("response") or ends_with_reply(sample.first_value(column))
    ):
        return PlacedLog(Log(column), "response", is_certain=False)
    return None if "context" in chosen else PlacedLog(Log(column), "context", is_certain=False)


def holds_prompts(sample: Sample, column: str) -> bool:
    """Tell a system prompt from a system's name. Many logs call the prompt `system`."""
    cell = sample.first_value(column)
    return isinstance(cell, list) or bool(_PROSE.search(str(cell).strip()[:2000]))
