"""What `quality` looks at in an exchange. Scoring and training both come here."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sayso.stats.arrays import Floats
from sayso.text.tokens import ngrams, words
from sayso.text.typed import as_typed

if TYPE_CHECKING:
    from sayso.models.heads.reply_matcher import ReplyMatcher
    from sayso.models.sentence_vectors import Vectors

Exchange = tuple[Sequence[str], str]

_NEAR_COPY = 0.65
_LEAST_FLUENCY = 0.02
_LONGEST_COUNTED_WORDS = 30
_TURNS_CHECKED_FOR_ECHO = 20


class Models(NamedTuple):
    sentence_vectors: "Callable[[Sequence[str]], Vectors]"
    reply_states: "Callable[[Sequence[str]], Vectors]"
    matcher: "ReplyMatcher"


class Signals(NamedTuple):
    named: Floats
    """Similarity, near copy, match, echo, repetition, length and question."""
    content: Floats
    """The reply's sentence vector."""
    states: Floats
    """The language model's, from which fluency is judged."""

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


def signals_of(models: Models, exchanges: Sequence[Exchange]) -> Signals:
    typed = [
        ([as_typed(turn) for turn in context[-_TURNS_CHECKED_FOR_ECHO:]], as_typed(reply))
        for context, reply in exchanges
    ]
    vectors = models.sentence_vectors([text for c, reply in typed for text in (c[-1], reply)])
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    similarity = (units[::2] * units[1::2]).sum(1)
    named = (
        similarity,
        np.maximum(0, similarity - _NEAR_COPY),
        models.matcher.match(typed),
        [_wording(*one) for one in typed],
    )
    states = models.reply_states([reply for _, reply in typed])
    return Signals(np.column_stack(named), units[1::2].astype(float), states.astype(float))
