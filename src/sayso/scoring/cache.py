"""Scores kept between runs, in SQLite."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from sayso.metrics.base import Score
from sayso.notices import notice
from sayso.records import Record, speaker_of

FORMAT_VERSION = 1
_LOOKUP_SIZE = 500
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS signatures (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);
    CREATE TABLE IF NOT EXISTS scores (
        signature INTEGER NOT NULL,
        record BLOB NOT NULL,
        score TEXT NOT NULL,
        PRIMARY KEY (signature, record)
    ) WITHOUT ROWID;
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""


def record_key(record: Record) -> bytes:
    """Hash a record's content, so that the cache need not hold the text."""
    turns = [(speaker_of(turn), turn) for turn in record.context]
    keys = (record.system, record.item, record.id)
    content = json.dumps([record.response, turns, record.source, record.references, *keys])
    return hashlib.blake2b(content.encode(), digest_size=16).digest()


def _encode(score: Score) -> str:
    parts, steps = dict(score.parts), [dict(step) for step in score.explanation]
    return json.dumps(
        [score.value, parts, score.reason, score.cut, score.warning, score.statistics, steps]
    )


class ScoreCache:
    """A cache that fails turns itself off and says so. It never stops a run."""

    def __init__(self, folder: Path | None) -> None:
        self._connection: sqlite3.Connection | None = None
        self._read_only = False
        self._path = folder / "scores.sqlite" if folder else None
        if self._path:
            with self._or_go_without():
                self._open(self._path)

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def _open(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._connection = sqlite3.connect(path, timeout=30)
        [version] = self._connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise sqlite3.DatabaseError("it was written by a newer sayso")
        if not version:
            self._connection.executescript(_SCHEMA)

    @contextmanager
    def _or_go_without(self) -> Iterator[None]:
        try:
            yield
        except (OSError, TypeError, ValueError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorname", "").startswith("SQLITE_READONLY"):
                self._read_only = True
                notice(f"The score cache {self._path} is read-only, so new scores are not kept.")
                return
            self.close()
            notice(
                f"Going on without the score cache {self._path} ({error}). Delete it, or set "
                "SAYSO_CACHE_DIR to a writable folder."
            )

    def get(self, signature: str, keys: Sequence[bytes]) -> dict[bytes, Score]:
        found: dict[bytes, Score] = {}
        if self._connection:
            with self._or_go_without():
                for start in range(0, len(keys), _LOOKUP_SIZE):
                    some = keys[start : start + _LOOKUP_SIZE]
                    rows = self._connection.execute(
                        "SELECT record, score FROM scores "
                        "WHERE signature = (SELECT id FROM signatures WHERE text = ?) "
                        f"AND record IN ({','.join('?' * len(some))})",
                        [signature, *some],
                    )
                    found.update((key, Score(*json.loads(text))) for key, text in rows)
        return found

    def put(self, signature: str, scores: Mapping[bytes, Score]) -> None:
        """Store and commit."""
        if self._connection and not self._read_only:
            with self._or_go_without(), self._connection as connection:
                connection.execute(
                    "INSERT OR IGNORE INTO signatures (text) VALUES (?)", [signature]
                )
                [number] = connection.execute(
                    "SELECT id FROM signatures WHERE text = ?", [signature]
                ).fetchone()
                connection.executemany(
                    "INSERT OR REPLACE INTO scores VALUES (?, ?, ?)",
                    [(number, key, _encode(score)) for key, score in scores.items()],
                )

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None
