"""English synonyms, from the table that scripts/build_wordnet.py derives from WordNet 3.0."""

import gzip
import json
from functools import cache, lru_cache
from importlib.resources import files

# WordNet's rules for undoing regular inflection, as (ending, replacement).
_DETACHMENTS = (
    *(("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh")),
    *(("men", "man"), ("ies", "y"), ("es", "e"), ("es", ""), ("ed", "e"), ("ed", "")),
    *(("ing", "e"), ("ing", ""), ("er", ""), ("est", ""), ("er", "e"), ("est", "e")),
)


@cache
def _tables() -> tuple[dict[str, list[int]], dict[str, list[str]]]:
    packed = files("sayso.text").joinpath("data/wordnet.json.gz").read_bytes()
    table = json.loads(gzip.decompress(packed))
    synsets_of: dict[str, list[int]] = {}
    for number, members in enumerate(table["synsets"]):
        for word in members.split():
            synsets_of.setdefault(word, []).append(number)
    return synsets_of, table["irregular"]


def base_forms(word: str) -> list[str]:
    synsets_of, irregular = _tables()
    if word in irregular:
        return irregular[word]
    if len(word) <= 2 or word.endswith("ss"):
        return []
    guesses = (word.removesuffix(end) + base for end, base in _DETACHMENTS if word.endswith(end))
    return [guess for guess in guesses if guess in synsets_of][:1]


@lru_cache(maxsize=1 << 16)
def synsets(word: str) -> frozenset[int]:
    """Return the senses of a lower-case word and its base form. Synonyms share one."""
    synsets_of, _ = _tables()
    return frozenset(
        number for form in (word, *base_forms(word)) for number in synsets_of.get(form, ())
    )
