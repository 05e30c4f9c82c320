"""USR: a masked language model and two reply classifiers, combined as people's ratings were."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.base import Score
from sayso.metrics.dialogue.cross_encoded import CrossEncodedMetric, rows_of
from sayso.metrics.dialogue.on_encoder import (
    ENCODER_CORPORA,
    Odds,
    OnReplyEncoder,
    cross_encoded_odds,
)
from sayso.metrics.options import ModelPath
from sayso.records import Record

if TYPE_CHECKING:
    from torch import Tensor

    from sayso.models.cross_encoder import CrossEncoder
    from sayso.models.heads.reply_head import ReplyHead
    from sayso.models.masked_lm import Cloze, MaskedModel
    from sayso.models.published import PairClassifier
    from sayso.models.reply_encoder import PairReadings, ReplyEncoder

CLASSIFIERS = ("drc", "drf")
_INTERCEPT, _WEIGHTS = 3.597475, {"mlm": 1.063645, "drc": 1.473812, "drf": 0.356426}
PUBLISHED_SCALES = {
    "mlm": (-1.012293, 0.390538),
    "drc": (0.860481, 0.302593),
    "drf": (0.847212, 0.279878),
}
_PUBLISHED_CONTEXT_WORDS, _PUBLISHED_MLM_TOKENS, _PUBLISHED_PAIR_TOKENS = 52, 98, 128
_TREEBANK_TOKEN = re.compile(
    r"\w+(?=n't\b)|n't\b|'(?:s|m|d|ll|re|ve)\b|\d+(?:[.,:]\d+)+|\w+|\.+|\S"
)


def overall(parts: Mapping[str, float], scales: Mapping[str, Sequence[float]]) -> float:
    """`scales` holds each part's mean and standard deviation."""
    return _INTERCEPT + sum(
        weight * (parts[name] - scales[name][0]) / scales[name][1]
        for name, weight in _WEIGHTS.items()
    )


def read_masked(model: "MaskedModel", record: Record) -> "Cloze":
    """The cost grows with both lengths, so they are kept short."""
    before, reply = " ".join(record.context).lower(), record.response.lower()
    return model.read(before, reply, context_tokens=16, reply_tokens=32)


def read_twice(encoder: "ReplyEncoder", records: Sequence[Record]) -> "PairReadings":
    """Read each reply after its context, and then each after its fact, or its context again."""
    facts = [
        [" ".join(record.source)] if any(record.source) else record.context for record in records
    ]
    replies = [record.response for record in records] * 2
    return encoder.read(
        [*zip([*(record.context for record in records), *facts], replies, strict=True)]
    )


def classifier_inputs(readings: "PairReadings", records: Sequence[Record]) -> list["Tensor"]:
    """What `drc`'s head reads, and then what `drf`'s does. A reply may repeat its fact."""
    import torch

    features, logits = readings.features.chunk(2), readings.logits.chunk(2)
    has_fact = torch.tensor([[any(record.source)] for record in records])
    with_context = torch.cat([features[0], features[1] * has_fact], 1), logits[0]
    return [
        *with_context,
        torch.cat([features[1], features[1] * has_fact], 1),
        logits[1],
        has_fact[:, 0],
    ]


def classified(name: str, head: "ReplyHead", inputs: Sequence["Tensor"]) -> "Tensor":
    return head.forward(*(inputs[:2] if name == "drc" else inputs[2:]))


def mean_likelihoods(
    model: "MaskedModel", clozes: Sequence["Cloze"], gap: int | None = None
) -> list[float]:
    return [-fmean(losses or [float("nan")]) for losses in model.surprisals(clozes, gap)]


