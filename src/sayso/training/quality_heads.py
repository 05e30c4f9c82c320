"""Rated replies with their signals, and the fits of `quality`'s heads to them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from random import Random

import numpy as np

from sayso.datasets.catalogue import SAME_DIALOGUES
from sayso.metrics.dialogue.quality import Heads
from sayso.metrics.dialogue.quality_conversations import LIGHT
from sayso.metrics.dialogue.quality_signals import Signals
from sayso.stats.arrays import Codes, Flags, Floats
from sayso.stats.linear import Linear, fit_labels, fit_ranks
from sayso.training import corruption
from sayso.training.corpus import ASPECTS, RATING
from sayso.training.dialogues import CorpusDialogue

FEWEST_RATINGS = 20
_COLUMNS = {"overall": (RATING,), **ASPECTS}
_NAMED_PENALTY, _CONTENT_PENALTY, _IGNORED, _FLUENCY_PENALTY = 30.0, 4000.0, 1e15, 100.0
_FEWEST_WORDS_TO_DAMAGE = 5


def sister_sets(
    dialogues: Sequence[CorpusDialogue], holding: Callable[[CorpusDialogue], set[str]]
) -> list[set[str]]:
    """For each dialogue, name the first of each group of sister sets that it belongs to.

    A short one cannot be recognised, so it also belongs where most of its corpus does.
    """
    first = {name: names[0] for names in SAME_DIALOGUES for name in names}
    own = [{first[name] for name in holding(dialogue)} for dialogue in dialogues]
    sizes = Counter(dialogue.corpus for dialogue in dialogues)
    counts = Counter(
        (dialogue.corpus, name)
        for dialogue, names in zip(dialogues, own, strict=True)
        for name in names
    )
    usual = [pair for pair, count in counts.items() if 2 * count > sizes[pair[0]]]
    return [
        names | {name for corpus, name in usual if corpus == dialogue.corpus}
        for dialogue, names in zip(dialogues, own, strict=True)
    ]


def damaged_copy(reply: str, random: Random) -> str | None:
    """Scramble or stutter a reply, but for its last mark, which would give the damage away."""
    body = reply.rstrip(".!? ")
    if len(body.split()) < _FEWEST_WORDS_TO_DAMAGE:
        return None
    damage = corruption.shuffled if random.random() < 0.7 else corruption.with_spans_repeated
    return damage(body, random) + reply[len(body) :]


def ratings_of(dialogues: Sequence[CorpusDialogue], head: str) -> Floats:
    def rating(dialogue: CorpusDialogue) -> float:
        found = (dialogue.ratings[name] for name in _COLUMNS[head] if name in dialogue.ratings)
        return next(found, np.nan)

    return np.array([rating(dialogue) for dialogue in dialogues])


@dataclass(frozen=True)
class RatedReplies:
    dialogues: Sequence[CorpusDialogue]
    corpora: Codes
    signals: Signals
    liked: Flags
    """Whether a reply is rated at least as well as the middle one of its corpus."""
    damaged: Floats
    """The states of damaged copies of some of the liked replies."""
    damaged_from: Codes
    is_public: bool
    """Across the public sets, what a reply is about does not tell its rating, and is ignored."""

    def fit(self, rows: Flags, start: Heads) -> Heads:
        """A head with too few examples among the rows stays as it is in `start`."""
        fitted = dict(start)
        whole = self.signals.states[rows & self.liked]
        damaged = self.damaged[rows[self.damaged_from]]
        if len(whole) and len(damaged):
            states = np.concatenate([whole, damaged])
            labels = (np.arange(len(states)) < len(whole)).astype(float)
            earlier = start.get("fluency") or Linear.blank(states)
            fitted["fluency"] = fit_labels(states, labels, _FLUENCY_PENALTY, earlier)
        if "fluency" not in fitted:
            return fitted
        inputs = self.signals.inputs(fitted["fluency"](self.signals.states))
        penalties, width = [_NAMED_PENALTY] * inputs.shape[1], self.signals.content.shape[1]
        penalties[-width:] = [_IGNORED if self.is_public else _CONTENT_PENALTY] * width
        light = self.signals.light
        readings = {"": (inputs, penalties), LIGHT: (light, [_NAMED_PENALTY] * light.shape[1])}
        for head, (prefix, (read, held)) in product(_COLUMNS, readings.items()):
            ratings = ratings_of(self.dialogues, head)
            used = rows & ~np.isnan(ratings)
            if used.sum() >= FEWEST_RATINGS // 2:
                earlier = start.get(prefix + head) or Linear.blank(read[used])
                fitted[prefix + head] = fit_ranks(
                    read[used], ratings[used], self.corpora[used], held, earlier
                )
        return fitted
