"""The Porter stemmer (Porter, 1980) in two variants: NLTK's and ROUGE-1.5.5's."""

from functools import lru_cache

_IRREGULAR = {
    **{word: word for word in ("sky", "news", "howe", "proceed", "exceed", "succeed")},
    **{word + end: word for word in ("inning", "outing", "canning") for end in ("", "s")},
    "skies": "sky",
    "dying": "die",
    "lying": "lie",
    "tying": "tie",
}
_LETTER_KINDS = bytes(
    ord("v" if chr(byte) in "aeiou" else "y" if chr(byte) == "y" else "c") for byte in range(256)
)


def _shape(word: str) -> bytes:
    """Spell a word in c for consonant and v for vowel. A y after a consonant is a vowel."""
    shape = word.encode("ascii", "replace").translate(_LETTER_KINDS)
    while (index := shape.find(b"y")) >= 0:
        shape = shape.replace(b"y", b"v" if shape[index - 1 : index] == b"c" else b"c", 1)
    return shape


def _measure(stem: str) -> int:
    return _shape(stem).count(b"vc")


class _Rules:
    """Rules written `suffix>replacement`, or `suffix` to drop it."""

    def __init__(self, text: str, *, above: int) -> None:
        rules = {rule.partition(">")[0]: rule.partition(">")[2] for rule in text.split()}
        self._above = above
        self.by_ending: dict[str, list[tuple[str, str]]] = {}
        for suffix in sorted(rules, key=len, reverse=True):
            self.by_ending.setdefault(suffix[-2:], []).append((suffix, rules[suffix]))

    def apply(self, word: str) -> str:
        """Apply the rule for the longest suffix, if the measure of what is left is high enough."""
        for suffix, replacement in self.by_ending.get(word[-2:], ()):
            if word.endswith(suffix):
                stem = word[: -len(suffix)]
                return stem + replacement if _measure(stem) > self._above else word
        return word


_DOUBLE = (
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e "
    "ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous "
    "aliti>al iviti>ive biliti>ble"
)
_SINGLE = "al ance ence er ic able ible ant ement ou ism ate iti ous ive ize"
_DERIVATIONS = _Rules("icate>ic ative alize>al iciti>ic ical>ic ful ness", above=0)
_NLTK_DOUBLE = _Rules(f"{_DOUBLE} fulli>ful", above=0)
_NLTK_SINGLE = _Rules(f"{_SINGLE} ment ent", above=1)
_PERL_DOUBLE = _Rules(f"{_DOUBLE} logi>log", above=0)
_PERL_SINGLE = _Rules(_SINGLE, above=1)
_MENT, _ENT = _Rules("ment", above=1), _Rules("ent", above=1)
# Most words end in none of these, and can skip every list of suffixes.
_LAST_TWO_LETTERS = frozenset().union(
    *(rules.by_ending for rules in (_DERIVATIONS, _NLTK_DOUBLE, _NLTK_SINGLE, _PERL_DOUBLE))
)


def _is_short(stem: str, nltk: bool) -> bool:
    shape = _shape(stem)
    if shape.endswith(b"cvc"):
        return stem[-1] not in "wxy" and shape.count(b"vc") == 1
    return nltk and shape == b"vc"


def _singular(word: str, nltk: bool) -> str:
    if word[-1] != "s" or word.endswith("ss"):
        return word
    if word.endswith("sses") or (word.endswith("ies") and not (nltk and len(word) == 4)):
        return word[:-2]
    return word[:-1]


def _without_tense(word: str, nltk: bool) -> str:
    if not word.endswith(("ed", "ing")):
        return word
    if nltk and word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    stem = word[:-2] if word[-1] == "d" else word[:-3]
    shape = _shape(stem)
    if b"v" not in shape:
        return word
    if stem.endswith(("at", "bl", "iz")):
        return stem + "e"
    if stem[-2:] == 2 * stem[-1] and shape.endswith(b"c"):
        return stem if stem[-1] in ("lsz" if nltk else "lszy") else stem[:-1]
    return stem + "e" if _is_short(stem, nltk) else stem


def _without_ending(word: str, rules: _Rules) -> str:
    if word.endswith(("sion", "tion")):
        return word[:-3] if _measure(word[:-3]) > 1 else word
    return rules.apply(word)


def _tidied(word: str, nltk: bool) -> str:
    if word[-1] == "e" and _measure(word[:-1]) and not _is_short(word[:-1], nltk):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


@lru_cache(maxsize=1 << 16)
def porter_stem(word: str) -> str:
    """Stem a lower-case word as NLTK does, and so rouge-score."""
    if word in _IRREGULAR or len(word) <= 2:
        return _IRREGULAR.get(word, word)
    if word[-1] not in "sdgyel" and word[-2:] not in _LAST_TWO_LETTERS:
        return word  # No rule applies.
    word = _without_tense(_singular(word, True), True)
    if word[-1] == "y" and len(word) > 2 and _shape(word[:-1]).endswith(b"c"):
        word = word[:-1] + "i"
    if word[-2:] not in _LAST_TWO_LETTERS:
        return _tidied(word, True)
    if word.endswith("logi"):
        word = word[:-1] if _measure(word[:-3]) else word
    else:
        if word.endswith("alli") and _measure(word[:-4]):
            word = word[:-2]
        word = _NLTK_DOUBLE.apply(word)
    return _tidied(_without_ending(_DERIVATIONS.apply(word), _NLTK_SINGLE), True)


def perl_porter_stem(word: str) -> str:
    """Stem a lower-case word as ROUGE-1.5.5 does. It can remove up to three endings in a row."""
    if len(word) <= 2:
        return word
    word = _without_tense(_singular(word, False), False)
    if word[-1] == "y" and b"v" in _shape(word[:-1]):
        word = word[:-1] + "i"
    if word[-2:] not in _LAST_TWO_LETTERS:
        return _tidied(word, False)
    word = _DERIVATIONS.apply(_PERL_DOUBLE.apply(word))
    return _tidied(_without_ending(_MENT.apply(_PERL_SINGLE.apply(word)), _ENT), False)
