"""The replies of a corpus that people have rated."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from sayso.errors import InputError
from sayso.notices import notice
from sayso.stats.correlation import chance_level, correlate
from sayso.training.conversations import conversation_of
from sayso.training.corpus import RATING
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import HeldOutResult, Job


class RatedReply(NamedTuple):
    context: tuple[str, ...]
    response: str
    rating: float
    references: tuple[str, ...]
    conversation: str


def _rated(dialogues: Sequence[CorpusDialogue], column: str | None) -> Iterator[RatedReply]:
    for one in dialogues:
        last = len(one.turns) - 1
        ratings = [(last, one.ratings.get(column))] if column else [*enumerate(one.turn_ratings)]
        for at, rating in ratings:
            if at and rating is not None:
                references = one.alternatives if at == last else ()
                yield RatedReply(
                    one.turns[:at], one.turns[at], rating, references, conversation_of(one)
                )


def rated_replies(name: str, job: Job, limit: int) -> list[list[RatedReply]]:
    """Those to train on, to validate on and to report on.

    The ratings are --human's, or else `label`, or else a corpus's own, and are taken as one scale.
    """
    parts = job.dialogues, job.validation, job.held_out
    columns = {column for part in parts for one in part for column in one.ratings}
    column = next((one for one in (RATING, "label") if one in columns), None)
    if column == "label":
        notice(f"{name} takes the column `label` as its ratings. Name another with --human.")
    sizes = job.limit(limit), limit, limit
    found = [[*islice(_rated(part, column), size)] for part, size in zip(parts, sizes, strict=True)]
    if not any(found):
        raise InputError(f"{name} learns from people's ratings. Name their column with --human.")
    if any(len({one.rating for one in part}) < 2 for part in found):
        raise InputError(
            f"{name} needs ratings that differ, among the conversations that it trains on, "
            f"validates on and reports on, and has {', '.join(str(len(one)) for one in found)} "
            "rated replies in those. Give more."
        )
    return found


def agreement(
    task: str, statistic: str, scores: Sequence[float], rated: Sequence[float]
) -> HeldOutResult:
    value = correlate(statistic, np.array(scores, float), np.array(rated, float))
    chance = chance_level(statistic)
    return HeldOutResult(task, statistic, chance if np.isnan(value) else value, chance, len(rated))
