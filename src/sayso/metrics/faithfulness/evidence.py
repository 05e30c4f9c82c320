"""Finding the units that bear on a claim, by words and by meaning, in time linear in the source."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sayso.metrics.faithfulness.units import Unit
from sayso.metrics.faithfulness.words import Words, words_of
from sayso.text.quantities import Quantity
from sayso.text.timetable import Timetable, timetable_of
from sayso.text.tokens import count_words, ngrams

Vectors = NDArray[np.float32]

_MOST_UNITS = 4
_UNRELATED = 0.35
"""The similarity under which two words count as unrelated."""
_PAIR_WEIGHT = 0.5
_CONTEXT_WEIGHT = 0.2
# A little credit for words that are already covered, so that a second mention can be found.
_REPEAT_WEIGHT = 0.15
_REFERS_BACK = re.compile(r"(?:It|Its|He|She|His|Her|They|Their|This|These|That)\b")


class Found(NamedTuple):
    ranked: list[int]
    """Units, each covering the most of what the earlier ones left uncovered."""
    gains: list[float]
    """The share of the claim that each of them added."""
    similarity: Vectors
    """Of each word of the claim to each word of the vocabulary: 1 for the same stem."""
    by_unit: Vectors
    """Each word's best similarity in each unit."""


class Evidence:
    """The units of one record. Their words stand in one sequence, as indices of the vocabulary."""

    def __init__(
        self, units: Sequence[Unit], vectors: Callable[[Sequence[str]], Vectors], english: bool
    ) -> None:
        self.units, self.english, self._vectors = units, english, vectors
        self.words = [words_of(unit.text, english) for unit in units]
        self.vocabulary: dict[str, int] = {}
        self.stems: dict[str, list[int]] = {}
        self._compounds: dict[str, int] = {}
        self._pairs: dict[tuple[str, ...], set[int]] = {}
        for number, words in enumerate(self.words):
            for word, stem in zip(words.lower, words.stems, strict=True):
                if word not in self.vocabulary:
                    self.stems.setdefault(stem, []).append(len(self.vocabulary))
                    self.vocabulary[word] = len(self.vocabulary)
            for joined, first, _ in words.compounds():
                self._compounds[joined] = self.vocabulary[words.lower[first]]
            for pair in ngrams(words.stems, 2):
                self._pairs.setdefault(pair, set()).add(number)
        self.sequence = np.array(
            [self.vocabulary[word] for words in self.words for word in words.lower]
        )
        self.starts = np.cumsum([0, *(len(words.lower) for words in self.words)])
        self._table = vectors(list(self.vocabulary))

    @cached_property
    def field_states(self) -> NDArray[np.int8]:
        return np.concatenate([words.field_state * words.is_content for words in self.words])

    @cached_property
    def quantities(self) -> list[tuple[int, Quantity]]:
        return [
            (number, quantity)
            for number, words in enumerate(self.words)
            for quantity in words.quantities
        ]

    @cached_property
    def timetable(self) -> Timetable:
        """A day's first mention counts, and a table of hours goes before a passing remark."""
        return timetable_of(
            unit.text for unit in sorted(self.units, key=lambda unit: not unit.is_structured)
        )

    def _similarity(self, words: Words) -> Vectors:
        similarity: Vectors = np.minimum(self._vectors(words.lower) @ self._table.T, 0.9)
        for position, (word, stem) in enumerate(zip(words.lower, words.stems, strict=True)):
            if word[0].isdigit():  # Close numbers have close vectors, and are no match.
                similarity[position] *= 0.5
            similarity[position, self.stems.get(stem, [])] = 1
            if word in self._compounds and word not in self.vocabulary:
                similarity[position, self._compounds[word]] = 1
        for joined, first, second in words.compounds():
            if joined in self.vocabulary:
                similarity[first : second + 1, self.vocabulary[joined]] = 1
        return similarity

    def _by_unit(self, similarity: Vectors) -> Vectors:
        return np.maximum.reduceat(similarity[:, self.sequence], self.starts[:-1], axis=1)

    def _credit(self, by_unit: Vectors, words: Words) -> Vectors:
        """Weigh each word's match in each unit by the word's rarity."""
        credit = np.clip((by_unit - _UNRELATED) / (1 - _UNRELATED), 0, 1)[words.is_content]
        rarity = np.log1p(len(self.units) / np.maximum((credit**2).sum(1, keepdims=True), 1))
        return np.asarray(credit * rarity, np.float32)

    def search(self, words: Words, context: Words) -> Found:
        """`context` is what the claim may leave unsaid: the question and the claim before."""
        similarity = self._similarity(words)
        by_unit = self._by_unit(similarity)
        for own in words.quantities:
            holders = [number for number, other in self.quantities if own.equals(other)]
            by_unit[np.ix_(words.within(own.span), holders)] = 1
        pairs = [
            self._pairs[pair]
            for pair in dict.fromkeys(ngrams(words.stems, 2))
            if pair in self._pairs
        ]
        shared = np.zeros((len(pairs), len(self.units)), np.float32)
        for row, units in zip(shared, pairs, strict=True):
            row[list(units)] = _PAIR_WEIGHT * np.log1p(len(self.units) / len(units))
        credit = np.concatenate([self._credit(by_unit, words), shared])
        whole = max(float(credit.max(1, initial=0).sum()), 1e-6)
        bonus = np.zeros(len(self.units))
        if context.is_content.any():
            around = self._credit(self._by_unit(self._similarity(context)), context).sum(0)
            bonus = _CONTEXT_WEIGHT * around / max(1, around.max() / max(whole, 1))
        ranked: list[int] = []
        gains, covered = [], np.zeros((len(credit), 1), np.float32)
        for _ in range(min(_MOST_UNITS, len(self.units))):
            new = np.maximum(credit - covered, 0).sum(0)
            worth = new + _REPEAT_WEIGHT * credit.sum(0) + bonus
            worth[ranked] = -1
            ranked.append(int(worth.argmax()))
            gains.append(float(new[ranked[-1]]) / whole)
            covered = np.maximum(covered, credit[:, ranked[-1:]])
        return Found(ranked, gains, similarity, by_unit)

    def premise(self, ranked: Sequence[int], *, most_words: int) -> str:
        """Join the units that fit, in the source's order, or a whole source that fits."""
        wanted = list(ranked)
        if self.starts[-1] <= 1.15 * most_words:
            return " ".join(_as_sentence(unit.text) for unit in self.units)
        if ranked[0] and _REFERS_BACK.match(self.units[ranked[0]].text):
            wanted.insert(2, ranked[0] - 1)
        taken: list[int] = []
        for number in dict.fromkeys(wanted):
            if (size := count_words(self.units[number].text)) <= most_words or not taken:
                taken.append(number)
                most_words -= size
        return " ".join(_as_sentence(self.units[number].text) for number in sorted(taken))


def _as_sentence(text: str) -> str:
    return text + "." * text[-1].isalnum()
