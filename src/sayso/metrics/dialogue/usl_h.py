"""USL-H: a reply should be understandable and sensible, and then earns more for being specific."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.base import Score
from sayso.metrics.dialogue.cross_encoded import CORPORA, CrossEncodedMetric, checked, rows_of
from sayso.metrics.options import ModelPath
from sayso.records import Record

if TYPE_CHECKING:
    from sayso.models.cross_encoder import CrossEncoder, EncodedTurns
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


class UslH(CrossEncodedMetric):
    name = "usl-h"
    description = "Whether the response is understandable, sensible in its context, and specific."
    range = (0.0, 1.0)
    typical = "Half of the rated sets' replies get 0.4 to 0.65."
    parts = ("understandable", "sensible", "specific")
    citation = "Phy et al., Deconstruct to Reconstruct, COLING 2020"
    fidelity = "adapted"
    fidelity_note = (
        "The paper's three signals, negatives and formula. The classifiers are MiniLM with "
        "adapters, not BERT-base, and the masked LM is distilroberta with its own output layer, "
        "not tuned on dialogue."
    )
    licence = f"Both models: Apache-2.0. The adapters and heads saw {CORPORA}."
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
    def _classifiers(self) -> tuple["CrossEncoder", "CrossEncoder"]:
        from sayso.models.heads.pairs import UtteranceHead

        return self.classifier("understandable", UtteranceHead), self.classifier("sensible")

    def score_trained(self, records: Sequence[Record]) -> list[Score]:
        understandable, sensible = self._classifiers
        alone = [read_alone(understandable, one.response) for one in records]
        pairs = [sensible.read(one.context, one.response) for one in records]
        clozes = [read_masked(self.masked, one.response) for one in records]
        low, high = self.stored.constants["quartiles"]
        shares = ((sum(one) - low) / (high - low) for one in self.masked.surprisals(clozes))
        columns = {
            "understandable": understandable.logits(alone)[:, 0].sigmoid().tolist(),
            "sensible": sensible.logits(pairs)[:, 0].sigmoid().tolist(),
            "specific": [min(1.0, max(0.0, share)) for share in shares],
        }
        scores = []
        for parts, pair, one, cloze in zip(rows_of(columns), pairs, alone, clozes, strict=True):
            value = overall(parts, hierarchical=self.hierarchical)
            scores.append(checked(Score(value, parts, cut=pair.cut or one.cut or cloze.cut), pair))
        return scores
