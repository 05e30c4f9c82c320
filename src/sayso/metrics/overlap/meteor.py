"""METEOR with the English settings of Meteor 1.5, without Java."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from importlib.metadata import version

from sayso.metrics.base import Score
from sayso.metrics.overlap.alignment import align
from sayso.metrics.overlap.pair_limits import MOST_PAIRS, too_long
from sayso.metrics.reference import ReferenceMetric, best
from sayso.text.tokens import words_and_marks
from sayso.text.wordnet import synsets

_EXACT, _STEM, _SYNONYM = 1.0, 0.6, 0.8
_ALPHA, _BETA, _GAMMA, _DELTA = 0.85, 0.2, 0.6, 0.75
_FUNCTION_WORD_LIST = """
    a an the this that some all no more other
    i we you he she it they his her its our their who which what there
    am is are was were be been has have had will would can could 's 't
    of to in on at by for from with as about after into out over up than
    and or but if so when not also
"""
_FUNCTION_WORDS = frozenset(_FUNCTION_WORD_LIST.split())


@cache
def _stemmer() -> Callable[[str], str]:
    from snowballstemmer.english_stemmer import EnglishStemmer

    return lru_cache(maxsize=1 << 16)(EnglishStemmer().stemWord)


def _importance(token: str) -> float:
    is_function = token in _FUNCTION_WORDS or not any(map(str.isalnum, token))
    return 1 - _DELTA if is_function else _DELTA


def _candidates(ours: Sequence[str], theirs: Sequence[str]) -> list[dict[int, float]]:
    """For each of our words, find the reference positions that match, by the earliest stage."""
    stem = _stemmer()
    places: dict[object, list[int]] = {}
    for position, word in enumerate(theirs):
        for key in (word, (stem(word),), *synsets(word)):
            places.setdefault(key, []).append(position)
    matches = {
        word: {
            position: weight
            for weight, keys in (
                (_SYNONYM, synsets(word)),
                (_STEM, [(stem(word),)]),
                (_EXACT, [word]),
            )
            for key in keys
            for position in places.get(key, ())
        }
        for word in set(ours)
    }
    return [matches[word] for word in ours]


def _meteor(ours: Sequence[str], theirs: Sequence[str]) -> float:
    candidates = _candidates(ours, theirs)
    links, chunks = align(candidates)
    if not links:
        return 0.0
    precision = sum(candidates[i][j] * _importance(ours[i]) for i, j in links)
    precision /= sum(map(_importance, ours))
    recall = sum(candidates[i][j] * _importance(theirs[j]) for i, j in links)
    recall /= sum(map(_importance, theirs))
    mean = precision * recall / (_ALPHA * precision + (1 - _ALPHA) * recall)
    if chunks == 1 and len(links) == len(ours) == len(theirs):
        return mean
    return float(mean * (1 - _GAMMA * (chunks / len(links)) ** _BETA))


class Meteor(ReferenceMetric):
    name = "meteor"
    description = "Words matched by form, stem or synonym, with a penalty for a scrambled order."
    typical = "0.02 to 0.2 for open chat; 1 only for a copy."
    citation = "Denkowski and Lavie, Meteor Universal, WMT 2014"
    fidelity = "adapted"
    fidelity_note = (
        "Meteor 1.5's formula and English parameters, without its paraphrase table, and with our "
        "own function words, tokenizer and alignment search. NLTK's METEOR is a different formula."
    )
    licence = "Synonyms: WordNet 3.0 licence"

    def signature_details(self) -> Mapping[str, object]:
        return {"stemmer": f"snowball-{version('snowballstemmer')}", "wordnet": "3.0"}

    def compare(self, response: str, references: Sequence[str]) -> Score:
        ours = words_and_marks(response)
        texts = list(map(words_and_marks, references))
        if len(ours) * sum(map(len, texts)) > MOST_PAIRS:
            return too_long(MOST_PAIRS)
        return best([Score(_meteor(ours, theirs)) for theirs in texts])
