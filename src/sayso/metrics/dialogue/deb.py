"""DEB: the log-probability that a reply is the next utterance."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import numpy as np

from sayso.metrics.base import Score
from sayso.metrics.dialogue.cross_encoded import CrossEncodedMetric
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
    from sayso.models.cross_encoder import CrossEncoder
    from sayso.models.published import PairClassifier

_PUBLISHED_TOKENS = 128


class Deb(OnReplyEncoder, CrossEncodedMetric):
    name = "deb"
    description = "The log-probability that the response is the conversation's next utterance."
    range = (-math.inf, 0.0)
    typical = "Half of the rated sets' replies get -1.3 to -0.2. At -0.7 the odds are even."
    citation = "Sai et al., Improving Dialog Evaluation, TACL 2020"
    fidelity = "adapted"
    fidelity_note = (
        "A next-utterance classifier trained on random and adversarial wrong replies, as in the "
        "paper, and on four more kinds. It is MiniLM with an adapter, not BERT-base, reads each "
        "turn alone before it compares them, and learns from five small corpora in place of Reddit."
    )
    licence = f"all-MiniLM-L6-v2: Apache-2.0. The adapter and head saw {ENCODER_CORPORA}."
    published_options = ("published_model",)
    published_note = "The next-sentence head of the checkpoint given, which may not be DEB's own."

    published_model: Annotated[
        ModelPath | None,
        "A BERT with a next-sentence head, in place of our weights: hub id or folder.",
    ] = None

    @cached_property
    def _classifier(self) -> "CrossEncoder":
        return self.classifier("classifier")

    def _odds(self, records: Sequence[Record]) -> list[Odds]:
        from sayso.models.heads.reply_judge import log_odds

        if not self.has_encoder:
            model = self._classifier
            return cross_encoded_odds(model, [model.read(r.context, r.response) for r in records])
        readings = self.reply_encoder.read_records(records)
        return odds_of(log_odds(readings.logits), readings)

    def score_trained(self, records: Sequence[Record]) -> list[Score]:
        return [
            odds.checked(Score(-float(np.logaddexp(0, -odds.logit)), cut=odds.cut))
            for odds in self._odds(records)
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
