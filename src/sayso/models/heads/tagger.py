"""The two networks of `faithfulness`: what claims something, and which words lack support."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.utils.rnn import pad_sequence


class ClaimDetector(nn.Module):
    """The log odds that a clause asserts something, from its pooled word states."""

    def __init__(self, inputs: int, hidden: int = 64) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Dropout(0.3),
            nn.Linear(inputs, hidden),
            nn.GELU(),
            nn.Dropout(0.2),
            nn.Linear(hidden, 1),
        )

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, torch.Tensor]) -> Self:
        hidden, inputs = tensors["layers.1.weight"].shape
        detector = cls(inputs, hidden)
        detector.load_state_dict(tensors)
        return detector.eval()

    def forward(self, clauses: torch.Tensor) -> torch.Tensor:
        log_odds: torch.Tensor = self.layers(clauses).squeeze(-1)
        return log_odds

    def log_odds(self, clauses: NDArray[np.float32]) -> list[float]:
        with torch.inference_mode():
            return self.forward(torch.from_numpy(clauses)).tolist()


class TaggerInput(NamedTuple):
    """One claim, with a row for each word."""

    states: NDArray[np.floating]
    features: NDArray[np.floating]


class Tags(NamedTuple):
    """Log odds of a lack of support, for a padded batch of claims."""

    words: torch.Tensor
    claims: torch.Tensor
    contradicted: torch.Tensor
    """That the source says otherwise, and is not just silent, if the claim is unsupported."""
    mask: torch.Tensor


class Tagger(nn.Module):
    """Convolutions over each word's state and its matches in the source, then the whole claim."""

    def __init__(self, width: int, features: int, hidden: int = 96, meaning: int = 32) -> None:
        super().__init__()
        self.meaning = nn.Linear(width, meaning)
        self.matches = nn.Sequential(
            nn.Linear(features + meaning, hidden), nn.GELU(), nn.Linear(hidden, hidden)
        )
        self.neighbours = nn.ModuleList(nn.Linear(3 * hidden, hidden) for _ in range(2))
        self.norms = nn.ModuleList(nn.LayerNorm(hidden) for _ in range(3))
        self.whole = nn.Sequential(nn.Linear(2 * hidden, hidden), nn.GELU())
        self.word = nn.Sequential(
            nn.Linear(hidden, hidden // 2), nn.GELU(), nn.Linear(hidden // 2, 1)
        )
        self.claim = nn.Linear(hidden + 1, 2)
        self.dropout, self.state_dropout = nn.Dropout(0.1), nn.Dropout1d(0.3)

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, torch.Tensor]) -> Self:
        meaning, width = tensors["meaning.weight"].shape
        hidden, inputs = tensors["matches.0.weight"].shape
        tagger = cls(width, inputs - meaning, hidden, meaning)
        tagger.load_state_dict(tensors)
        return tagger.eval()

    def forward(self, claims: Sequence[TaggerInput]) -> Tags:
        states, features = (
            pad_sequence([torch.from_numpy(array) for array in column], batch_first=True).float()
            for column in zip(*claims, strict=True)
        )
        lengths = torch.tensor([len(claim.states) for claim in claims])
        mask = torch.arange(states.shape[1]) < lengths[:, None]
        present = mask.unsqueeze(-1)
        meaning = self.state_dropout(self.meaning(states).tanh())
        hidden = self.matches(torch.cat([features, meaning], -1))
        for reach, layer, norm in zip((1, 2), self.neighbours, self.norms, strict=False):
            padded = nn.functional.pad(norm(hidden) * present, (0, 0, reach, reach))
            window = [padded[:, : -2 * reach], padded[:, reach:-reach], padded[:, 2 * reach :]]
            hidden = hidden + self.dropout(nn.functional.gelu(layer(torch.cat(window, -1))))
        hidden = self.norms[-1](hidden) * present
        pooled = [hidden.sum(1) / lengths[:, None], hidden.masked_fill(~present, -1e4).amax(1)]
        whole = self.dropout(self.whole(torch.cat(pooled, -1)))
        words = self.word(hidden + whole[:, None]).squeeze(-1).masked_fill(~mask, -1e4)
        worst = words.amax(1)
        claim, contradicted = self.claim(torch.cat([whole, worst[:, None] / 4], -1)).unbind(-1)
        return Tags(words, claim + worst / 2, contradicted, mask)
