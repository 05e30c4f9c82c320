"""Heads that turn a cross-encoder's token states into logits."""

from enum import IntEnum

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

_MATCHER_WIDTH, _JUDGE_WIDTH = 128, 64


class Role(IntEnum):
    """Which part of the input a token belongs to."""

    PADDING = 0
    EARLIER = 1
    LATEST = 2
    REPLY = 3


def silent_at_first(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """A network that starts by adding nothing, so that what the encoder knows is not drowned."""
    last = nn.Linear(hidden, outputs)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), last)


def summed(states: Tensor, roles: Tensor, role: Role) -> Tensor:
    return (states * (roles == role).unsqueeze(-1)).sum(1)


class TurnMatcher(nn.Module):
    """Maps a context and a reply, each as the sum of its token states, to vectors to compare."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self._spread = width**0.5
        self.to_context = silent_at_first(2 * width, _MATCHER_WIDTH, width)
        self.to_reply = silent_at_first(width, _MATCHER_WIDTH, width)
        self.line = nn.Parameter(torch.tensor([1.0, -2.0]))

    def context(self, earlier: Tensor, latest: Tensor) -> Tensor:
        earlier, latest = normalize(earlier), normalize(latest)
        change = self.to_context(torch.cat([earlier, latest], 1) * self._spread)
        return normalize(latest + earlier / 2 + change / self._spread)

    def reply(self, reply: Tensor) -> Tensor:
        reply = normalize(reply)
        return normalize(reply + self.to_reply(reply * self._spread) / self._spread)

    def logit(self, cosine: Tensor) -> Tensor:
        return 10 * self.line[0] * cosine + self.line[1]


class PairScorer(nn.Module):
    """Each output is a share of the matcher's logit, plus a network's view of the whole pair.

    `extra` is the width of any features from elsewhere, which that network reads too.
    """

    def __init__(self, width: int, *, outputs: int = 1, extra: int = 0) -> None:
        super().__init__()
        self.matcher = TurnMatcher(width)
        self.share = nn.Parameter(torch.ones(outputs))
        self.judge = silent_at_first(4 * width + extra, _JUDGE_WIDTH, outputs)

    def score(self, states: Tensor, roles: Tensor, *extra: Tensor) -> Tensor:
        earlier, latest, reply = (
            summed(states, roles, role) for role in (Role.EARLIER, Role.LATEST, Role.REPLY)
        )
        context, reply = self.matcher.context(earlier, latest), self.matcher.reply(reply)
        spread, product = states.shape[-1] ** 0.5, context * reply
        pair = [normalize(states[:, 0]), reply, (context - reply).abs(), product * spread]
        judged: Tensor = self.judge(torch.cat([torch.cat(pair, 1) * spread / 2, *extra], 1))
        return judged + self.share * self.matcher.logit(product.sum(1, keepdim=True))


class PairHead(PairScorer):
    def forward(self, states: Tensor, roles: Tensor) -> Tensor:
        return self.score(states, roles)


class RankerHead(PairScorer):
    """Also weighs the reply's length, which pooling hides and a left-to-right ranker would see."""

    def __init__(self, width: int, *, outputs: int) -> None:
        super().__init__(width, outputs=outputs)
        self.by_length = nn.Parameter(torch.zeros(outputs))

    def forward(self, states: Tensor, roles: Tensor) -> Tensor:
        lengths = (roles == Role.REPLY).sum(1, keepdim=True)
        return self.score(states, roles) + self.by_length * lengths.log()


class UtteranceHead(nn.Module):
    """One logit from the highest value that each dimension takes in any token."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.judge = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))

    def forward(self, states: Tensor, roles: Tensor) -> Tensor:
        padding = (roles == Role.PADDING).unsqueeze(-1)
        logits: Tensor = self.judge(states.masked_fill(padding, -torch.inf).amax(1))
        return logits
