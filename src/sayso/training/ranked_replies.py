"""Replies to one context that people put in order, and a linear ranker that learns the order."""

from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from sayso.stats.arrays import Codes, Floats
from sayso.stats.linear import Linear, fit_labels
from sayso.training.conversations import conversation_of
from sayso.training.corpus import RANK
from sayso.training.dialogues import CorpusDialogue

FOLDS = 5
_PENALTY = 20.0


class Rankings(NamedTuple):
    replies: list[CorpusDialogue]
    pairs: Codes
    """Rows of two places in `replies`, the better reply first."""
    folds: Codes
    """For each pair. A conversation's pairs are all in one."""


def rankings(dialogues: Iterable[CorpusDialogue], most_replies: int) -> Rankings:
    """Pair the replies to one context in one corpus. The lower rank is the better."""
    siblings: dict[tuple[str, ...], list[CorpusDialogue]] = {}
    for dialogue in dialogues:
        if RANK in dialogue.ratings:
            siblings.setdefault((dialogue.corpus, *dialogue.turns[:-1]), []).append(dialogue)
    replies, pairs = list[CorpusDialogue](), list[tuple[int, int]]()
    for group in siblings.values():
        own = [
            (first, second)
            for (first, better), (second, worse) in permutations(enumerate(group, len(replies)), 2)
            if better.ratings[RANK] < worse.ratings[RANK] and better.turns != worse.turns
        ]
        if own and len(replies) < most_replies:
            replies += group
            pairs += own
    conversations = [conversation_of(replies[better]) for better, _ in pairs]
    folds = np.unique(conversations, return_inverse=True)[1] % FOLDS
    return Rankings(replies, np.array(pairs, np.intp).reshape(-1, 2), folds)


def fit_ranker(features: Floats, pairs: Codes, standardised: int) -> Linear:
    """Minimise the pairwise softmax loss, and put the average ranked reply at one half.

    Features after the first `standardised` keep their scale, so a unit vector counts as one.
    """
    start = Linear.blank(features[np.unique(pairs)])
    start.spread[standardised:] = 1
    gaps = features[pairs[:, 0]] - features[pairs[:, 1]]
    # Each pair goes in both ways round, so that the intercept stays at zero.
    inputs, labels = start.centre + np.concatenate([gaps, -gaps]), np.repeat([1.0, 0.0], len(gaps))
    return fit_labels(inputs, labels, _PENALTY, start)


def share_in_order(scores: Sequence[float] | Floats, pairs: Codes) -> float:
    """A tie counts half."""
    better, worse = np.asarray(scores)[pairs].T
    return float(np.mean((np.sign(better - worse) + 1) / 2))


def cross_validated(features: Floats, ranked: Rankings, standardised: int) -> float:
    """The share of pairs put in order by a ranker that saw nothing of their conversation."""
    shares = np.zeros(len(ranked.pairs))
    for held in (ranked.folds == fold for fold in range(FOLDS)):
        ranker = fit_ranker(features, ranked.pairs[~held], standardised)
        shares[held] = share_in_order(ranker(features), ranked.pairs[held])
    return float(shares.mean())
