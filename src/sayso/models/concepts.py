"""A network of related words, which stands where GRADE has ConceptNet."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, pairwise, product
from typing import Self

import torch
from torch import Tensor

from sayso.text.keywords import weighted_lemmas
from sayso.text.wordnet import synsets

NO_PATH = 20
NEIGHBOURS = 10
_KEYWORD_THRESHOLD = 0.15
_MOST_WORDS, _FEWEST_MEETINGS, _MOST_SYNONYMS = 8000, 2, 3


class Concepts:
    def __init__(
        self, counts: Mapping[str, int], turns: int, links: Iterable[Sequence[str]]
    ) -> None:
        """`counts` says how many of the `turns` hold each word. The strongest links come first."""
        self._counts, self._turns = dict(counts), turns
        self._links = [(first, second) for first, second in links]
        self._near: dict[str, dict[str, None]] = {word: {} for word in counts}
        for first, second in self._links:
            self._near[first][second] = self._near[second][first] = None

    @classmethod
    def learn(cls, dialogues: Iterable[Sequence[str]]) -> Self:
        """Link each word to those that most often answer it or prompt it, and to its synonyms."""
        read = [[weighted_lemmas(turn) for turn in turns] for turns in dialogues]
        every = Counter(word for turns in read for turn in turns for word in turn)
        counts, turns = dict(every.most_common(_MOST_WORDS)), sum(map(len, read))
        # Once a dialogue, or a single conversation's hobby-horse would make a link.
        meetings = Counter(
            pair
            for dialogue in read
            for pair in sorted(
                {
                    (min(p), max(p))
                    for both in pairwise(dialogue)
                    for p in product(*both)
                    if p[0] != p[1]
                }
            )
        )
        strengths = {
            (first, second): met / math.sqrt(counts[first] * counts[second])
            for (first, second), met in meetings.items()
            if met >= _FEWEST_MEETINGS and first in counts and second in counts
        }
        links: dict[tuple[str, str], None] = {}
        degrees: Counter[str] = Counter()
        for pair in sorted(strengths, key=strengths.__getitem__, reverse=True):
            if max(degrees[word] for word in pair) < NEIGHBOURS:
                links[pair] = None
                degrees.update(pair)
        return cls(counts, turns, [*links, *_synonym_pairs(counts)])

    def tensors(self) -> dict[str, Tensor]:
        numbers = {word: number for number, word in enumerate(self._counts)}
        links = [[numbers[word] for word in pair] for pair in self._links]
        return {
            "words": torch.tensor(list(" ".join(self._counts).encode()), dtype=torch.uint8),
            "counts": torch.tensor([self._turns, *self._counts.values()], dtype=torch.int32),
            "links": torch.tensor(links, dtype=torch.int16),
        }

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Tensor]) -> Self:
        words = bytes(tensors["words"].tolist()).decode().split()
        turns, *counts = tensors["counts"].tolist()
        links = ([words[number] for number in pair] for pair in tensors["links"].tolist())
        return cls(dict(zip(words, counts, strict=True)), turns, links)

    def keywords(self, utterance: str) -> list[str]:
        return [
            word
            for word, weight in weighted_lemmas(utterance).items()
            if weight * math.log10(self._turns / (self._counts.get(word, 0) + 1))
            > _KEYWORD_THRESHOLD
        ]

    def rings(self, word: str) -> tuple[list[str], list[str]]:
        """The words one hop away, and those two hops away."""
        near = self._near.get(word, {})
        far = {other: None for neighbour in near for other in self._near[neighbour]}
        return list(near), [
            neighbour for neighbour in far if neighbour != word and neighbour not in near
        ]

    def hops(self, first: str, second: str) -> int:
        """Count the links on the shortest path, if it has at most four. A word is 1 from itself."""
        ours, theirs = (
            {
                neighbour: hops
                for hops, ring in enumerate(([word], *self.rings(word)))
                for neighbour in ring
            }
            for word in (first, second)
        )
        return max(1, min((ours[w] + theirs[w] for w in ours.keys() & theirs), default=NO_PATH))


def _synonym_pairs(words: Iterable[str]) -> list[tuple[str, str]]:
    """Pair each word with its first few synonyms among those before it."""
    members: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
    pairs = []
    for rank, word in enumerate(words):
        earlier = sorted({synonym for sense in synsets(word) for synonym in members[sense]})
        pairs += [(other, word) for _, other in islice(earlier, _MOST_SYNONYMS)]
        for sense in synsets(word):
            members[sense].append((rank, word))
    return pairs
