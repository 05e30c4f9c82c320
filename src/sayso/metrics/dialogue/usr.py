"""USR: a masked language model and two reply classifiers, combined as people's ratings were."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.base import Score
from sayso.metrics.dialogue.cross_encoded import CORPORA, CrossEncodedMetric, checked, rows_of
from sayso.metrics.options import ModelPath
from sayso.records import Record

if TYPE_CHECKING:
    from sayso.models.cross_encoder import CrossEncoder, EncodedTurns
    from sayso.models.masked_lm import Cloze, MaskedModel
    from sayso.models.published import PairClassifier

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
    """The cost is the reply's length times the whole length, so both are kept short."""
    before, reply = " ".join(record.context).lower(), record.response.lower()
    return model.read(before, reply, context_tokens=16, reply_tokens=32)


def read_with_context(model: "CrossEncoder", record: Record) -> "EncodedTurns":
    return model.read(record.context, record.response, fact=" ".join(record.source))


def read_with_fact(model: "CrossEncoder", record: Record) -> "EncodedTurns":
    """With no fact, the whole context stands in for one."""
    fact = " ".join(record.source)
    return model.read([] if fact else [" ".join(record.context)], record.response, fact=fact)


READERS = {"drc": read_with_context, "drf": read_with_fact}


def mean_likelihoods(model: "MaskedModel", clozes: Sequence["Cloze"]) -> list[float]:
    return [-fmean(one or [float("nan")]) for one in model.surprisals(clozes)]


class Usr(CrossEncodedMetric):
    name = "usr"
    description = "Whether the response is natural, follows its context, and uses its source."
    uses = ("source",)
    typical = "An average human reply gets 3.6, and half of the rated sets' replies 0.8 to 5."
    parts = tuple(_WEIGHTS)
    citation = "Mehri and Eskenazi, USR, ACL 2020"
    fidelity = "adapted"
    fidelity_note = (
        "The paper's three models and its regression weights, with adapters on smaller models: "
        "distilroberta for the masked LM, which sees 16 tokens of context, and MiniLM for the "
        "classifiers. Personas stand in for facts, and the parts' scales are refitted."
    )
    licence = f"Both models: Apache-2.0. The adapters and heads saw {CORPORA}."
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
    def _classifiers(self) -> dict[str, "CrossEncoder"]:
        return {name: self.classifier(name) for name in READERS}

    def score_trained(self, records: Sequence[Record]) -> list[Score]:
        clozes = [read_masked(self._masked, one) for one in records]
        columns, readings = {"mlm": mean_likelihoods(self._masked, clozes)}, []
        for name, model in self._classifiers.items():
            readings.append([READERS[name](model, one) for one in records])
            columns[name] = model.logits(readings[-1])[:, 0].sigmoid().tolist()
        scales = self.stored.constants["scales"]
        return [
            checked(Score(overall(parts, scales), parts, cut=any(x.cut for x in read)), read[1])
            for parts, *read in zip(rows_of(columns), clozes, *readings, strict=True)
        ]

    @cached_property
    def _published(self) -> dict[str, "PairClassifier"]:
        from sayso.models.published import PairClassifier

        files = self.models()
        return {n: PairClassifier(files[f"{n}_model"], self.hardware, outputs=2) for n in READERS}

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
