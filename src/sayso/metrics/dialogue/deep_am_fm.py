"""Deep AM-FM: whether a response means what a reference does, and is about as fluent."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sayso.metrics.base import Score
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import ModelPath
from sayso.models.locate import locate
from sayso.records import Record
from sayso.text.typed import as_typed

if TYPE_CHECKING:
    from sayso.models.causal_lm import CausalModel
    from sayso.models.sentence_vectors import SentenceEncoder

_ENCODER_TOKENS = 512


class _Reading(NamedTuple):
    direction: NDArray[np.float32]
    log_perplexity: float
    cut: bool


class DeepAmFm(NeuralMetric):
    name = "deep-am-fm"
    description = "Closeness to a reference in meaning (adequacy) and in perplexity (fluency)."
    needs = ("response", "references")
    range = (0.0, 1.0)
    typical = "0.1 to 0.6 for open chat; 1 only for a copy."
    parts = ("adequacy", "fluency")
    citation = "Zhang et al., Deep AM-FM, 2021"
    fidelity = "adapted"
    fidelity_note = (
        "all-MiniLM-L6-v2 and distilgpt2 as they come, for a BERT and a recurrent language model "
        "trained on Twitter. A negative cosine counts as 0."
    )
    licence = "Default models: Apache-2.0"

    model: Annotated[ModelPath, "An encoder, for adequacy: hub id or folder."] = (
        "sentence-transformers/all-MiniLM-L6-v2"
    )
    language_model: Annotated[
        ModelPath, "A GPT-2 or Llama-type model, for fluency: hub id or folder."
    ] = "distilbert/distilgpt2"

    def signature_details(self) -> Mapping[str, object]:
        identity = locate(self.language_model).identity
        return {**super().signature_details(), "language_model": identity}

    @cached_property
    def _encoder(self) -> "SentenceEncoder":
        from sayso.models.sentence_vectors import SentenceEncoder

        return SentenceEncoder(self.files, self.hardware, max_tokens=_ENCODER_TOKENS)

    @cached_property
    def _causal(self) -> "CausalModel":
        from sayso.models.causal_lm import CausalModel

        return CausalModel.load(locate(self.language_model), self.hardware)

    def _read(self, texts: Sequence[str]) -> dict[str, _Reading]:
        typed = [as_typed(text) for text in texts]
        alone = [self._causal.after([], self._causal.tokens(text)) for text in typed]
        found = zip(self._encoder.encode(typed), self._causal.log_likelihoods(alone), strict=True)
        return {
            texts[index]: _Reading(
                vector / np.linalg.norm(vector),
                -float(likelihoods.mean()),
                alone[index].cut or self._encoder.cuts(typed[index]),
            )
            for index, (vector, likelihoods) in enumerate(found)
            if len(likelihoods)
        }

    def score(self, records: Sequence[Record]) -> list[Score]:
        texts = (text for record in records for text in (record.response, *record.references))
        read = self._read(list(dict.fromkeys(texts)))
        return [
            _compare(
                read.get(record.response),
                [read[text] for text in record.references if text in read],
            )
            for record in records
        ]


def _compare(response: _Reading | None, references: Sequence[_Reading]) -> Score:
    if not response or not references:
        return Score(None, reason="there is no text that the model can read")
    adequacy = min(
        1.0, max(0.0, *(float(response.direction @ reading.direction) for reading in references))
    )
    # The lower perplexity over the higher.
    fluency = math.exp(
        -min(abs(response.log_perplexity - reading.log_perplexity) for reading in references)
    )
    cut = any(reading.cut for reading in (response, *references))
    return Score((adequacy + fluency) / 2, {"adequacy": adequacy, "fluency": fluency}, cut=cut)
