"""Text as ROUGE-1.5.5 sees it: bytes, cut to a limit, and then ASCII words."""

import gzip
import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from sayso.text.matching import Sentences, Tokens, flattened
from sayso.text.porter import perl_porter_stem

_LONGEST_UNSTEMMED = 3
_OTHER_LETTER = re.compile(r"[^\W\x00-\x7f]")
_LOWER_CASE_OR_BLANK = bytes(
    byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)
).lower()


class Text(NamedTuple):
    sentences: Sentences
    """What is within the limit."""
    aligned: Sentences
    """What L and W align: the same, but that under a byte limit it can hold more."""
    cut: bool

    @property
    def tokens(self) -> Tokens:
        return flattened(self.sentences)


@cache
def exception_table() -> dict[str, str]:
    """Map WordNet 2.0's irregular forms to their bases. See scripts/build_rouge_exceptions.py."""
    packed = files("sayso.text").joinpath("data/rouge-exceptions.txt.gz").read_bytes()
    fields = gzip.decompress(packed).decode().split()
    return dict(zip(fields[::2], fields[1::2], strict=True))


@lru_cache(maxsize=1 << 16)
def stem_alone(token: str) -> str:
    return token if len(token) <= _LONGEST_UNSTEMMED else perl_porter_stem(token)


@lru_cache(maxsize=1 << 16)
def stem_with_exceptions(token: str) -> str:
    if len(token) <= _LONGEST_UNSTEMMED:
        return token
    return exception_table().get(token) or perl_porter_stem(token)


def ascii_words(text: bytes) -> list[str]:
    """Return the lower-case runs of ASCII letters and digits."""
    return text.translate(_LOWER_CASE_OR_BLANK).decode().split()


def loses_letters(text: str) -> bool:
    return not text.isascii() and _OTHER_LETTER.search(text) is not None


def _first_words(sentences: Sequence[bytes], limit: int) -> Iterator[bytes]:
    for sentence in sentences:
        words = sentence.split()
        if words and sentence[:1].isspace():
            words.insert(0, b"")  # Perl's split counts the nothing before a leading blank.
        yield b" ".join(words[:limit])
        limit -= len(words)
        if limit <= 0:
            return


def _first_bytes(sentences: Sequence[bytes], limit: int, *, running: bool) -> Iterator[bytes]:
    """For L and W, Perl forgets to keep a running total, and published scores depend on that."""
    for sentence in sentences:
        yield sentence[:limit]
        if len(sentence) >= limit:
            return
        limit -= len(sentence) if running else 0


class Tokeniser(NamedTuple):
    stem: bool = False
    exceptions: bool = True
    stop_words: frozenset[str] = frozenset()
    word_limit: int = 0
    byte_limit: int = 0

    def _tokens(self, sentence: bytes) -> list[str]:
        tokens = ascii_words(sentence)
        if self.stop_words:
            tokens = [token for token in tokens if token not in self.stop_words]
        if not self.stem:
            return tokens
        return list(map(stem_with_exceptions if self.exceptions else stem_alone, tokens))

    def read(self, sentences: Sequence[bytes]) -> Text:
        kept = sentences
        if self.word_limit:
            kept = list(_first_words(sentences, self.word_limit))
        elif self.byte_limit:
            kept = list(_first_bytes(sentences, self.byte_limit, running=True))
        aligned = tokens = list(map(self._tokens, kept))
        cut = kept is not sentences and b" ".join(kept).split() != b" ".join(sentences).split()
        if self.byte_limit and cut:
            uncounted = _first_bytes(sentences, self.byte_limit, running=False)
            aligned = list(map(self._tokens, uncounted))
        return Text(tokens, aligned, cut)
