"""GRADE's graph of a context's and a reply's keywords, and the attention layers that read it."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import torch
from torch import Tensor, nn
from torch.nn.functional import elu, leaky_relu, normalize

from sayso.models.checkpoint import Checkpoint
from sayso.models.concepts import NEIGHBOURS, Concepts
from sayso.models.cross_encoder import text_ids
from sayso.models.heads.pairs import PairScorer
from sayso.models.heads.reply_head import ReplyHead
from sayso.models.heads.reply_judge import FEATURES

MOST_NODES = 16
_WIDTH, _HEADS, _LAYERS = 128, 4, 3
_DROPPED_EDGES = 0.2
_REMEMBERED_WORDS = 10_000

Keywords = Sequence[Sequence[str]]
"""The context's, and the reply's."""


def edge_weights(concepts: Concepts, keywords: Keywords) -> Tensor:
    """Link each context keyword to each reply keyword, by one over their distance in hops."""
    context, reply = keywords
    weights = torch.zeros(MOST_NODES, MOST_NODES)
    for (row, first), (column, second) in product(enumerate(context), enumerate(reply)):
        weights[row, len(context) + column] = 1 / concepts.hops(first, second)
    return weights


def normalised_adjacency(edges: Tensor) -> Tensor:
    """Make the edges two-way, add self-loops, and divide by the root of both ends' degrees."""
    adjacency = edges + edges.mT + torch.eye(edges.shape[-1], device=edges.device)
    scale = adjacency.sum(-1).rsqrt()
    return scale.unsqueeze(-1) * adjacency * scale.unsqueeze(-2)


class GraphAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.message, self.skip = nn.Linear(width, width, bias=False), nn.Linear(width, width)
        self.attention = nn.Parameter(torch.randn(2, heads, width // heads) / width**0.5)

    def forward(self, nodes: Tensor, adjacency: Tensor) -> Tensor:
        messages = self.message(nodes).unflatten(-1, self.attention.shape[1:])
        own, other = torch.einsum("bnhd,shd->sbhn", messages, self.attention)
        affinity = leaky_relu(own.unsqueeze(-1) + other.unsqueeze(-2), 0.2)
        weights = (affinity + adjacency.log().unsqueeze(1)).softmax(-1)
        gathered = torch.einsum("bhnm,bmhd->bnhd", weights, messages).flatten(2)
        return elu(gathered + self.skip(nodes))


class KeywordGraph(nn.Module):
    """A word's vector is the mean of its pieces' rows in `words`' table of embeddings."""

    def __init__(self, concepts: Concepts, words: Checkpoint) -> None:
        super().__init__()
        self._concepts, self._words = concepts, words
        self._vector = lru_cache(_REMEMBERED_WORDS)(self._embedded)
        self.node = nn.Linear(3 * words.model.get_input_embeddings().embedding_dim, _WIDTH)
        self.layers = nn.ModuleList(GraphAttention(_WIDTH, _HEADS) for _ in range(_LAYERS))
        self.graph = nn.Linear(_WIDTH, _WIDTH)

    def _embedded(self, word: str) -> Tensor:
        table = self._words.model.get_input_embeddings().weight.detach()
        summed = table[list(text_ids(self._words, word))].sum(0)
        return normalize(summed, dim=0) * math.sqrt(len(summed))

    def _with_neighbours(self, word: str) -> Tensor:
        own = self._vector(word)
        rings = ([*map(self._vector, ring[:NEIGHBOURS])] for ring in self._concepts.rings(word))
        return torch.cat([own, *(torch.stack(ring or [0 * own]).mean(0) for ring in rings)])

    def forward(self, batch: Sequence[Keywords]) -> Tensor:
        features = self.node.weight.new_zeros(len(batch), MOST_NODES, self.node.in_features)
        is_node = features.new_zeros(len(batch), MOST_NODES, 1)
        for row, (context, reply) in enumerate(batch):
            for index, word in enumerate((*context, *reply)):
                features[row, index], is_node[row, index] = self._with_neighbours(word), 1
        edges = torch.stack([edge_weights(self._concepts, keywords) for keywords in batch]).to(
            features
        )
        if self.training:
            edges = edges * (torch.rand_like(edges) >= _DROPPED_EDGES)
        nodes, adjacency = self.node(features), normalised_adjacency(edges)
        for layer in self.layers:
            nodes = layer(nodes, adjacency)
        return elu(self.graph((nodes * is_node).sum(1) / is_node.sum(1).clamp(min=1)))


class GradeRanker(nn.Module):
    """Joins the graph to the reply encoder's features."""

    def __init__(self, concepts: Concepts, words: Checkpoint) -> None:
        super().__init__()
        self.keywords, self.head = KeywordGraph(concepts, words), ReplyHead(FEATURES + _WIDTH)

    def rank(self, features: Tensor, logits: Tensor, keywords: Sequence[Keywords]) -> Tensor:
        ranked: Tensor = self.head(torch.cat([features, self.keywords(keywords)], 1), logits)
        return ranked


class GradeHead(PairScorer):
    """Version 1's head, on a cross-encoder."""

    def __init__(self, width: int, concepts: Concepts, words: Checkpoint) -> None:
        super().__init__(width, extra=_WIDTH)
        self.keywords = KeywordGraph(concepts, words)

    def forward(self, states: Tensor, roles: Tensor, keywords: Sequence[Keywords]) -> Tensor:
        return self.score(states, roles, self.keywords(keywords))
