"""DialoFlow's predictor: from a conversation's states so far, the state after its next turn."""

import math

import torch
from torch import nn

_HEADS = 4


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
        actual, forecast = states[1:] - states[:-1], self(states[None, :-1])[0] - states[:-1]
        # The cosine, times the shorter length over the longer.
        longer: torch.Tensor = torch.maximum(actual.square().sum(1), forecast.square().sum(1))
        return torch.sum(actual * forecast, 1) / longer.clamp(min=torch.finfo(longer.dtype).tiny)
