"""What the metrics that check sentences with an NLI model have in common."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import ModelPath
from sayso.text.sentences import splitter_name

if TYPE_CHECKING:
    from sayso.models.nli import NliModel

BASE_NLI_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"


class NliMetric(NeuralMetric):
    needs = ("response", "source")
    licence = "Default model: MIT; ANLI, in its training data, is CC BY-NC 4.0"

    model: Annotated[ModelPath, "A three-way NLI classifier: hub id or folder."] = BASE_NLI_MODEL
    labels: Annotated[
        str | None,
        "The model's labels in order, if it does not name them: entailment/neutral/contradiction.",
    ] = None

    def signature_details(self) -> Mapping[str, object]:
        return {**super().signature_details(), "splitter": splitter_name()}

    @cached_property
    def nli(self) -> "NliModel":
        from sayso.models.nli import NliModel

        return NliModel(self.files, self.hardware, labels=self.labels)
