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
    for dialogue in dialogues:
        last = len(dialogue.turns) - 1
        ratings = (
            [(last, dialogue.ratings.get(column))]
            if column
            else [*enumerate(dialogue.turn_ratings)]
        )
        for index, rating in ratings:
            if index and rating is not None:
                references = dialogue.alternatives if index == last else ()
                yield RatedReply(
                    dialogue.turns[:index],
                    dialogue.turns[index],
                    rating,
                    references,
                    conversation_of(dialogue),
                )


def rated_replies(name: str, job: Job, limit: int) -> list[list[RatedReply]]:
    """Those to train on, to validate on and to report on.

    The ratings are --human's, or else `label`, or else a corpus's own, and are taken as one scale.
    """
    parts = job.dialogues, job.validation, job.held_out
    columns = {column for part in parts for dialogue in part for column in dialogue.ratings}
    column = next((column for column in (RATING, "label") if column in columns), None)
    if column == "label":
        notice(f"{name} takes the column `label` as its ratings. Name another with --human.")
    sizes = job.limit(limit), limit, limit
    found = [[*islice(_rated(part, column), size)] for part, size in zip(parts, sizes, strict=True)]
    if not any(found):
        raise InputError(f"{name} learns from people's ratings. Name their column with --human.")
    if any(len({reply.rating for reply in part}) < 2 for part in found):
        raise InputError(
            f"{name} needs ratings that differ, among the conversations that it trains on, "
            f"validates on and reports on, and has {', '.join(str(len(part)) for part in found)} "
            "rated replies in those. Give more."
        )
    return found


def agreement(
    task: str, statistic: str, scores: Sequence[float], rated: Sequence[float]
) -> HeldOutResult:
    value = correlate(statistic, np.array(scores, float), np.array(rated, float))
    chance = chance_level(statistic)
    return HeldOutResult(task, statistic, chance if np.isnan(value) else value, chance, len(rated))
