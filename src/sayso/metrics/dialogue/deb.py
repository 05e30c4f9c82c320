"""DEB: the log-probability that a reply is the next utterance."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from sayso.metrics.base import Score
from sayso.metrics.dialogue.cross_encoded import CORPORA, CrossEncodedMetric, checked
from sayso.metrics.options import ModelPath
from sayso.records import Record

if TYPE_CHECKING:
    from sayso.models.cross_encoder import CrossEncoder
    from sayso.models.published import PairClassifier

_PUBLISHED_TOKENS = 128


class Deb(CrossEncodedMetric):
    name = "deb"
    description = "The log-probability that the response is the conversation's next utterance."
    range = (-math.inf, 0.0)
    typical = "Half of the rated sets' replies get -1.2 to -0.2. At -0.7 the odds are even."
    citation = "Sai et al., Improving Dialog Evaluation, TACL 2020"
    fidelity = "adapted"
    fidelity_note = (
        "A next-utterance classifier trained on random and adversarial wrong replies, as in the "
        "paper. It is MiniLM with an adapter, not BERT-base, and matching replies in four small "
        "corpora replaces the pre-training on Reddit."
    )
    licence = (
        "all-MiniLM-L6-v2: Apache-2.0. The adapter and head saw DailyDialog++ (no licence "
        f"stated), {CORPORA}."
    )
    published_options = ("published_model",)
    published_note = "The next-sentence head of the checkpoint given, which may not be DEB's own."

    published_model: Annotated[
        ModelPath | None,
        "A BERT with a next-sentence head, in place of our weights: hub id or folder.",
    ] = None

    @cached_property
    def _classifier(self) -> "CrossEncoder":
        return self.classifier("classifier")

    def score_trained(self, records: Sequence[Record]) -> list[Score]:
        from torch.nn.functional import logsigmoid

        readings = [self._classifier.read(one.context, one.response) for one in records]
        values = logsigmoid(self._classifier.logits(readings)[:, 0]).tolist()
        return [
            checked(Score(value, cut=one.cut), one)
            for value, one in zip(values, readings, strict=True)
        ]

    @cached_property
    def _published(self) -> "PairClassifier":
        from sayso.models.published import PairClassifier

        files, auto_class = self.models()["published_model"], "AutoModelForNextSentencePrediction"
        return PairClassifier(files, self.hardware, outputs=2, auto_class=auto_class)

    def score_published(self, records: Sequence[Record]) -> list[Score]:
        read, limit = self._published.read, _PUBLISHED_TOKENS
        pairs = [
            read(" ".join(r.context), r.response, tokens=limit, keep_newest=True) for r in records
        ]
        values = self._published.logits(pairs).log_softmax(1)[:, 0].tolist()
        return [Score(value, cut=pair.cut) for value, pair in zip(values, pairs, strict=True)]
