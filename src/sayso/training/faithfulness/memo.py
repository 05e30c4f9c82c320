"""Models whose answers are kept on disk, so that an interrupted run does not ask again."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import numpy as np

from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles
from sayso.models.word_states import Vectors, WordEncoder

Pairs = Sequence[tuple[str, str]]
Answer = TypeVar("Answer")


def _remembered(
    folder: Path, model: str, keys: Sequence[str], compute: Callable[[list[str]], list[bytes]]
) -> list[bytes]:
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "answers.sqlite3", timeout=60)) as database:
        database.execute(
            "CREATE TABLE IF NOT EXISTS answers (model, key, value, UNIQUE (model, key))"
        )
        query = "SELECT value FROM answers WHERE model = ? AND key = ?"
        found = {key: row[0] for key in keys for row in database.execute(query, (model, key))}
        if new := [key for key in dict.fromkeys(keys) if key not in found]:
            found.update(zip(new, compute(new), strict=True))
            with database:
                rows = ((model, key, found[key]) for key in new)
                database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)
    return [found[key] for key in keys]


class RememberingEncoder(WordEncoder):
    def __init__(self, files: ModelFiles, hardware: Hardware, folder: Path) -> None:
        super().__init__(files, hardware)
        self._folder = folder

    def encode(self, texts: Sequence[str]) -> list[Vectors]:
        def compute(new: list[str]) -> list[bytes]:
            return [states.astype(np.float16).tobytes() for states in WordEncoder.encode(self, new)]

        return [
            np.frombuffer(stored, np.float16).reshape(-1, self.width).astype(np.float32)
            for stored in _remembered(self._folder, self.identity, texts, compute)
        ]


def remembering(
    ask: Callable[[Pairs], Sequence[Answer]], kind: Callable[..., Answer], model: str, folder: Path
) -> Callable[[Pairs], list[Answer]]:
    """Wrap a model that answers each pair of texts with a named tuple of that `kind`."""

    def compute(new: list[str]) -> list[bytes]:
        answers = ask([tuple(json.loads(key)) for key in new])
        return [json.dumps(answer).encode() for answer in answers]

    def recall(pairs: Pairs) -> list[Answer]:
        found = _remembered(folder, model, [json.dumps(pair) for pair in pairs], compute)
        return [kind(*json.loads(answer)) for answer in found]

    return recall
