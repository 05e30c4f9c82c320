"""What both families of ROUGE do with a batch of rows before they count."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Annotated, Literal, TypeVar

from sayso.metrics.reference import ReferenceMetric
from sayso.records import Record
from sayso.text.sentences import sentences

Split = Annotated[
    Literal["auto", "newline", "sentence"],
    "Where sentences end. auto: at newlines if the text has any, else where they are found. "
    "newline is the rule of rouge-score and of Perl.",
]
Rows = tuple[tuple[str, tuple[str, ...]], ...]
"""Each response with its references."""
T = TypeVar("T")
How = TypeVar("How", bound=Hashable)

# Metrics take turns on a few thousand rows, which reach each of them in the same few batches.
_REMEMBERED_BATCHES = 8
_MOST_CHARACTERS_REMEMBERED = 8_000_000


def split_text(text: str, split: str) -> list[str]:
    by_line = split == "newline" or (split == "auto" and "\n" in text)
    return text.split("\n") if by_line else sentences(text)


def rows_of(metric: ReferenceMetric, records: Sequence[Record]) -> Rows:
    return tuple((record.response, tuple(metric.targets(record)) or ("",)) for record in records)


def read_rows(rows: Rows, read: Callable[[str], T]) -> tuple[list[T], list[list[T]]]:
    """Read each distinct text once. Rows with equal references get the very same list."""
    once = lru_cache(maxsize=None)(read)
    each = lru_cache(maxsize=None)(lambda texts: list(map(once, texts)))
    return [once(response) for response, _ in rows], [each(texts) for _, texts in rows]


def shared_between_metrics(prepare: Callable[[Rows, How], T]) -> Callable[[Rows, How], T]:
    remembered = lru_cache(maxsize=_REMEMBERED_BATCHES)(prepare)

    def prepared(rows: Rows, how: How) -> T:
        size = sum(len(response) + sum(map(len, texts)) for response, texts in rows)
        return remembered(rows, how) if size <= _MOST_CHARACTERS_REMEMBERED else prepare(rows, how)

    return prepared
