"""What both families of ROUGE do with a batch of rows before they count."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter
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
    responses, sets = zip(*rows, strict=True) if rows else ((), ())
    texts = dict.fromkeys(chain(responses, *dict.fromkeys(sets)))
    once = dict(zip(texts, map(read, texts), strict=True)).__getitem__
    each = {references: list(map(once, references)) for references in dict.fromkeys(sets)}
    return list(map(once, responses)), list(map(each.__getitem__, sets))


def shared_between_metrics(prepare: Callable[[Rows, How], T]) -> Callable[[Rows, How], T]:
    remembered = lru_cache(maxsize=_REMEMBERED_BATCHES)(prepare)

    def prepared(rows: Rows, how: How) -> T:
        size = sum(map(len, chain(map(itemgetter(0), rows), *map(itemgetter(1), rows))))
        return remembered(rows, how) if size <= _MOST_CHARACTERS_REMEMBERED else prepare(rows, how)

    return prepared
