"""A response with what is known of its support."""

import hashlib
from typing import NamedTuple

from sayso.records import Record


class Error(NamedTuple):
    start: int
    end: int
    kind: str | None = None


class LabelledRow(NamedTuple):
    record: Record
    is_supported: bool
    errors: tuple[Error, ...]
    """Empty for an unsupported response whose errors were not marked."""
    corpus: str
    group: str
    """The same for rows that share a source, which stay on one side of a split."""
    is_synthetic: bool = False


def group_of(source: object) -> str:
    return hashlib.blake2b(repr(source).encode("utf-8", "replace"), digest_size=8).hexdigest()
