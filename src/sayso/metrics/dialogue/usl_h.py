"""USL-H: a reply should be understandable and sensible, and then earns more for being specific."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.base import Score
from sayso.metrics.dialogue.cross_encoded import CrossEncodedMetric, rows_of
from sayso.metrics.dialogue.on_encoder import (
    ENCODER_CORPORA,
    Odds,
    OnReplyEncoder,
    cross_encoded_odds,
    odds_of,
)
from sayso.metrics.options import ModelPath
from sayso.records import Record

if TYPE_CHECKING:
    from sayso.models.cross_encoder import CrossEncoder, EncodedTurns
    from sayso.models.heads.reply_head import ReplyHead
    from sayso.models.masked_lm import Cloze, MaskedModel

_REPLY_TOKENS = 25


def overall(parts: Mapping[str, float], *, hierarchical: bool) -> float:
    understandable = parts["understandable"]
    sensible = parts["sensible"] * (understandable if hierarchical else 1)
    return 0.33 * understandable + 0.33 * sensible + 0.34 * sensible * parts["specific"]


def read_alone(model: "CrossEncoder", reply: str) -> "EncodedTurns":
    return model.read([], reply, reply_tokens=_REPLY_TOKENS)


def read_masked(model: "MaskedModel", reply: str) -> "Cloze":
    return model.read("", reply.lower(), reply_tokens=_REPLY_TOKENS)


class UslH(OnReplyEncoder, CrossEncodedMetric):
    name = "usl-h"
    description = "Whether the response is understandable, sensible in its context, and specific."
    range = (0.0, 1.0)
    typical = "Half of the rated sets' replies get 0.35 to 0.7."
    parts = ("understandable", "sensible", "specific")
    citation = "Phy et al., Deconstruct to Reconstruct, COLING 2020"
    fidelity = "adapted"
    fidelity_note = (
        "The paper's three signals, negatives and formula. The classifiers are MiniLM with an "
        "adapter and a head on deb's encoder, not BERT-base. The masked LM is distilroberta with "
        "its own output layer, not tuned on dialogue, and guesses every sixth token at once."
    )
    licence = f"Both models: Apache-2.0. The adapters and heads saw {ENCODER_CORPORA}."
    trained_options = ("model", "mlm_model")

    mlm_model: Annotated[
        ModelPath, "A masked language model, for `specific`: hub id or folder."
    ] = "distilbert/distilroberta-base"
    hierarchical: Annotated[bool, "Count `sensible` only as far as `understandable` goes."] = False

    @cached_property
    def masked(self) -> "MaskedModel":
        from sayso.models.masked_lm import MaskedModel

        return MaskedModel.load(self.models()["mlm_model"], self.hardware)

    @cached_property
    def _understandable(self) -> "CrossEncoder":
        from sayso.models.heads.pairs import UtteranceHead

        return self.classifier("understandable", UtteranceHead)

    @cached_property
    def _head(self) -> "ReplyHead":
        return self.reply_head("sensible")

    @cached_property
    def _cross_encoder(self) -> "CrossEncoder":
        return self.classifier("sensible")

    def _sensible(self, records: Sequence[Record]) -> list[Odds]:
        if not self.has_encoder:
            model = self._cross_encoder
            return cross_encoded_odds(model, [model.read(r.context, r.response) for r in records])
        readings = self.reply_encoder.read_records(records)
        return odds_of(self._head(*readings[:2]), readings)

    def score_trained(self, records: Sequence[Record]) -> list[Score]:
        understandable, pairs = self._understandable, self._sensible(records)
        alone = [read_alone(understandable, record.response) for record in records]
        clozes = [read_masked(self.masked, record.response) for record in records]
        low, high = self.stored.constants["quartiles"]
        surprisals = self.masked.surprisals(clozes, self.stored.constants.get("mask_gap"))
        shares = ((sum(losses) - low) / (high - low) for losses in surprisals)
        columns = {
            "understandable": understandable.logits(alone)[:, 0].sigmoid().tolist(),
            "sensible": [odds.probability for odds in pairs],
            "specific": [min(1.0, max(0.0, share)) for share in shares],
        }
        scores = []
        for parts, pair, reading, cloze in zip(rows_of(columns), pairs, alone, clozes, strict=True):
            value = overall(parts, hierarchical=self.hierarchical)
            scores.append(
                pair.checked(Score(value, parts, cut=pair.cut or reading.cut or cloze.cut))
            )
        return scores
