"""Words, in any script."""

import math
import re
import string

import regex

# Scripts that put no spaces between words. Each of their characters counts as a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_UNSPACED_CHARACTER = regex.compile(rf"[{_UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}*", regex.V1)
_WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_PIECE = regex.compile(rf"{_UNSPACED}|[\S--{_UNSPACED}]{{1,30}}", regex.V1)
_WORD_OR_MARK = regex.compile(
    r"\p{N}+(?:[.,]\p{N}+)+|(?:(?<=\p{L})')?[\p{L}\p{N}][\p{L}\p{N}\p{M}]*|\.{2,}|[^\s\p{M}\p{C}-]"
)
_SPANNED = regex.compile(
    rf"{_UNSPACED}\p{{M}}*|\d+(?:[.,:]\d+)*|[[\p{{L}}\p{{M}}]--{_UNSPACED}]+(?:['’]t\b)?|[^\s\p{{C}}]",
    regex.V1,
)
_PUNCTUATION = regex.compile(rf"[\p{{P}}{re.escape(string.punctuation)}]")
_PLAIN_QUOTES = str.maketrans("‘’`“”–—", "'''\"\"--")


def has_unspaced_script(text: str) -> bool:
    return not text.isascii() and _UNSPACED_CHARACTER.search(text) is not None


def _spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED_CHARACTER.sub(r" \g<0> ", text)


def words(text: str) -> list[str]:
    """Return lower-case runs of letters and digits. On ASCII these are rouge-score's tokens."""
    pattern = _ASCII_WORD if text.isascii() else _WORD
    return pattern.findall(_spaced(text.lower()))


def words_and_marks(text: str) -> list[str]:
    """Return lower-case words and punctuation marks. "Don't" is "don" and "'t"; hyphens vanish."""
    return _WORD_OR_MARK.findall(_spaced(text.lower().translate(_PLAIN_QUOTES)))


def word_spans(text: str) -> list[tuple[int, int]]:
    """Locate words, numbers and marks. "Don't" and "1,500.25" are one each."""
    return [match.span() for match in _SPANNED.finditer(text)]


def words_without_punctuation(text: str) -> list[str]:
    """Delete punctuation and then split, as SQuAD's scorer does, so "don't" is "dont"."""
    return _spaced(_PUNCTUATION.sub("", text.lower())).split()


def count_words(text: str) -> int:
    """Count what stands between spaces and holds a letter or a digit."""
    return sum(1 for piece in _spaced(text).split() if _WORD.search(piece))


def ngrams(tokens: list[str], n: int) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[start:] for start in range(n)), strict=False))


def word_runs(text: str, start: int, end: int, *, most: int) -> list[tuple[int, int]]:
    """Cut a stretch of text evenly into as few runs as have at most `most` words each."""
    pieces = [match.span() for match in _PIECE.finditer(text, start, end)]
    if len(pieces) <= most:
        return [(start, end)]
    size = math.ceil(len(pieces) / math.ceil(len(pieces) / most))
    runs = (pieces[first : first + size] for first in range(0, len(pieces), size))
    return [(run[0][0], run[-1][1]) for run in runs]
