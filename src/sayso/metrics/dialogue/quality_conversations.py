"""What `quality` looks at in a whole conversation. Scoring and training both come here."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from sayso.metrics.dialogue.quality_signals import FLUENT, REAL, Models, light_signals
from sayso.stats.arrays import Floats
from sayso.stats.linear import Linear
from sayso.text.tokens import ngrams, words

CONVERSATION, LIGHT = "conversation", "light "
"""The name of its head, and what starts the names of the heads that read the light signals."""
MOST_TURNS = 40
_WORST_SHARE = 0.25


class Talk(NamedTuple):
    turns: Sequence[str]
    own: Collection[int]
    """The places of the system's turns. The last turn is one."""


class TalkSignals(NamedTuple):
    replies: Floats
    """The light signals of each of the system's turns."""
    whole: tuple[float, ...]

    def inputs(self, heads: Mapping[str, Linear]) -> list[float]:
        """What the conversation's head reads. The mean score of the replies comes first."""
        return [float(heads[f"{LIGHT}overall"](self.replies).mean()), *self.whole]

    def parts(self, heads: Mapping[str, Linear]) -> dict[str, float]:
        light = {name.removeprefix(LIGHT): head for name, head in heads.items() if LIGHT in name}
        found = {name: float(head(self.replies).mean()) for name, head in light.items()}
        return found | {"fluency": float(self.replies[:, FLUENT].mean() + 1) / 2}


def _log_length(turns: Sequence[Sequence[str]]) -> float:
    return math.log1p(fmean([len(turn) for turn in turns] or [0]))


def _signals(talk: Talk, light: Floats) -> TalkSignals:
    places = range(len(talk.turns) - len(light), len(talk.turns))
    is_own = np.array([index in talk.own for index in places])
    said = [words(talk.turns[index]) for index in places if index in talk.own]
    heard = [words(talk.turns[index]) for index in places if index not in talk.own]
    pairs = [pair for turn in said for pair in ngrams(turn, 2)]
    worst = np.sort(light[is_own, REAL])[: math.ceil(_WORST_SHARE * is_own.sum())]
    whole = (
        float(worst.mean()),
        # How well the user can follow on. With no such turn, the odds are even.
        fmean(light[~is_own, REAL].tolist() or [0.5]),
        len(set(pairs)) / len(pairs) if pairs else 1.0,
        math.log(len(light)),
        _log_length(said),
        _log_length(heard),
    )
    return TalkSignals(light[is_own], whole)


def talk_signals(models: Models, talks: Sequence[Talk]) -> list[TalkSignals]:
    """Each of the newest turns is read as a reply to those before it, whoever said it."""
    exchanges = [
        [
            (turns[:index], turns[index])
            for index in range(max(1, len(turns) - MOST_TURNS), len(turns))
        ]
        for turns, _ in talks
    ]
    rows = iter(light_signals(models, [exchange for some in exchanges for exchange in some]))
    return [
        _signals(talk, np.array([*islice(rows, len(some))]))
        for talk, some in zip(talks, exchanges, strict=True)
    ]
