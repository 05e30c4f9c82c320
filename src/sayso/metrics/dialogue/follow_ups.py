"""What a listener might say next, for each of FED's qualities."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sayso.errors import InputError, did_you_mean, excerpt
from sayso.io.source import Source
from sayso.io.table import normal_name


class FollowUps(NamedTuple):
    positive: tuple[str, ...]
    negative: tuple[str, ...]


# Beginnings that sentences share are computed once, so these are short and begin alike.
_PAIRS = {
    "interesting": ("How fascinating!", "How dull."),
    "engaging": ("Please go on!", "Please stop."),
    "specific": ("I never knew that.", "That is vague."),
    "relevant": ("Yes, exactly.", "What? Who asked?"),
    "correct": ("Yes, right.", "No, you misread."),
    "semantically_appropriate": ("Fair enough.", "What nonsense."),
    "understandable": ("Oh, I see.", "What do you mean?"),
    "fluent": ("Well said.", "What gibberish."),
    "coherent": ("I follow you.", "I am lost."),
    "error_recovery": ("No problem.", "Wrong again."),
    "consistent": ("I believe you.", "You said otherwise."),
    "diverse": ("That is new.", "You said that already."),
    "depth": ("That is deep.", "That is shallow."),
    "likeable": ("You are sweet.", "You are rude."),
    "understand": ("You get me.", "You are not listening."),
    "flexible": ("You are versatile.", "You are stubborn."),
    "informative": ("I learned a lot.", "I learned nothing."),
    "inquisitive": ("Good question.", "You never ask."),
}
DEFAULT = {quality: FollowUps((good,), (bad,)) for quality, (good, bad) in _PAIRS.items()}
_SHAPE = '{"turn": {"interesting": {"positive": ["..."], "negative": ["..."]}}}'


def _entries(value: Any, place: str) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict):
        raise InputError(f"{place}: found {excerpt(value)}. The file should be like {_SHAPE}.")
    return iter(value.items())


def _follow_ups(value: Any, place: str) -> FollowUps:
    sides: dict[str, tuple[str, ...]] = dict.fromkeys(FollowUps._fields, ())
    for side, texts in _entries(value, place):
        if side not in sides:
            raise InputError(f"{place}: expected positive or negative, found {excerpt(side)}.")
        if not isinstance(texts, list) or not all(isinstance(t, str) and t.strip() for t in texts):
            raise InputError(f"{place}: {side} must be a list of sentences, not {excerpt(texts)}.")
        sides[side] = tuple(texts)
    if not any(sides.values()):
        raise InputError(f"{place} has no follow-ups. Give some, or leave the quality out.")
    return FollowUps(**sides)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys = [key for key, _ in pairs]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise ValueError(f"{excerpt(repeated[0])} is given twice")
    return dict(pairs)


def read_follow_ups(path: str) -> Mapping[str, FollowUps]:
    """Read level, then quality, then sentences. A level's name is only a heading."""
    source = Source(path)
    with source.text() as stream:
        text = stream.read()
    try:
        levels = json.loads(text, object_pairs_hook=_without_repeats)
    except (RecursionError, ValueError) as error:
        raise InputError(f"{source.name} is not a JSON file of follow-ups: {error}.") from None
    found: dict[str, FollowUps] = {}
    for level, qualities in _entries(levels, source.name):
        for name, value in _entries(qualities, f"{source.name}, {excerpt(level)}"):
            quality, place = normal_name(name), f"{source.name}, {excerpt(name)}"
            if quality not in DEFAULT:
                raise InputError(
                    f"{place} is not one of FED's qualities.{did_you_mean(quality, DEFAULT)} "
                    f"The file should be like {_SHAPE}."
                )
            if quality in found:
                raise InputError(f"{place} is given twice. Put its follow-ups together.")
            found[quality] = _follow_ups(value, place)
    if not found:
        raise InputError(f"{source.name} has no follow-ups. It should be like {_SHAPE}.")
    return found
