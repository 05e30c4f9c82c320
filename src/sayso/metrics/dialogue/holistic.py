"""HolisticEval: a dialogue-tuned language model's likelihoods, and a check for contradiction."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, NamedTuple

from sayso.io.chat import own_turns
from sayso.metrics.base import Score
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.metrics.options import ModelPath
from sayso.records import Record
from sayso.text.typed import as_typed

if TYPE_CHECKING:
    from sayso.models.causal_lm import CausalModel
    from sayso.models.nli import Judgement, NliModel


class Likelihoods(NamedTuple):
    raw: Mapping[str, float]
    """Coherence is log p(response | context). Fluency is its mean log p per token, on its own."""
    cut: bool


def likelihoods(
    model: "CausalModel", exchanges: Sequence[tuple[Sequence[str], str]]
) -> list[Likelihoods]:
    responses = [model.tokens(as_typed(response)) for _, response in exchanges]
    in_context = [
        model.after([model.line(as_typed(turn)) for turn in context], response)
        for (context, _), response in zip(exchanges, responses, strict=True)
    ]
    found = model.log_likelihoods(
        in_context + [model.after([], response) for response in responses]
    )
    return [
        Likelihoods({"coherence": given.sum(), "fluency": alone.mean()} if len(alone) else {}, cut)
        for (*_, cut), given, alone in zip(in_context, found, found[len(responses) :], strict=False)
    ]


class Holistic(LearnedMetric):
    name = "holistic"
    description = (
        "Whether the response is likely, fluent, and in line with its speaker's last turn."
    )
    needs = ("response", "context")
    range = (0.0, 1.0)
    typical = "0.4 to 0.8 for chat replies. Short ones score higher."
    parts = ("coherence", "fluency", "logic")
    citation = "Pang et al., Towards Holistic and Automatic Evaluation, ACL 2020"
    fidelity = "adapted"
    fidelity_note = (
        "The three parts that Yeh et al. (2021) assess, with smaller models: distilgpt2 with an "
        "adapter for a fully tuned GPT-2, and DeBERTa-v3-xsmall for RoBERTa-large. The scales are "
        "stored, not set per file, and logic runs from 0 to 1."
    )
    licence = "Models: Apache-2.0. The packaged adapter saw DailyDialog: CC BY-NC-SA 4.0"

    model: Annotated[ModelPath, "A GPT-2 or Llama-type language model: hub id or folder."] = (
        "distilbert/distilgpt2"
    )
    nli_model: Annotated[ModelPath, "A three-way NLI classifier, for logic: hub id or folder."] = (
        "cross-encoder/nli-deberta-v3-xsmall"
    )
    labels: Annotated[
        str | None, "nli_model's labels in order, if it does not name them, with / between them."
    ] = None

    @cached_property
    def _language_model(self) -> "CausalModel":
        from sayso.models.causal_lm import CausalModel

        return CausalModel.load(self.files, self.hardware, self.stored.tensors("adapter"))

    @cached_property
    def _nli(self) -> "NliModel":
        from sayso.models.nli import NliModel

        return NliModel(self.models()["nli_model"], self.hardware, labels=self.labels)

    def score(self, records: Sequence[Record]) -> list[Score]:
        found = likelihoods(
            self._language_model, [(record.context, record.response) for record in records]
        )
        pairs = {
            index: (as_typed(record.context[own[-1]]), as_typed(record.response))
            for index, record in enumerate(records)
            if (own := own_turns(record.context))
        }
        judged = self._nli.judge(list(pairs.values())) if pairs else []
        logic = dict(zip(pairs, judged, strict=True))
        return [
            self._combine(likelihood, logic.get(index)) for index, likelihood in enumerate(found)
        ]

    def _combine(self, found: Likelihoods, logic: "Judgement | None") -> Score:
        if not found.raw:
            return Score(None, reason="the response has no text that the model can read")
        floors = self.stored.constants["floors"]
        parts = {part: max(0.0, 1 - raw / floors[part]) for part, raw in found.raw.items()}
        if logic:
            parts["logic"] = 1 - logic.contradiction
        return Score(fmean(parts.values()), parts, cut=found.cut or bool(logic and logic.cut))
