"""What `quality` looks at in an exchange. Scoring and training both come here."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sayso.stats.arrays import Floats
from sayso.text.tokens import ngrams, words
from sayso.text.typed import as_typed

if TYPE_CHECKING:
    from sayso.models.heads.reply_matcher import ReplyMatcher
    from sayso.models.reply_encoder import ReplyEncoder
    from sayso.models.sentence_vectors import Vectors

Exchange = tuple[Sequence[str], str]

_NEAR_COPY = 0.65
_LEAST_FLUENCY = 0.02
_LONGEST_COUNTED_WORDS = 30
_TURNS_CHECKED_FOR_ECHO = 20
_TELLING_ODDS = 4.0
_HEAVY_SIGNALS = 2
FLUENT, REAL = -3, -1
"""Columns of the light signals: the odds against garbling, and the chance of a real reply."""


class Models(NamedTuple):
    sentence_vectors: "Callable[[Sequence[str]], Vectors]"
    reply_states: "Callable[[Sequence[str]], Vectors]"
    matcher: "ReplyMatcher"
    reply_encoder: "ReplyEncoder | None" = None


class Signals(NamedTuple):
    named: Floats
    """Similarity, near copy, match, echo, repetition, length, question, and the reply encoder's."""
    content: Floats
    """The reply's sentence vector."""
    states: Floats
    """The language model's, from which fluency is judged."""

    @property
    def light(self) -> Floats:
        """Those that need neither of the large models."""
        return self.named[:, _HEAVY_SIGNALS:]

    def inputs(self, fluency: Floats) -> Floats:
        """What the other heads read. The content comes last."""
        return np.column_stack([self.named, np.log(fluency + _LEAST_FLUENCY), self.content])


def _wording(context: Sequence[str], reply: str) -> tuple[float, float, float, float]:
    said = words(reply.replace("'", ""))
    pairs = set(ngrams(said, 2))
    heard = (set(ngrams(words(turn.replace("'", "")), 2)) for turn in context)
    return (
        max(len(pairs & turn) for turn in heard) / max(2, len(pairs)),
        1 - len(pairs) / (len(said) - 1) if pairs else 0.0,
        math.log(1 + min(len(said), _LONGEST_COUNTED_WORDS)),
        float("?" in reply),
    )


def _typed(exchanges: Sequence[Exchange]) -> list[Exchange]:
    tidy = cache(as_typed)
    return [
        ([*map(tidy, context[-_TURNS_CHECKED_FOR_ECHO:])], tidy(reply))
        for context, reply in exchanges
    ]


def _encoder_signals(encoder: "ReplyEncoder", typed: Sequence[Exchange]) -> Floats:
    """The odds against each kind of wrong reply, squashed, and the chance of a real one."""
    logits = encoder.read(typed).logits.double()
    odds = ((logits[:, :1] - logits[:, 1:]) / _TELLING_ODDS).tanh()
    return np.column_stack([odds.numpy(), logits.softmax(1)[:, 0].numpy()])


def light_signals(models: Models, exchanges: Sequence[Exchange]) -> Floats:
    typed, encoder = _typed(exchanges), models.reply_encoder
    plain = models.matcher.match(typed), [_wording(*exchange) for exchange in typed]
    return np.column_stack([*plain, *([_encoder_signals(encoder, typed)] if encoder else [])])


def signals_of(models: Models, exchanges: Sequence[Exchange]) -> Signals:
    typed = _typed(exchanges)
    vectors = models.sentence_vectors([text for c, reply in typed for text in (c[-1], reply)])
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    similarity = (units[::2] * units[1::2]).sum(1)
    named = similarity, np.maximum(0, similarity - _NEAR_COPY), light_signals(models, exchanges)
    states = models.reply_states([reply for _, reply in typed])
    return Signals(np.column_stack(named), units[1::2].astype(float), states.astype(float))
