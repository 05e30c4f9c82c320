"""MAUDE's network: an LSTM over a context's turns, compared with the reply."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sayso.models.heads.layers import Components, padded, perceptron, start_transparent

_SIZE = 128


class MaudeHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.turn = Components(width, _SIZE)
        self.lstm = nn.LSTM(_SIZE, _SIZE, num_layers=2, batch_first=True)
        start_transparent(self.lstm)
        self.summary = nn.Parameter(3 * torch.eye(_SIZE))
        self.layers = perceptron([4 * _SIZE, 200, 1], nn.ReLU, dropout=0.2)

    def contexts(self, dialogues: Sequence[Tensor]) -> list[Tensor]:
        """For each dialogue, a vector for its first turn, its first two turns, and so on."""
        turns, lengths = padded(self.turn(torch.cat([*dialogues])).split([*map(len, dialogues)]))
        pooled = self.lstm(turns)[0].cummax(1).values
        return [row[:length] for row, length in zip(pooled, lengths, strict=True)]

    def judge(self, contexts: Tensor, replies: Tensor) -> Tensor:
        h, r = contexts @ self.summary, self.turn(replies)
        logits: Tensor = self.layers(torch.cat([h, r, (h - r).abs(), h * r], -1))
        return logits.squeeze(-1)

    def forward(self, dialogues: Sequence[Tensor]) -> Tensor:
        """Judge each dialogue's last turn."""
        contexts = [states[-1] for states in self.contexts([turns[:-1] for turns in dialogues])]
        return self.judge(torch.stack(contexts), torch.stack([turns[-1] for turns in dialogues]))
