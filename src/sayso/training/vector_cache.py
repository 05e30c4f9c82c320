"""A corpus's sentence vectors, computed once for every recipe and every run."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Protocol

import numpy as np
import torch

from sayso.io.caches import VECTORS, note_failure
from sayso.io.folders import cache_folder
from sayso.models.sentence_vectors import Vectors
from sayso.progress import batch_slices

_TEXTS_AT_ONCE = 1000


class TextEncoder(Protocol):
    identity: str
    width: int

    def encode(self, texts: Sequence[str]) -> Vectors: ...


def corpus_vectors(encoder: TextEncoder, texts: Sequence[str]) -> torch.Tensor:
    """Return a row for each text, on the CPU."""
    found: dict[str, Vectors] = {}
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(cache_folder() / VECTORS, timeout=60)) as database:
            _fill(found, database, encoder, texts)
    except (OSError, sqlite3.Error) as error:
        note_failure("vector", cache_folder() / VECTORS, error)
        with closing(sqlite3.connect(":memory:")) as database:
            _fill(found, database, encoder, [text for text in texts if text not in found])
    rows = np.array([found[text] for text in texts], np.float32)
    return torch.from_numpy(rows.reshape(len(texts), encoder.width))


def _fill(
    found: dict[str, Vectors],
    database: sqlite3.Connection,
    encoder: TextEncoder,
    texts: Sequence[str],
) -> None:
    database.execute(
        "CREATE TABLE IF NOT EXISTS vectors (encoder, text, vector, PRIMARY KEY (encoder, text))"
    )
    query, missing = "SELECT vector FROM vectors WHERE encoder = ? AND text = ?", []
    for text in dict.fromkeys(texts):
        if stored := database.execute(query, (encoder.identity, text)).fetchone():
            found[text] = np.frombuffer(stored[0], np.float32)
        else:
            missing.append(text)
    missing.sort(key=len)
    for part in batch_slices("Encoding", len(missing), _TEXTS_AT_ONCE, "texts"):
        found.update(zip(missing[part], encoder.encode(missing[part]), strict=True))
        with database:
            rows = ((encoder.identity, text, found[text].tobytes()) for text in missing[part])
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)
