"""TripPy's gate, span and refer heads, with weights that slots share.

They come in two halves. `read` needs the words alone, so turns go through it in any order.
`decide` adds the state, turn by turn, and costs next to nothing.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm

from sayso.nlu.state.belief import DOMAIN_FEATURES, FILLED, INFORMED_NOW, SLOT_FEATURES
from sayso.nlu.state.schema import COPY, GATES, INFORM, Schema, domain_of, name_of

_HIDDEN = 128
_CHANGES = len(GATES) - 1
"""The gates but `none`, whose logit is held at 0."""
_COPY, _INFORM = GATES.index(COPY) - 1, GATES.index(INFORM) - 1
_NEVER = -1e4
_RARE = -6.0
"""The starting logit of a change: few of a turn's slots have one."""
_STATE_SCALE = 0.25
"""Sums over an encoder's width move fast under Adam. This lets all the heads take one rate."""


class TurnLogits(NamedTuple):
    """What the words say. The first dimension is the turn."""

    gates: Tensor
    slots: Tensor
    """A vector for each slot."""
    summary: Tensor
    domains: Tensor
    sources: Tensor
    """For each slot, how much each domain is pointed to as the source of its value."""


def _numbered(keys: list[str]) -> Tensor:
    distinct = list(dict.fromkeys(keys))
    return torch.tensor([distinct.index(key) for key in keys])


class _PerSlot(nn.Module):
    """A weight for each slot: its name's, plus a little of its domain's and of its own.

    So `monday` in a train request also teaches hotel-book_day.
    """

    def __init__(self, names: Tensor, domains: Tensor, *shape: int) -> None:
        super().__init__()
        shares = [nn.functional.one_hot(names), nn.functional.one_hot(domains) / 2]
        self.shares: Tensor
        self.register_buffer("shares", torch.cat([*shares, torch.eye(len(names)) / 2], dim=1))
        self.parts = nn.Parameter(torch.randn(self.shares.shape[1], *shape) * 0.02)

    def forward(self) -> Tensor:
        return torch.einsum("sp,p...->s...", self.shares, self.parts)


class Heads(nn.Module):
    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__()
        names = _numbered([name_of(slot).removeprefix("book_") for slot in schema.slots])
        domains = _numbered([domain_of(slot) for slot in schema.slots])
        slot_count, domain_count = len(schema.slots), len(schema.domains)
        self.domain_of: Tensor
        self.same_name: Tensor
        self.register_buffer("domain_of", domains)
        self.register_buffer("same_name", (names[:, None] == names).float())
        self._columns = [_CHANGES, 1, 1, domain_count]

        self.queries = _PerSlot(names, domains, sum(self._columns), width)
        self.token_values = nn.Linear(width, _HIDDEN)
        self.summary = nn.Linear(2 * width, _HIDDEN)
        self.domain_queries = nn.Linear(width, domain_count)

        self.domain_input = nn.Linear(DOMAIN_FEATURES + 1, _HIDDEN)
        self.domain_output = nn.Linear(_HIDDEN, 1)
        described = SLOT_FEATURES + DOMAIN_FEATURES
        self.slot_input = nn.Linear(described + 1 + _CHANGES, _HIDDEN)
        self.state_input = nn.Linear(2 * slot_count, _HIDDEN)
        self.slot_vectors = _PerSlot(names, domains, 2, _HIDDEN)
        self.common_gates = nn.Linear(_HIDDEN, _CHANGES)
        self.gates = _PerSlot(names, domains, _CHANGES, _HIDDEN)
        self.source_input = nn.Linear(described, _HIDDEN)
        self.source_query = nn.Linear(_HIDDEN, _HIDDEN + 1)

    def read(
        self, states: Tensor, real: Tensor, words: Tensor
    ) -> tuple[TurnLogits, Tensor, Tensor]:
        """Also return each slot's start and end logits. `words` marks where user words start."""
        states = layer_norm(states, states.shape[-1:]) * _STATE_SCALE
        scores = torch.einsum("btw,scw->bsct", states, self.queries())
        scores = scores.masked_fill(~real[:, None, None], _NEVER)
        gates, ends, attention, sources = scores.split(self._columns, dim=2)
        # A span's logits are also the evidence for copying, so that each teaches the other.
        starts, ends = (
            logits.masked_fill(~words[:, None], _NEVER)
            for logits in (gates[:, :, _COPY], ends[:, :, 0])
        )
        evidence = gates.logsumexp(-1).clone()
        evidence[:, :, _COPY] = (starts.logsumexp(-1) + ends.logsumexp(-1)) / 2
        mean = (states * words[..., None]).sum(1) / words.sum(1, keepdim=True).clamp(min=1)
        reading = TurnLogits(
            gates=evidence + _RARE,
            slots=attention[:, :, 0].softmax(-1) @ self.token_values(states),
            summary=self.summary(torch.cat([states[:, 0], mean], dim=-1)),
            domains=self.domain_queries(states).masked_fill(~real[..., None], _NEVER).logsumexp(1),
            sources=sources.logsumexp(-1),
        )
        return reading, starts, ends

    def _topic(self, reading: TurnLogits, domains: Tensor) -> Tensor:
        """Return the log probability that the turn is about each domain."""
        inputs = torch.cat([domains, reading.domains.softmax(-1)[..., None]], dim=-1)
        hidden = gelu(self.domain_input(inputs) + reading.summary[:, None])
        topic: Tensor = reading.domains + self.domain_output(hidden)[..., 0]
        return topic.log_softmax(-1)

    def decide(self, reading: TurnLogits, slots: Tensor, domains: Tensor) -> tuple[Tensor, Tensor]:
        """Return each slot's logits over the gates, and over the slots that it may refer to."""
        topic = self._topic(reading, domains)[:, self.domain_of, None]
        described = torch.cat([slots, domains[:, self.domain_of]], dim=-1)
        state = torch.cat([slots[..., FILLED], slots[..., INFORMED_NOW]], dim=-1)
        as_target, as_source = self.slot_vectors().unbind(1)
        hidden = gelu(
            self.slot_input(torch.cat([described, topic.exp(), (reading.gates / 4).tanh()], dim=-1))
            + (reading.summary + self.state_input(state))[:, None]
            + reading.slots
            + as_target
        )
        own = torch.einsum("bsh,sgh->bsg", hidden, self.gates())
        changes = reading.gates + topic + own + self.common_gates(hidden)
        changes[..., _INFORM] += _NEVER * (1 - slots[..., INFORMED_NOW])

        query, likeness = self.source_query(hidden).split([_HIDDEN, 1], dim=-1)
        keys = self.source_input(described) + as_source
        sources = query @ keys.mT / _HIDDEN**0.5 + (2 + likeness) * self.same_name
        sources = sources + reading.sources[..., self.domain_of]
        itself = torch.eye(len(self.domain_of), dtype=torch.bool, device=sources.device)
        return nn.functional.pad(changes, (1, 0)), sources.masked_fill(itself, _NEVER)
