"""A job's leading dialogues as numbered turns, for the recipes that work on frozen vectors.

They all take the same dialogues, so that a corpus is encoded once for all of them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from sayso.metrics.dialogue.frozen import MAX_TURNS, FrozenMetric
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import HeldOutResult, Job
from sayso.training.negatives import RandomReplies, SimilarInMeaning
from sayso.training.vector_cache import corpus_vectors

_TRAINING_TURNS = 30_000
_CHECKING_TURNS = 1_800
_SMALLEST_POOL = 100


def leading(dialogues: Sequence[CorpusDialogue], turns: int) -> list[list[CorpusDialogue]]:
    """Take about that many turns, evenly from each corpus for as long as it lasts."""
    corpora: dict[str, list[CorpusDialogue]] = {}
    for dialogue in dialogues:
        corpora.setdefault(dialogue.corpus, []).append(dialogue)
    taken = []
    smallest_first = sorted(
        corpora.values(), key=lambda part: sum(len(dialogue.turns) for dialogue in part)
    )
    for number, corpus in enumerate(smallest_first):
        share, part, used = max(1, turns / (len(corpora) - number)), [], 0
        for dialogue in corpus:
            if used >= share:
                break
            kept = {
                "turns": dialogue.turns[-MAX_TURNS:],
                "turn_ratings": dialogue.turn_ratings[-MAX_TURNS:],
            }
            part.append(replace(dialogue, **kept))  # type: ignore[arg-type]
            used += len(part[-1].turns)
        taken.append(part)
        turns -= used
    return taken


class TurnTable:
    """A wrong reply is a reply from the right one's corpus.

    An opening turn, or another corpus's style, would give itself away without the context.
    """

    def __init__(self, corpora: Sequence[Sequence[CorpusDialogue]], metric: FrozenMetric) -> None:
        self._metric = metric
        self.texts: list[str] = []
        self.dialogues: list[range] = []
        self.replies: list[int] = []
        pools: list[range] = []
        for corpus in corpora:
            for dialogue in corpus:
                self.dialogues.append(range(len(self.texts), len(self.texts) + len(dialogue.turns)))
                self.replies += self.dialogues[-1][1:]
                self.texts += dialogue.turns
            pool = range(len(pools), len(self.replies))
            pools += [pool] * len(pool)
        # Pools count replies, where everything else counts turns.
        self._pools = [pool if len(pool) >= _SMALLEST_POOL else range(len(pools)) for pool in pools]
        self.reply_numbers = {place: number for number, place in enumerate(self.replies)}
        self._any = cache(lambda pool: RandomReplies([self.texts[self.replies[n]] for n in pool]))
        self._similar = cache(self._similar_sampler)

    def encode(self, texts: Sequence[str]) -> Tensor:
        return corpus_vectors(self._metric.encoder, texts).to(self._metric.hardware.torch_device())

    @cached_property
    def vectors(self) -> Tensor:
        return self.encode(self.texts)

    def _similar_sampler(self, pool: range) -> SimilarInMeaning:
        places = self.replies[pool.start : pool.stop]
        return SimilarInMeaning([self.texts[place] for place in places], self.vectors[places])

    def _pool(self, place: int) -> tuple[range, int]:
        pool = self._pools[self.reply_numbers[place]]
        return pool, self.reply_numbers[place] - pool.start

    def any_other(self, place: int, random: Random) -> int:
        pool, right = self._pool(place)
        return self.replies[pool[self._any(pool).draw(right, random)]]

    def similar_other(self, place: int, random: Random) -> int:
        pool, right = self._pool(place)
        return self.replies[pool[self._similar(pool).weighted(right, random)]]

    def wrong_among(self, place: int, places: Sequence[int]) -> list[int]:
        """Return the positions, in a list of replies, of those that could be wrong ones."""
        pool, right = self._pool(place)[0], self.texts[place]
        return [
            position
            for position, other in enumerate(places)
            if self.reply_numbers[other] in pool and self.texts[other] != right
        ]

    def fixed_others(self, draw: Callable[[int, Random], int]) -> list[int]:
        """A wrong reply for each reply, the same at every call."""
        random = Random(0)
        return [draw(place, random) for place in self.replies]


class Tables(NamedTuple):
    train: TurnTable
    validation: TurnTable
    held_out: TurnTable


def turn_tables(metric: FrozenMetric, job: Job) -> Tables:
    return Tables(
        TurnTable(leading(job.dialogues, job.limit(_TRAINING_TURNS)), metric),
        TurnTable(leading(job.validation, _CHECKING_TURNS), metric),
        TurnTable(leading(job.held_out, _CHECKING_TURNS), metric),
    )


def contrast_loss(right: Tensor, wrong: Tensor) -> Tensor:
    """Binary cross-entropy of logits, with the two classes weighing the same."""
    softplus = torch.nn.functional.softplus
    return (softplus(-right).mean() + softplus(wrong).mean()) / 2


def preference(task: str, right: Tensor, wrong: Tensor) -> HeldOutResult:
    """How often the right one of a pair scores higher. A tie counts half."""
    share = float(((right - wrong).sign().mean().detach() + 1) / 2)
    return HeldOutResult(task, "pairwise_accuracy", share, 0.5, len(right))


def lowest_cosine(replies: Tensor, others: Tensor) -> dict[str, float]:
    """The foot of RUBER's referenced scale, whose top is the cosine of a text with itself."""
    return {
        "lowest_cosine": round(min(0.99, float(torch.cosine_similarity(replies, others).min())), 4)
    }
