"""Choosing a wrong reply from among a corpus's replies: any, or one that resembles the right one.

Each sampler takes the position of the right reply and returns a position, never that of a reply
with the same words.
"""

import re
from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from scipy import sparse

from sayso.errors import InputError

_WORD = re.compile(r"\w+")
_BM25_SATURATION, _BM25_LENGTH_WEIGHT = 1.2, 0.75


def words_of(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.casefold()))


def weighted_words(texts: Sequence[Sequence[object]]) -> sparse.csr_array:
    """A row of unit length for each text, in which rare words weigh most."""
    columns: dict[object, int] = {}
    rows = [[columns.setdefault(word, len(columns)) for word in dict.fromkeys(t)] for t in texts]
    places = np.repeat(np.arange(len(rows)), [*map(len, rows)]), np.concatenate(rows).astype(int)
    weights = np.log((len(rows) + 1) / np.bincount(places[1]))[places[1]]
    weights /= np.sqrt(np.bincount(places[0], weights**2))[places[0]]
    return sparse.csr_array((weights, places), (len(rows), len(columns)))


class RandomReplies:
    def __init__(self, replies: Sequence[str]) -> None:
        numbers: dict[tuple[str, ...], int] = {}
        self.wordings = np.array(
            [numbers.setdefault(words_of(reply), len(numbers)) for reply in replies]
        )
        if len(numbers) < 2:
            raise InputError(
                "The corpus has too few different replies to draw wrong ones from. "
                "Give more dialogues."
            )

    def draw(self, right: int, random: Random) -> int:
        while True:
            drawn = random.randrange(len(self.wordings))
            if self.wordings[drawn] != self.wordings[right]:
                return drawn


class SimilarInMeaning:
    """Draws some replies at random, and chooses among them by their vectors' cosine."""

    def __init__(self, replies: Sequence[str], vectors: torch.Tensor) -> None:
        self._any = RandomReplies(replies)
        self._vectors = torch.nn.functional.normalize(vectors.float().cpu(), dim=1)

    def _candidates(self, right: int, random: Random, count: int) -> tuple[list[int], torch.Tensor]:
        wordings = self._any.wordings
        generator = np.random.default_rng(random.getrandbits(64))
        drawn = generator.choice(len(wordings), min(count, len(wordings)), replace=False)
        others = drawn[wordings[drawn] != wordings[right]].tolist()
        others = others or [self._any.draw(right, random)]
        return others, self._vectors[others] @ self._vectors[right]

    def nearest(self, right: int, random: Random, *, among: int = 1000, top: int = 5) -> int:
        """One of the `top` nearest, as in GRADE."""
        others, cosines = self._candidates(right, random, among)
        best: list[int] = cosines.topk(min(top, len(others))).indices.tolist()
        return others[random.choice(best)]

    def weighted(
        self, right: int, random: Random, *, among: int = 200, temperature: float = 0.05
    ) -> int:
        """By the softmax of the cosines, as in PONE."""
        others, cosines = self._candidates(right, random, among)
        return random.choices(others, torch.softmax(cosines / temperature, 0).tolist())[0]


class SimilarInWords:
    """Searches all the replies for the right one's words, ranking by Lucene's BM25."""

    def __init__(self, replies: Sequence[str]) -> None:
        self._any = RandomReplies(replies)
        columns: dict[str, int] = {}
        rows = [
            [columns.setdefault(word, len(columns)) for word in words_of(reply)]
            for reply in replies
        ]
        lengths = np.array([len(row) for row in rows])
        places = np.repeat(np.arange(len(rows)), lengths), [index for row in rows for index in row]
        self._counts = sparse.csr_array((np.ones(lengths.sum()), places))
        self._counts.resize(len(rows), len(columns))
        cells = self._counts.tocoo()
        holders = np.bincount(cells.col)
        rarity = np.log1p((len(rows) - holders + 0.5) / (holders + 0.5))
        relative = 1 + _BM25_LENGTH_WEIGHT * (lengths / lengths.mean() - 1)
        saturated = cells.data / (cells.data + _BM25_SATURATION * relative[cells.row])
        self._index = sparse.csr_array(
            (rarity[cells.col] * saturated, (cells.col, cells.row)), (len(columns), len(rows))
        )

    def ranked(self, right: int, top: int) -> list[int]:
        """The best matches, best first. Each shares a word with the right reply."""
        hits = self._counts[[right]] @ self._index
        other = self._any.wordings[hits.indices] != self._any.wordings[right]
        places, scores = hits.indices[other], hits.data[other]
        if len(scores) > top:
            high = scores >= np.partition(scores, -top)[-top]
            places, scores = places[high], scores[high]
        return [int(index) for index in places[np.lexsort((places, -scores))[:top]]]

    def draw(self, right: int, random: Random, *, top: int = 10) -> int:
        """One of the `top` matches, or any reply if there is none."""
        matches = self.ranked(right, top)
        return random.choice(matches) if matches else self._any.draw(right, random)