class Usr(OnReplyEncoder, CrossEncodedMetric):
    name = "usr"
    description = "Whether the response is natural, follows its context, and uses its source."
    uses = ("source",)
    typical = "An average human reply gets 3.6, and half of the rated sets' replies -1.1 to 4.3."
    parts = tuple(_WEIGHTS)
    citation = "Mehri and Eskenazi, USR, ACL 2020"
    fidelity = "adapted"
    fidelity_note = (
        "The paper's three models and its regression weights. The masked LM is distilroberta with "
        "an adapter, sees 16 tokens of context, and guesses every sixth token at once. The "
        "classifiers are heads on deb's encoder. Topical-Chat's facts are taken as other speakers "
        "retold them, and the parts' scales are refitted."
    )
    licence = f"Both models: Apache-2.0. The adapters and heads saw {ENCODER_CORPORA}."
    trained_options = ("model", "mlm_model")
    published_options = ("published_mlm_model", "drc_model", "drf_model")
    published_note = (
        "The checkpoints given, with the published constants. Those for mlm were set on context "
        "and response tokens, where only the response's are scored here, so totals differ from "
        "the paper's. Words are split by a pattern, not by spaCy."
    )

    mlm_model: Annotated[ModelPath, "A masked language model: hub id or folder."] = (
        "distilbert/distilroberta-base"
    )
    published_mlm_model: Annotated[ModelPath | None, "USR's own masked LM, in place of ours."] = (
        None
    )
    drc_model: Annotated[ModelPath | None, "USR's own classifier of a context and a reply."] = None
    drf_model: Annotated[ModelPath | None, "USR's own classifier of a fact and a reply."] = None

    @cached_property
    def _masked(self) -> "MaskedModel":
        from sayso.models.masked_lm import MaskedModel

        if not self.uses_weights():
            return MaskedModel.load(self.models()["published_mlm_model"], self.hardware)
        adapter = self.stored.tensors("mlm")
        return MaskedModel.load(self.models()["mlm_model"], self.hardware, adapter)

    @cached_property
    def _heads(self) -> dict[str, "ReplyHead"]:
        return {name: self.reply_head(name) for name in CLASSIFIERS}

    @cached_property
    def _cross_encoders(self) -> list["CrossEncoder"]:
        return [self.classifier(name) for name in CLASSIFIERS]

    def _cross_encoded(self, records: Sequence[Record]) -> list[list[Odds]]:
        (drc, drf), with_context, with_fact = self._cross_encoders, [], []
        for record in records:
            fact = " ".join(record.source)
            with_context.append(drc.read(record.context, record.response, fact=fact))
            with_fact.append(
                drf.read([] if fact else [" ".join(record.context)], record.response, fact=fact)
            )
        return [cross_encoded_odds(drc, with_context), cross_encoded_odds(drf, with_fact)]

    def _odds(self, records: Sequence[Record]) -> list[list[Odds]]:
        if not self.has_encoder:
            return self._cross_encoded(records)
        readings, size = read_twice(self.reply_encoder, records), len(records)
        inputs = classifier_inputs(readings, records)
        cuts = [*map(any, zip(readings.cut[:size], readings.cut[size:], strict=True))]
        return [
            [*map(Odds, classified(name, head, inputs).tolist(), cuts, readings.unreadable)]
            for name, head in self._heads.items()
        ]

    def score_trained(self, records: Sequence[Record]) -> list[Score]:
        constants, scores = self.stored.constants, []
        clozes = [read_masked(self._masked, record) for record in records]
        likelihoods = mean_likelihoods(self._masked, clozes, constants.get("mask_gap"))
        for mlm, cloze, drc, drf in zip(likelihoods, clozes, *self._odds(records), strict=True):
            parts = {"mlm": mlm, "drc": drc.probability, "drf": drf.probability}
            cut = cloze.cut or drc.cut or drf.cut
            scores.append(drc.checked(Score(overall(parts, constants["scales"]), parts, cut=cut)))
        return scores

    @cached_property
    def _published(self) -> dict[str, "PairClassifier"]:
        from sayso.models.published import PairClassifier

        files = self.models()
        return {
            n: PairClassifier(files[f"{n}_model"], self.hardware, outputs=2) for n in CLASSIFIERS
        }

    def score_published(self, records: Sequence[Record]) -> list[Score]:
        clozes, inputs, cuts, limit = [], [], [], _PUBLISHED_MLM_TOKENS
        for record in records:
            words = " ".join(record.context).split()
            recent = " ".join(words[-_PUBLISHED_CONTEXT_WORDS:])
            fact = " ".join(record.source or words)
            said = f"_go {' '.join(_TREEBANK_TOKEN.findall(record.response.lower()))} _eos"
            clozes.append(self._masked.read(f"{recent} _eos", said, reply_tokens=limit))
            inputs.append(({"drc": f"{recent} _eos {fact} _eos", "drf": f"{fact} _eos"}, said))
            cuts.append(clozes[-1].cut or len(words) > _PUBLISHED_CONTEXT_WORDS)
        columns = {"mlm": mean_likelihoods(self._masked, clozes)}
        for name, model in self._published.items():
            pairs = [model.read(a[name], b, tokens=_PUBLISHED_PAIR_TOKENS) for a, b in inputs]
            columns[name] = model.logits(pairs).softmax(1)[:, 1].tolist()
            cuts = [cut or pair.cut for cut, pair in zip(cuts, pairs, strict=True)]
        return [
            Score(overall(parts, PUBLISHED_SCALES), parts, cut=cut)
            for parts, cut in zip(rows_of(columns), cuts, strict=True)
        ]
