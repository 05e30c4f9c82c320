"""Noticing text that is not English, in any script."""

from collections.abc import Callable

from sayso.text.tokens import words

# Words of English that are not also common in another language written in Latin letters.
_ENGLISH_LIST = """the and of to that with for are this from it be has have not you your can they
    their which at by its were there but or we our"""
_ENGLISH = frozenset(_ENGLISH_LIST.split())
_MOST_WORDS = 300
_FEWEST_WORDS = 4


def is_foreign(text: str, is_known: Callable[[str], bool]) -> bool:
    """`is_known` says whether a word is in an English model's vocabulary."""
    found = [word for word in words(text[: 10 * _MOST_WORDS]) if word.isalpha()]
    if 2 * sum(word[0] > "\u024f" for word in found) > len(found):
        return True
    if len(found) < _FEWEST_WORDS or sum(word in _ENGLISH for word in found) > 0.04 * len(found):
        return False
    longer = [word for word in found if len(word) > 3]
    return sum(not is_known(word) for word in longer) > 0.5 * len(longer)
