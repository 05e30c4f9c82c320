"""DialoFlow's networks: a conversation's state after each turn, and a forecast of the next."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import nn

_HEADS = 4
_WINDOW = 3
_COMPARED_TURNS, _LIKENESSES, _LIKENESS_GAIN = 2, 2, 10.0


def similarity(actual: torch.Tensor, forecast: torch.Tensor) -> torch.Tensor:
    """The cosine of two changes, times the shorter length over the longer: -1 to 1."""
    longer = torch.maximum(actual.square().sum(-1), forecast.square().sum(-1))
    return torch.sum(actual * forecast, -1) / longer.clamp(min=torch.finfo(longer.dtype).tiny)


class ReadTurns(NamedTuple):
    """Several turns, with their tokens laid end to end."""

    vectors: torch.Tensor
    """For each turn, a summary and then a unit vector for its topic."""
    vocabulary: torch.Tensor
    """A vector for each different token."""
    tokens: torch.Tensor
    """Each token's row in `vocabulary`."""
    owners: torch.Tensor
    """The number of each token's turn."""
    before: torch.Tensor
    """For each token, the state of the one before it in its turn, or zeros."""


class ContextEncoder(nn.Module):
    """A causal convolution reads a turn's word embeddings, and a GRU reads the turns."""

    def __init__(self, embedding_width: int, width: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(embedding_width, width)
        self.window = nn.Linear(_WINDOW * width, width)
        self.summary = nn.Sequential(nn.Linear(3 * width, width), nn.LayerNorm(width))
        self.topic = nn.Linear(width, width, bias=False)
        self.salience = nn.Linear(width, 1)
        nn.init.eye_(self.topic.weight)
        self.context = nn.GRU(width + _COMPARED_TURNS * _LIKENESSES, width, batch_first=True)

    def read(self, embeddings: torch.Tensor, turns: Sequence[Sequence[int]]) -> ReadTurns:
        """`embeddings` is a language model's table. Every turn has at least one token."""
        device = embeddings.device
        ids = torch.tensor([token for turn in turns for token in turn], device=device)
        lengths = torch.tensor([*map(len, turns)], device=device)
        owners, starts = torch.repeat_interleave(lengths), lengths.cumsum(0) - lengths
        places = (torch.arange(len(ids), device=device) - starts[owners])[:, None]
        different, tokens = ids.unique(return_inverse=True)
        table = embeddings.detach()[different]
        vocabulary = self.narrow(nn.functional.layer_norm(table, table.shape[1:]))
        words = vocabulary.index_select(0, tokens)
        windows = [words, *(words.roll(back, 0) * (places >= back) for back in range(1, _WINDOW))]
        states = words + nn.functional.gelu(self.window(torch.cat(windows, 1)))
        sums = states.new_zeros(len(turns), states.shape[1]).index_add(0, owners, states)
        # How a turn opens and how it ends say most about its place in a conversation.
        opening, ending = starts + lengths.clamp(max=2) - 1, starts + lengths - 1
        pooled = [sums / lengths[:, None].sqrt(), states[opening], states[ending]]
        salient = (self.topic(vocabulary) * self.salience(vocabulary).sigmoid()).index_select(
            0, tokens
        )
        topics = nn.functional.normalize(torch.zeros_like(sums).index_add(0, owners, salient))
        vectors = torch.cat([self.summary(torch.cat(pooled, 1)), topics], 1)
        return ReadTurns(vectors, vocabulary, tokens, owners, states.roll(1, 0) * (places >= 1))

    def _inputs(self, vectors: torch.Tensor, history: torch.Tensor) -> torch.Tensor:
        """A GRU is slow to learn that a turn resembles an earlier one, so it is told."""
        (summaries, topics), known = vectors.chunk(2, -1), history.chunk(2, -1)[1]
        inputs = [summaries]
        for back in range(1, _COMPARED_TURNS + 1):
            products = topics * nn.functional.pad(known, (0, 0, back, 0))[:, :-back]
            inputs.append(_LIKENESS_GAIN * products.unflatten(-1, (_LIKENESSES, -1)).sum(-1))
        return torch.cat(inputs, -1)

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        """Map turns' vectors (dialogues, turns, 2 * width) to the state after each turn."""
        states: torch.Tensor = self.context(self._inputs(vectors, vectors))[0]
        return states

    def instead(
        self, others: torch.Tensor, vectors: torch.Tensor, states: torch.Tensor
    ) -> torch.Tensor:
        """For each turn but the first, the state if it alone had been that of `others`."""
        inputs, earlier = self._inputs(others, vectors)[:, 1:], states[:, :-1]
        found: torch.Tensor = self.context(
            inputs.flatten(0, 1)[:, None], earlier.flatten(0, 1)[None].contiguous()
        )[0]
        return found.view(earlier.shape)


class FlowPredictor(nn.Module):
    """One causal transformer block, narrower than the states that it reads."""

    centre: torch.Tensor
    spread: torch.Tensor

    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.narrow = nn.Sequential(nn.Dropout(0.2), nn.Linear(width, inner))
        self.norm = nn.LayerNorm(inner)
        self.attention = nn.MultiheadAttention(inner, _HEADS)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(inner), nn.Linear(inner, 2 * inner), nn.GELU(), nn.Linear(2 * inner, inner)
        )
        self.widen = nn.Linear(inner, width)
        nn.init.zeros_(self.widen.weight)
        # The share of each dimension that passes round the narrow block unchanged.
        self.kept = nn.Parameter(torch.full((width,), 0.5))

    def standardised(self, states: torch.Tensor) -> torch.Tensor:
        """Even out the dimensions, of which a few are huge, and then the states' lengths.

        A short turn's mean state is a long vector, which would otherwise pass for a large change.
        """
        scaled = (states.to(self.centre.device) - self.centre) / self.spread
        return nn.functional.normalize(scaled, dim=-1) * math.sqrt(len(self.centre))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        """Map standardised states (dialogues, turns, width) to a forecast of each next one."""
        dialogues, turns, _ = states.shape
        order = torch.arange(turns, device=states.device)
        age = (order[:, None] - order).float()
        # Attention fades with age (ALiBi), which extends to longer dialogues than were trained on.
        slopes = 2.0 ** -torch.arange(_HEADS, device=states.device).view(-1, 1, 1)
        bias = (-slopes * age).masked_fill(age < 0, -torch.inf).repeat(dialogues, 1, 1)
        hidden = self.narrow(states).transpose(0, 1)
        normal = self.norm(hidden)
        hidden = hidden + self.attention(normal, normal, normal, attn_mask=bias)[0]
        change: torch.Tensor = self.widen(hidden + self.feed_forward(hidden)).transpose(0, 1)
        return self.kept * states + change

    @torch.no_grad()
    def similarities(self, states: torch.Tensor) -> torch.Tensor:
        """For each turn but the first, compare the change it made with the forecast: -1 to 1."""
        states = self.standardised(states)
        return similarity(states[1:] - states[:-1], self(states[None, :-1])[0] - states[:-1])
