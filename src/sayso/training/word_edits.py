"""Small edits that mostly keep a sentence's meaning: those of Wei and Zou, EMNLP 2019."""

import re
from collections.abc import Iterable
from random import Random

from sayso.text.english import FUNCTION_WORDS
from sayso.text.wordnet import synsets
from sayso.training.corruption import with_words_dropped

_WORD = re.compile(r"[a-z]{3,}", re.IGNORECASE)
_SHARE = 0.1


class WordEdits:
    """Synonyms are WordNet's, among the words that the corpus itself uses."""

    def __init__(self, corpus: Iterable[str]) -> None:
        self._members: dict[int, list[str]] = {}
        for word in {word for text in corpus for word in _WORD.findall(text.lower())}:
            for sense in synsets(word):
                self._members.setdefault(sense, []).append(word)

    def _synonyms(self, word: str) -> list[str]:
        senses = () if word in FUNCTION_WORDS else synsets(word)
        return sorted(
            {synonym for sense in senses for synonym in self._members.get(sense, ())} - {word}
        )

    def edited(self, text: str, random: Random) -> str:
        """Replace, insert, swap or delete about a tenth of the words."""
        words = text.split()
        options = [
            (index, found[0], synonyms)
            for index, word in enumerate(words)
            if (found := _WORD.search(word)) and (synonyms := self._synonyms(found[0].lower()))
        ]
        edit = random.choice(["swap", "delete", *(["replace", "insert"] if options else [])])
        count = max(1, int(_SHARE * len(words)))
        if edit == "delete" or (len(words) < 2 and edit == "swap"):
            return with_words_dropped(text, random, rate=_SHARE)
        if edit == "swap":
            for _ in range(count):
                first, second = random.sample(range(len(words)), 2)
                words[first], words[second] = words[second], words[first]
            return " ".join(words)
        for index, word, synonyms in random.sample(options, min(count, len(options))):
            if edit == "replace":
                words[index] = words[index].replace(word, random.choice(synonyms), 1)
            else:
                words.insert(random.randint(0, len(words)), random.choice(synonyms))
        return " ".join(words)
