"""What the metrics that are built on the reply encoder have in common."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, NamedTuple

from sayso.errors import InputError
from sayso.metrics.base import Score
from sayso.metrics.dialogue.cross_encoded import CORPORA
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.metrics.options import Setting
from sayso.models.locate import ModelFiles

if TYPE_CHECKING:
    from torch import Tensor

    from sayso.models.cross_encoder import CrossEncoder, EncodedTurns
    from sayso.models.heads.reply_head import ReplyHead
    from sayso.models.reply_encoder import PairReadings, ReplyEncoder

ENCODER = "encoder"
"""The name of its file among a metric's weights."""
PACKAGED, NEW = "packaged", "new"
ENCODER_CORPORA = f"DailyDialog++ (no licence stated), {CORPORA}"


class Odds(NamedTuple):
    """A classifier's view of one reply."""

    logit: float
    cut: bool
    unreadable: str | None
    """The field, if any, of which the tokenizer left nothing."""

    @property
    def probability(self) -> float:
        return 0.5 + 0.5 * math.tanh(self.logit / 2)

    def checked(self, score: Score) -> Score:
        if self.unreadable:
            return Score(None, reason=f"the {self.unreadable} has no text that the model can read")
        return score


def odds_of(logits: "Tensor", readings: "PairReadings") -> list[Odds]:
    return list(map(Odds, logits.tolist(), readings.cut, readings.unreadable))


def cross_encoded_odds(model: "CrossEncoder", readings: Sequence["EncodedTurns"]) -> list[Odds]:
    """For the weights of a metric's version 1, in which each classifier was a cross-encoder."""
    return [
        Odds(logit, reading.cut, reading.unreadable)
        for logit, reading in zip(model.logits(readings)[:, 0].tolist(), readings, strict=True)
    ]


class OnReplyEncoder(LearnedMetric):
    version = 2

    start: Annotated[
        Setting[str],
        "For training, the reply encoder to start from: packaged, new, or a folder of deb's.",
    ] = PACKAGED

    def configure(self, fields: Collection[str]) -> None:
        if self.start != PACKAGED:
            raise InputError(
                f"{self.name}: start is for `sayso train`. To score with what that wrote, give "
                "weights=DIR."
            )
        super().configure(fields)

    @property
    def has_encoder(self) -> bool:
        return self.stored.has(ENCODER)

    @property
    def encoder_files(self) -> ModelFiles:
        return self.files

    @cached_property
    def reply_encoder(self) -> "ReplyEncoder":
        from sayso.models.reply_encoder import ReplyEncoder

        return ReplyEncoder.load(self.encoder_files, self.hardware, self.stored.tensors(ENCODER))

    def reply_head(self, name: str) -> "ReplyHead":
        from sayso.models.heads.reply_head import ReplyHead

        return ReplyHead.from_tensors(self.stored.tensors(name))
