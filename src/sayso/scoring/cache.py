"""Scores kept between runs, in SQLite."""

import hashlib
import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import repeat
from operator import attrgetter
from pathlib import Path
from typing import Any

from sayso.io.caches import SCORES, note_failure
from sayso.io.strict_json import dumps_each
from sayso.metrics.base import Score
from sayso.notices import notice
from sayso.records import OPTIONAL_FIELDS, Record, as_row, is_given, speaker_of

FORMAT_VERSION = 1
LOCK_SECONDS = 30.0
_LOOKUP_SIZE = 500
# A commit rewrites a page of the index for nearly every score, unless it has very many of them.
_FEWEST_HELD_BACK, _MOST_HELD_BACK = 256, 32_768
_SECONDS_HELD_BACK = 2
_optional_values = attrgetter(*OPTIONAL_FIELDS, "columns")
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS signatures (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);
    CREATE TABLE IF NOT EXISTS scores (
        signature INTEGER NOT NULL,
        record BLOB NOT NULL,
        score TEXT NOT NULL,
        PRIMARY KEY (signature, record)
    );
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""


def _as_lists(record: Record) -> list[Any]:
    """Give all that a record holds, for JSON. The keys depend on this form."""
    turns = [(speaker_of(turn), turn) for turn in record.context] if record.context else []
    keys = (record.system, record.item, record.id)
    lists: list[Any] = [record.response, turns, record.source, record.references, *keys]
    # Only a record that has more gets a longer form, so the keys of the others stay valid.
    if any(_optional_values(record)) or is_given(record.expected_tools):
        row = as_row(replace(record, columns={}))
        optional = {name: row[name] for name in OPTIONAL_FIELDS if name in row}
        lists.append({**optional, "columns": dict(sorted(record.columns.items()))})
    return lists


def record_keys(records: Iterable[Record]) -> list[bytes]:
    """Hash each record's content, so that the cache need not hold the text."""
    contents = dumps_each(map(_as_lists, records))
    return [hashlib.blake2b(content.encode(), digest_size=16).digest() for content in contents]


def _stored(score: Score) -> list[Any]:
    parts, steps = dict(score.parts), list(map(dict, score.explanation))
    stored = [score.value, parts, score.reason, score.cut, score.warning, score.statistics, steps]
    # Usage and cost belong to the run that paid them.
    return [*stored, score.note] if score.note else stored


def _decode(text: str) -> Score:
    score = Score(*json.loads(text))
    if not isinstance(score.parts, dict) or not isinstance(score.value, int | float | None):
        raise ValueError("a score in it is damaged")
    return score


def count_scores(path: Path) -> dict[str, int]:
    """Count by signature, changing nothing. Raises `sqlite3.Error`."""
    with closing(sqlite3.connect(path, timeout=LOCK_SECONDS)) as connection:
        _check_format(connection)
        return dict(
            connection.execute(
                "SELECT text, (SELECT count(*) FROM scores WHERE signature = id) FROM signatures "
                "ORDER BY text"
            )
        )


def _check_format(connection: sqlite3.Connection) -> int:
    [version] = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise sqlite3.DatabaseError("it was written by a newer sayso")
    return int(version)


def _insert(connection: sqlite3.Connection, signature: str, texts: Mapping[bytes, str]) -> None:
    connection.execute("INSERT OR IGNORE INTO signatures (text) VALUES (?)", [signature])
    found = connection.execute("SELECT id FROM signatures WHERE text = ?", [signature])
    [number] = found.fetchone()
    keys = sorted(texts)
    rows = zip(repeat(number), keys, map(texts.__getitem__, keys))
    connection.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?, ?)", rows)


class ScoreCache:
    """A cache that fails turns itself off and says so. It never stops a run."""

    def __init__(self, folder: Path | None) -> None:
        self._connection: sqlite3.Connection | None = None
        self._read_only = False
        self._held_back: defaultdict[str, dict[bytes, str]] = defaultdict(dict)
        self._committed_at = time.monotonic()
        self._path = folder / SCORES if folder else None
        if self._path:
            with self._or_go_without():
                self._open(self._path)

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def _open(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._connection = sqlite3.connect(path, timeout=LOCK_SECONDS)
        if not _check_format(self._connection):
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
            self._disconnect()
            note_failure("score", self._path, error)

    def get(self, signature: str, keys: Sequence[bytes]) -> dict[bytes, Score]:
        found: dict[bytes, Score] = {}
        if self._connection:
            held, keys = self._held_back[signature], sorted(keys)
            with self._or_go_without():
                found.update((key, _decode(held[key])) for key in keys if key in held)
                for start in range(0, len(keys), _LOOKUP_SIZE):
                    some = keys[start : start + _LOOKUP_SIZE]
                    rows = self._connection.execute(
                        "SELECT record, score FROM scores "
                        "WHERE signature = (SELECT id FROM signatures WHERE text = ?) "
                        f"AND record IN ({','.join('?' * len(some))})",
                        [signature, *some],
                    )
                    found.update((key, _decode(text)) for key, text in rows)
        return found

    def put(self, signature: str, scores: Mapping[bytes, Score]) -> None:
        """Store and commit. Scores that come fast and in bulk are held back for a moment."""
        if not self._connection or self._read_only:
            return
        with self._or_go_without():
            kept = {key: _stored(score) for key, score in scores.items() if not score.failed}
            self._held_back[signature].update(zip(kept, dumps_each(kept.values()), strict=True))
        if (
            len(scores) < _FEWEST_HELD_BACK
            or sum(map(len, self._held_back.values())) >= _MOST_HELD_BACK
            or time.monotonic() - self._committed_at > _SECONDS_HELD_BACK
        ):
            self._commit()

    def _commit(self) -> None:
        if self._connection and any(self._held_back.values()):
            with self._or_go_without(), self._connection as connection:
                for signature, texts in self._held_back.items():
                    if texts:
                        _insert(connection, signature, texts)
        self._held_back.clear()
        self._committed_at = time.monotonic()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def close(self) -> None:
        self._commit()
        self._disconnect()
