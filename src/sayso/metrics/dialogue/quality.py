"""Our own reference-free score for a reply: a few signals, weighed to agree with people."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import numpy as np

from sayso.io.chat import own_turns
from sayso.metrics.base import Score
from sayso.metrics.dialogue.on_encoder import OnReplyEncoder
from sayso.metrics.dialogue.quality_conversations import (
    CONVERSATION,
    LIGHT,
    MOST_TURNS,
    Talk,
    talk_signals,
)
from sayso.metrics.dialogue.quality_signals import Models, Signals, signals_of
from sayso.metrics.dialogue.ratings_stage import FittedToRatedSets
from sayso.metrics.options import ModelPath
from sayso.models.locate import ModelFiles, locate
from sayso.models.weights import Weights
from sayso.records import Record, alternating
from sayso.stats.arrays import Floats
from sayso.stats.linear import Linear

if TYPE_CHECKING:
    from sayso.models.reply_states import ReplyReader
    from sayso.models.sentence_vectors import SentenceEncoder

Heads = Mapping[str, Linear]
_ENCODER_TOKENS = 256


def stored_fits(stored: Weights) -> dict[str, dict[str, Linear]]:
    fits: dict[str, dict[str, Linear]] = {}
    for key, tensor in stored.tensors("heads").items():
        fit, _, head = key.partition("/")
        fits.setdefault(fit, {})[head] = Linear.unpacked(tensor.double().numpy())
    return fits


def judged(heads: Heads, signals: Signals) -> dict[str, Floats]:
    """Give the overall score and its parts. Fluency under a half also scales the score down."""
    fluency = heads["fluency"](signals.states)
    inputs = signals.inputs(fluency)
    others = ("fluency", CONVERSATION, LIGHT)
    found = {name: head(inputs) for name, head in heads.items() if not name.startswith(others)}
    return found | {"fluency": fluency, "overall": found["overall"] * np.minimum(1, 2 * fluency)}


def _language_warning(text: str) -> str | None:
    letters = [letter for letter in text if letter.isalpha()]
    is_foreign = 2 * sum(map(str.isascii, letters)) < len(letters)
    return "not English, so the score means little" if is_foreign else None


class Quality(FittedToRatedSets, OnReplyEncoder):
    name = "quality"
    description = "How good a reply, or a whole conversation, is. It needs no reference."
    needs = ("response", "context")
    range = (0.0, 1.0)
    typical = "About the share of the rated replies behind its weights that this one beats."
    parts = ("relevance", "fluency", "engagement")
    fidelity_note = "For English small talk. It cannot tell whether a reply is true or useful."
    licence = (
        "Non-commercial: its weights saw DailyDialog (CC BY-NC-SA 4.0), and corpora and ratings "
        "with no stated licence. Its three models are Apache-2.0."
    )

    model: Annotated[ModelPath, "The sentence encoder."] = "sentence-transformers/all-mpnet-base-v2"
    language_model: Annotated[ModelPath, "The language model."] = (
        "HuggingFaceTB/SmolLM2-135M-Instruct"
    )
    encoder_model: Annotated[ModelPath, "The model that the reply encoder adapts."] = (
        "sentence-transformers/all-MiniLM-L6-v2"
    )
    trained_options = ("model", "language_model", "encoder_model")
    sets_aside_rated_sets = True

    def signature_details(self) -> Mapping[str, object]:
        unit = "dialogue" if self.level == "dialogue" else None
        return {**super().signature_details(), "unit": unit}

    @property
    def judges_whole_dialogues(self) -> bool:
        return bool(self.stored.constants.get("whole_dialogues"))

    def models(self) -> dict[str, ModelFiles]:
        """Weights with no reply encoder do not need its model."""
        unused = "encoder_model" if self.weights and not self.has_encoder else None
        return {
            name: locate(getattr(self, name)) for name in self.trained_options if name != unused
        }

    @property
    def encoder_files(self) -> ModelFiles:
        return locate(self.encoder_model)

    @cached_property
    def encoder(self) -> "SentenceEncoder":
        from sayso.models.sentence_vectors import SentenceEncoder

        return SentenceEncoder(self.files, self.hardware, max_tokens=_ENCODER_TOKENS)

    @cached_property
    def reader(self) -> "ReplyReader":
        from sayso.models.reply_states import ReplyReader

        return ReplyReader(locate(self.language_model), self.hardware)

    @cached_property
    def _models(self) -> Models:
        from sayso.models.heads.reply_matcher import ReplyMatcher

        matcher = ReplyMatcher.from_tensors(self.stored.tensors("matcher"))
        # The large models are loaded only once they are called, which a conversation never does.
        return Models(
            lambda texts: self.encoder.encode(texts),
            lambda texts: self.reader.encode(texts),
            matcher,
            self.reply_encoder if self.has_encoder else None,
        )

    @cached_property
    def _heads(self) -> Heads:
        return stored_fits(self.stored)[self._fit]

    def _score_conversations(self, records: Sequence[Record]) -> list[Score]:
        talks = [
            Talk(
                [*record.context, record.response],
                {*own_turns(record.context), len(record.context)},
            )
            for record in records
        ]
        heads, scores = self._heads, []
        for (turns, own), signals in zip(talks, talk_signals(self._models, talks), strict=True):
            [value] = heads[CONVERSATION](np.array([signals.inputs(heads)])).tolist()
            found = signals.parts(heads)
            parts = {name: found.get(name) for name in self.parts}
            warning = _language_warning(" ".join(turns[index] for index in own))
            scores.append(Score(value, parts, cut=len(turns) > MOST_TURNS + 1, warning=warning))
        return scores

    def score(self, records: Sequence[Record]) -> list[Score]:
        if self.level == "dialogue":
            return self._score_conversations(records)
        exchanges = [(alternating(record.context), record.response) for record in records]
        found = judged(self._heads, signals_of(self._models, exchanges))
        return [
            Score(
                float(found["overall"][index]),
                {part: float(found[part][index]) if part in found else None for part in self.parts},
                cut=self.reader.cuts(reply) or any(map(self.encoder.cuts, (context[-1], reply))),
                warning=_language_warning(reply),
            )
            for index, (context, reply) in enumerate(exchanges)
        ]
