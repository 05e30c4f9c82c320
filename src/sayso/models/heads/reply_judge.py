"""From the token states of turns that were encoded apart, to what kind of reply one of them is."""

from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm, normalize, scaled_dot_product_attention

from sayso.models.heads.pairs import silent_at_first

CONTEXT_TURNS = 3
FEATURES = 256
_HIDDEN, _SUMMARY, _ATTENTION, _HEADS, _GATES = 512, 96, 64, 4, 12
_KINDS_OF_OVERLAP = 3
_SHARPNESS = 16.0


class ReplyKind(IntEnum):
    REAL = 0
    UNRELATED = 1
    """From any other conversation."""
    SIMILAR = 2
    """From another conversation, and sharing words with this one."""
    MISPLACED = 3
    """From elsewhere in the same conversation."""
    ECHO = 4
    GARBLED = 5
    ADVERSARIAL = 6
    """Written by a person to be on topic but wrong."""


def log_odds(logits: Tensor, *kinds: ReplyKind) -> Tensor:
    """Of a real reply against these kinds of wrong one, or else against all."""
    wrong = list(kinds or [kind for kind in ReplyKind if kind != ReplyKind.REAL])
    return logits[:, ReplyKind.REAL] - logits[:, wrong].logsumexp(1)


class TurnStates(NamedTuple):
    """A row for each turn. Row 0 is blank, and stands where a context has too few turns."""

    ids: Tensor
    """-1 is padding."""
    units: Tensor
    """The token states, at unit length."""
    views: Tensor
    """Each token's query, key, value, probe and gates."""
    pooled: Tensor


def _mean(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask.unsqueeze(-1)).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)


class ReplyJudge(nn.Module):
    """Matches a context and a reply as two vectors, and then compares them token by token.

    `contexts` holds rows of a `TurnStates`, the newest turn first, and `replies` one row each.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self._spread = width**0.5
        self.view = nn.Linear(width, 4 * _ATTENTION + _GATES)
        self.salience = nn.Parameter(torch.zeros(width))
        self.recency = nn.Parameter(0.5 ** torch.arange(CONTEXT_TURNS)[:, None].repeat(1, width))
        self.to_context = silent_at_first(CONTEXT_TURNS * width, _HIDDEN, width)
        self.to_reply = silent_at_first(width, _HIDDEN, width)
        self.age = nn.Parameter(torch.zeros(CONTEXT_TURNS, 1, 2 * _ATTENTION))
        self.of_context, self.of_reply = nn.Linear(width, _SUMMARY), nn.Linear(width, _SUMMARY)
        overlaps = _GATES * _KINDS_OF_OVERLAP * (CONTEXT_TURNS + 1)
        inputs = width + 3 * _SUMMARY + _ATTENTION + overlaps + 2 * CONTEXT_TURNS + 2
        self.mix = nn.Linear(inputs, FEATURES)
        self.refine = silent_at_first(FEATURES, FEATURES, FEATURES)
        self.kinds = nn.Linear(FEATURES, len(ReplyKind))
        # How far the match alone speaks for each kind.
        self.trust = nn.Parameter(torch.tensor([1.0, 0.0, 0.3, 0.5, 1.0, 1.0, 0.3]))

    def table(self, ids: Tensor, states: Tensor) -> TurnStates:
        units = normalize(states, dim=-1)
        weights = (states @ self.salience).sigmoid() * (ids >= 0)
        pooled = normalize((weights.unsqueeze(1) @ states).squeeze(1))
        return TurnStates(ids, units.detach(), self.view(units * self._spread), pooled)

    def context_vectors(self, table: TurnStates, contexts: Tensor) -> Tensor:
        turns = table.pooled[contexts]
        change = self.to_context(turns.flatten(1) * self._spread) / self._spread
        return normalize((turns * self.recency).sum(1) + change)

    def reply_vectors(self, table: TurnStates, replies: Tensor) -> Tensor:
        reply = table.pooled[replies]
        return normalize(reply + self.to_reply(reply * self._spread) / self._spread)

    def matches(self, table: TurnStates, contexts: Tensor, replies: Tensor) -> Tensor:
        """A logit for every context with every reply."""
        vectors = self.context_vectors(table, contexts), self.reply_vectors(table, replies)
        return _SHARPNESS * vectors[0] @ vectors[1].T

    def _overlaps(self, table: TurnStates, contexts: Tensor, replies: Tensor) -> Tensor:
        """How much of the reply each turn holds, and how much of the last turn the reply holds.

        A token is held in meaning, as it is, or with its neighbour. Gates tell which tokens count.
        """
        said, heard = table.ids[replies], table.ids[contexts]
        both = (said >= 0)[:, None, :, None] & (heard >= 0)[:, :, None, :]
        same = (said[:, None, :, None] == heard[:, :, None, :]) & both
        paired = torch.zeros_like(same)
        paired[..., 1:, 1:] = same[..., 1:, 1:] & same[..., :-1, :-1]
        units = table.units[replies]
        cosines = torch.stack([units @ table.units[turn].mT for turn in contexts.T], 1) * both
        kinds = cosines, same, paired
        held = torch.cat([kind.amax(3).float() for kind in kinds], 1)
        covered = torch.stack([kind[:, 0].amax(1).float() for kind in kinds], 1)
        gates = table.views[..., -_GATES:].sigmoid() * (table.ids >= 0).unsqueeze(-1)
        gates = gates / gates.sum(1, keepdim=True).clamp(min=1e-6)
        shares = torch.cat([held @ gates[replies], covered @ gates[contexts[:, 0]]], 1)
        return 3 * (shares.flatten(1) - 0.3)

    def _attended(self, table: TurnStates, contexts: Tensor, replies: Tensor) -> Tensor:
        """Each token of the reply looks up the context, and is compared with what it finds."""
        asking, offered, _ = table.views.split([2 * _ATTENTION, 2 * _ATTENTION, _GATES], -1)
        query, probe = asking.index_select(0, replies).chunk(2, -1)
        offered = offered.index_select(0, contexts.flatten()).unflatten(0, contexts.shape)
        key, value = (offered + self.age).flatten(1, 2).chunk(2, -1)
        query, key, value = (
            tensor.unflatten(-1, (_HEADS, -1)).transpose(1, 2) for tensor in (query, key, value)
        )
        visible = (table.ids[contexts] >= 0).flatten(1)[:, None, None]
        found = scaled_dot_product_attention(query, key, value, visible).transpose(1, 2).flatten(2)
        return _mean(found * probe, table.ids[replies] >= 0)

    def forward(
        self, table: TurnStates, contexts: Tensor, replies: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return each pair's features, and its logit for each `ReplyKind`."""
        context, reply = self.context_vectors(table, contexts), self.reply_vectors(table, replies)
        match = _SHARPNESS * (context * reply).sum(1, keepdim=True) - _SHARPNESS / 4
        summaries = self.of_context(context * self._spread), self.of_reply(reply * self._spread)
        inputs = (
            context * reply * self._spread**2 / 2,
            *summaries,
            summaries[0] * summaries[1],
            self._attended(table, contexts, replies),
            self._overlaps(table, contexts, replies),
            4 * (table.pooled[contexts] * table.pooled[replies].unsqueeze(1)).sum(-1),
            contexts > 0,
            (table.ids[replies] >= 0).sum(1, keepdim=True).log() - 2.5,
            match / 2,
        )
        mixed = self.mix(torch.cat(inputs, 1))
        features = layer_norm(gelu(mixed) + self.refine(mixed), (FEATURES,))
        return features, self.kinds(features) + self.trust * match
