"""Finding the sentences of a source that bear on a claim, in time linear in the source."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from sayso.text.english import content_stems, detokenised
from sayso.text.sentences import Span, sentence_spans
from sayso.text.tokens import count_words, word_runs, words

_LONGEST_UNIT_WORDS = 70
_PAIR_WEIGHT = 0.5
# A little credit for words that are already covered, so that a second mention can be found.
_REPEAT_WEIGHT = 0.15

Term = str | tuple[str, str]


class SourceSentence(NamedTuple):
    """A sentence of the source, or a piece of a very long one."""

    passage: int
    span: Span
    text: str
    size: int


def _terms(text: str) -> list[Term]:
    return list(dict.fromkeys([*content_stems(text), *pairwise(words(text))]))


class SourceIndex:
    def __init__(self, passages: Sequence[str]) -> None:
        self.units: list[SourceSentence] = []
        self._units_with: dict[Term, list[int]] = {}
        for number, passage in enumerate(passages):
            for sentence in sentence_spans(passage):
                for start, end in word_runs(passage, *sentence, most=_LONGEST_UNIT_WORDS):
                    text = detokenised(passage[start:end])
                    for term in _terms(text):
                        self._units_with.setdefault(term, []).append(len(self.units))
                    self.units.append(
                        SourceSentence(number, Span(start, end), text, count_words(text))
                    )
        self.size = sum(unit.size for unit in self.units)

    def __contains__(self, term: Term) -> bool:
        return term in self._units_with

    def _weight(self, term: Term) -> float:
        rarity = math.log(1 + len(self.units) / len(self._units_with[term]))
        return rarity if isinstance(term, str) else _PAIR_WEIGHT * rarity

    def ranked(self, claim: str, count: int) -> list[int]:
        """Pick units one by one, each covering the most of what the earlier ones left uncovered."""
        weights = {term: self._weight(term) for term in _terms(claim) if term in self}
        chosen: list[int] = []
        covered: set[Term] = set()
        while len(chosen) < min(count, len(self.units)):
            gains: dict[int, float] = defaultdict(float)
            for term, weight in weights.items():
                for unit in self._units_with[term]:
                    gains[unit] += weight * (_REPEAT_WEIGHT if term in covered else 1)
            unused = (unit for unit in range(len(self.units)) if unit not in chosen)
            chosen.append(max(unused, key=gains.__getitem__))
            covered.update(_terms(self.units[chosen[-1]].text))
        return chosen

    def premise(self, candidates: Iterable[int], *, budget: int) -> str:
        """Join the `ranked` candidates that fit in `budget` words, or a whole source that fits."""
        if self.size <= budget:
            return " ".join(unit.text for unit in self.units)
        taken = self.fitting(candidates, budget, lambda unit: unit.size)
        return " ".join(unit.text for unit in taken)

    def fitting(
        self, candidates: Iterable[int], budget: int, cost: Callable[[SourceSentence], int]
    ) -> list[SourceSentence]:
        """Take the first candidate and each later one that still fits, in the source's order."""
        taken: list[int] = []
        for index in candidates:
            if (own := cost(self.units[index])) <= budget or not taken:
                taken.append(index)
                budget -= own
        return [self.units[index] for index in sorted(taken)]


@lru_cache(maxsize=16)
def index_of(passages: tuple[str, ...]) -> SourceIndex:
    return SourceIndex(passages)
