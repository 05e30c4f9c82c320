"""What `quality` looks at in an exchange. Scoring and training both come here."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sayso.stats.arrays import Floats
from sayso.text.tokens import ngrams, words
from sayso.text.typed import as_typed, sentence_cased

if TYPE_CHECKING:
    from sayso.models.causal_lm import Continuation
    from sayso.models.heads.reply_matcher import ReplyMatcher
    from sayso.models.sentence_vectors import Vectors

Exchange = tuple[Sequence[str], str]

NAMED = ("similarity", "near_copy", "match", "echo", "repetition", "length", "question")
"""The first columns of `Signals.in_context`."""
_NEAR_COPY = 0.65
_LONGEST_COUNTED_WORDS = 30
_TURNS_CHECKED_FOR_ECHO = 20


class Models(NamedTuple):
    sentence_vectors: "Callable[[Sequence[str]], Vectors]"
    lay_out: "Callable[[Sequence[str], str], Continuation]"
    mean_states: "Callable[[Sequence[Continuation]], Vectors]"
    matcher: "ReplyMatcher"


class Signals(NamedTuple):
    in_context: Floats
    """The named signals, then how the context shifts the language model's state for the reply."""
    alone: Floats
    """That state with no context."""
    cut: list[bool]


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


def states_alone(models: Models, replies: Sequence[str]) -> Floats:
    laid_out = [models.lay_out((), sentence_cased(reply)) for reply in replies]
    return models.mean_states(laid_out).astype(float)


def signals_of(models: Models, exchanges: Sequence[Exchange]) -> Signals:
    typed = [
        ([as_typed(turn) for turn in context[-_TURNS_CHECKED_FOR_ECHO:]], as_typed(reply))
        for context, reply in exchanges
    ]
    vectors = models.sentence_vectors([text for c, reply in typed for text in (c[-1], reply)])
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    similarity = (units[::2] * units[1::2]).sum(1)
    laid_out = [
        models.lay_out([sentence_cased(turn) for turn in context[-2:]], sentence_cased(reply))
        for context, reply in typed
    ]
    alone = states_alone(models, [reply for _, reply in typed])
    columns = (
        similarity,
        np.maximum(0, similarity - _NEAR_COPY),
        models.matcher.match(typed),
        [_wording(*one) for one in typed],
        models.mean_states(laid_out) - alone,
    )
    return Signals(np.column_stack(columns), alone, [one.cut for one in laid_out])
