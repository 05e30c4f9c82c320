"""A metric's own classifier, on what the reply encoder makes of a pair."""

from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn

from sayso.models.heads.pairs import silent_at_first
from sayso.models.heads.reply_judge import ReplyKind, log_odds

_HIDDEN = 32


class ReplyHead(nn.Module):
    """It starts as the encoder's own log-odds, and learns a line and a correction."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.line = nn.Parameter(torch.tensor([1.0, 0.0]))
        self.correction = silent_at_first(width, _HIDDEN, 1)

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor]) -> Self:
        head = cls(tensors["correction.0.weight"].shape[1])
        head.load_state_dict(tensors)
        return head.requires_grad_(False)

    def forward(self, features: Tensor, logits: Tensor, may_echo: Tensor | None = None) -> Tensor:
        """Whatever it learns, its odds stay below the encoder's against an echo."""
        own = self.line[0] * log_odds(logits) + self.line[1] + self.correction(features)[:, 0]
        capped = -torch.logaddexp(-own, -log_odds(logits, ReplyKind.ECHO))
        return capped if may_echo is None else torch.where(may_echo, own, capped)
