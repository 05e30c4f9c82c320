"""Token sequences laid out as trees, so that a causal model reads a shared beginning once."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import torch

Tokens = tuple[int, ...]

# Attention grows with the square of a tree's size, so a tree ends early where little is shared.
_ENOUGH_NODES = 192
_LITTLE_SHARED = 4
_MOST_NODES = 2048


@dataclass(eq=False)
class PrefixTree:
    """Nodes in depth-first order. Each holds a token, and its depth is that token's position."""

    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    paths: dict[Tokens, list[int]] = field(default_factory=dict)
    """The nodes that spell each sequence."""

    def __len__(self) -> int:
        return len(self.tokens)

    def add(self, sequence: Tokens, shared: list[int]) -> None:
        new = range(len(shared), len(sequence))
        self.paths[sequence] = [*shared, *range(len(self), len(self) + len(new))]
        self.tokens += sequence[len(shared) :]
        self.depths += new

    def visible(self, width: int) -> torch.Tensor:
        """For each node, mark itself and its ancestors. A node of padding sees itself alone."""
        ends = list(range(1, width + 1))
        for path in self.paths.values():
            for node in path:
                ends[node] = max(ends[node], path[-1] + 1)
        nodes = torch.arange(width)
        return (nodes[:, None] >= nodes) & (nodes[:, None] < torch.tensor(ends))


def _shared_length(first: Tokens, second: Tokens) -> int:
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def prefix_trees(sequences: Iterable[Tokens]) -> list[PrefixTree]:
    trees: list[PrefixTree] = []
    previous: Tokens = ()
    for sequence in sorted(set(sequences)):
        shared = _shared_length(previous, sequence)
        if trees and len(trees[-1]) < (_MOST_NODES if shared > _LITTLE_SHARED else _ENOUGH_NODES):
            trees[-1].add(sequence, trees[-1].paths[previous][:shared])
        else:
            trees.append(PrefixTree())
            trees[-1].add(sequence, [])
        previous = sequence
    return trees
