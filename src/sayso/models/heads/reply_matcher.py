"""A dual encoder over bags of words and word pairs: does such a reply follow such turns?

It has no pre-trained part, so it learns from a whole corpus in a minute and costs nothing to run.
"""

import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Self

import torch
from torch import nn
from torch.nn import functional

_TOKEN = re.compile(r"[\w']+|[?!.]")
_MOST_FEATURES = 24_000
_WIDTH, _HIDDEN = 64, 256


def _features(text: str) -> list[int]:
    """Hash the words, the pairs of neighbours (the two ends included) and the rough length."""
    words = _TOKEN.findall(text.lower().rstrip(". "))
    pairs = map(" ".join, pairwise(["<", *words, ">"]))
    named = [*words, *pairs, f"#{int(2 * math.log2(len(words) + 2))}"]
    return [zlib.crc32(name.encode("utf-8", "replace")) for name in named]


def _network(inputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, _WIDTH))


class ReplyMatcher(nn.Module):
    def __init__(self, vocabulary: Sequence[int]) -> None:
        super().__init__()
        self._numbers = {feature: number for number, feature in enumerate(vocabulary)}
        self.register_buffer("vocabulary", torch.tensor(vocabulary))
        self.table = nn.EmbeddingBag(len(vocabulary), _WIDTH, mode="sum")
        nn.init.normal_(self.table.weight, std=0.1)
        self.of_context, self.of_reply = _network(2 * _WIDTH), _network(_WIDTH)
        self.log_sharpness = nn.Parameter(torch.tensor(2.0))

    @classmethod
    def for_texts(cls, texts: Iterable[str]) -> Self:
        counts = Counter(feature for text in texts for feature in _features(text))
        return cls([feature for feature, _ in counts.most_common(_MOST_FEATURES)])

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, torch.Tensor]) -> Self:
        matcher = cls(tensors["vocabulary"].tolist())
        matcher.load_state_dict(tensors)
        return matcher.eval()

    def bag(self, text: str) -> torch.Tensor:
        known = [self._numbers[feature] for feature in _features(text) if feature in self._numbers]
        return torch.tensor(known, dtype=torch.long)

    def _pooled(self, bags: Sequence[torch.Tensor]) -> torch.Tensor:
        numbers, sizes = torch.cat(list(bags)), torch.tensor([len(bag) for bag in bags])
        kept = torch.rand(len(numbers)) > 0.15 if self.training else torch.ones(len(numbers))
        sums = self.table(numbers, sizes.cumsum(0) - sizes, kept.float())
        return functional.layer_norm(sums, (_WIDTH,), eps=1e-2)

    def forward(
        self, triples: Sequence[Sequence[torch.Tensor]]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """From bags of two turns and a reply, make vectors whose dot product is the match."""
        pooled = self._pooled([bag for triple in triples for bag in triple])
        earlier, last, reply = pooled.view(-1, 3, _WIDTH).unbind(1)
        context = self.of_context(torch.cat([earlier, last], 1)) + last / 2
        return (
            functional.normalize(context) * self.log_sharpness.exp(),
            functional.normalize(self.of_reply(reply) + reply / 2),
        )

    @torch.no_grad()
    def match(self, exchanges: Sequence[tuple[Sequence[str], str]]) -> list[float]:
        texts = [("", *context, reply)[-3:] for context, reply in exchanges]
        contexts, replies = self([list(map(self.bag, triple)) for triple in texts])
        matches: list[float] = (contexts * replies).sum(1).tolist()
        return matches
