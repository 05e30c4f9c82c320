"""Fitting the head of `quality` that judges a whole conversation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sayso.datasets.catalogue import DATASETS, SAME_DIALOGUES
from sayso.metrics.dialogue.quality import Heads
from sayso.metrics.dialogue.quality_conversations import Talk, TalkSignals, talk_signals
from sayso.metrics.dialogue.quality_signals import Models
from sayso.stats.arrays import Flags, Floats
from sayso.stats.linear import Linear, fit_ranks
from sayso.training.dialogues import CorpusDialogue
from sayso.training.quality_heads import FEWEST_RATINGS, ratings_of

_PRIOR_WEIGHT, _PRIOR_GAIN = 0.3, 5.7
_PENALTY = 1000.0
"""The belief that a conversation is as good as its mean reply counts as this many rated ones."""


def rates_whole_dialogue(dialogue: CorpusDialogue) -> bool:
    return dialogue.corpus in DATASETS and DATASETS.get(dialogue.corpus).whole_dialogues


@dataclass(frozen=True)
class RatedConversations:
    dialogues: Sequence[CorpusDialogue]
    signals: Sequence[TalkSignals]

    @classmethod
    def measure(cls, models: Models, dialogues: Sequence[CorpusDialogue]) -> "RatedConversations":
        talks = [
            Talk(dialogue.turns, range(len(dialogue.turns) - 1, -1, -2)) for dialogue in dialogues
        ]
        return cls(dialogues, talk_signals(models, talks))

    @property
    def groups(self) -> list[str]:
        """For each, the first of its data set's sisters, by which a fit without them is named."""
        first = {name: names[0] for names in SAME_DIALOGUES for name in names}
        return [first.get(dialogue.corpus, dialogue.corpus) for dialogue in self.dialogues]

    def inputs(self, heads: Heads) -> Floats:
        return np.array([signals.inputs(heads) for signals in self.signals])

    def fit(self, heads: Heads, rows: Flags) -> Linear:
        """With too few rows, the head ranks conversations by their mean reply."""
        inputs = self.inputs(heads)
        weights = np.zeros(inputs.shape[1])
        weights[0] = _PRIOR_WEIGHT
        prior = replace(Linear.blank(inputs), weights=weights, gain=_PRIOR_GAIN)
        if rows.sum() < FEWEST_RATINGS:
            return prior
        _, corpora = np.unique(
            [dialogue.corpus for dialogue in self.dialogues], return_inverse=True
        )
        ratings, penalties = ratings_of(self.dialogues, "overall"), [_PENALTY] * len(weights)
        return fit_ranks(inputs[rows], ratings[rows], corpora[rows], penalties, prior)
