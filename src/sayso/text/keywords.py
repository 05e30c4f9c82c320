"""The nouns, verbs and adjectives of an English utterance, weighted as GRADE weighs them."""

from collections import defaultdict

from sayso.text.english import FUNCTION_WORDS
from sayso.text.noun_phrases import tagged_sentence
from sayso.text.sentences import Span
from sayso.text.wordnet import base_forms

_TAG_WEIGHTS = {"NN": 2.0, "VB": 1.0, "JJ": 0.5}
_INFLECTED = ("NNS", "VBD", "VBG", "VBN", "VBZ", "JJR", "JJS")


def tagged_words(text: str) -> list[tuple[str, str]]:
    """Pair each word or mark with its Penn Treebank tag."""
    _, tokens, tags = tagged_sentence(text, Span(0, len(text)))
    return list(zip(tokens, tags, strict=True))


def weighted_lemmas(text: str) -> dict[str, float]:
    """Give each lemma its tag's weight times its share of the utterance, in order of appearance."""
    tagged = tagged_words(text.lower())
    weights: defaultdict[str, float] = defaultdict(float)
    for word, tag in tagged:
        if tag[:2] in _TAG_WEIGHTS and word.isalpha() and word not in FUNCTION_WORDS:
            lemma = next(iter(base_forms(word)), word) if tag in _INFLECTED else word
            weights[lemma] += _TAG_WEIGHTS[tag[:2]] / len(tagged)
    return dict(weights)
