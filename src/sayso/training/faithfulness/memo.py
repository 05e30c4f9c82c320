"""Models whose answers are kept on disk, so that an interrupted run does not ask again."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from sayso.metrics.faithfulness.rechecking import Judge
from sayso.models.hardware import Hardware
from sayso.models.locate import ModelFiles
from sayso.models.nli import Judgement, NliModel
from sayso.models.word_states import Vectors, WordEncoder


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
            return [one.astype(np.float16).tobytes() for one in WordEncoder.encode(self, new)]

        return [
            np.frombuffer(one, np.float16).reshape(-1, self.width).astype(np.float32)
            for one in _remembered(self._folder, self.identity, texts, compute)
        ]


def remembering_judge(
    files: ModelFiles, hardware: Hardware, labels: str | None, folder: Path
) -> Judge:
    model = NliModel(files, hardware, labels=labels)

    def compute(new: list[str]) -> list[bytes]:
        return [
            json.dumps(one).encode() for one in model.judge([tuple(json.loads(key)) for key in new])
        ]

    def judge(pairs: Sequence[tuple[str, str]]) -> list[Judgement]:
        keys = [json.dumps(pair) for pair in pairs]
        found = _remembered(folder, f"{files.identity} {labels}", keys, compute)
        return [Judgement(*json.loads(one)) for one in found]

    return judge
