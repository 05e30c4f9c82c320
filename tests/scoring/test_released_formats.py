"""Files that a release has written. Never regenerate them: add a folder for a new format."""

import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

import sayso
from sayso import Record, Score
from sayso.records import Turn
from sayso.scoring.cache import ScoreCache, record_keys
from sayso.training.vector_cache import corpus_vectors

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format_1"


def test_a_cache_of_format_1_still_answers():
    with closing(sqlite3.connect("scores.sqlite")) as connection:
        connection.executescript((FORMAT_1 / "scores.sql").read_text("utf-8"))
    context = [Turn("Is it open?", "user"), "Hello?"]
    texts = Record("Oui, le café", context, "Open at 9.", "Yes")
    keys = record_keys([texts, Record("No", system="a", item="q1", id="007")])
    with closing(ScoreCache(Path.cwd())) as cache:
        found = cache.get("example|version=1", keys)
    claim = {"start": 0, "end": 3, "score": 0.25, "evidence": None}
    assert found[keys[0]] == Score(0.25, {"recall": 0.5}, None, True, "a doubt", [1, 4], [claim])
    assert (found[keys[1]].value, found[keys[1]].reason) == (None, "no question")


def test_a_sidecar_of_format_1_still_gives_direction_and_signature():
    scored = FORMAT_1 / "scored.csv"
    [described] = sayso.compare(scored, scored, "edits").to_dict()["inputs"][0]["metrics"].values()
    assert described["higher_is_better"] is False
    assert described["signature"].startswith("ter|version=1|")


def test_sentence_vectors_of_format_1_still_answer():
    Path("cache").mkdir()
    with closing(sqlite3.connect("cache/vectors-1.sqlite3")) as connection:
        connection.executescript((FORMAT_1 / "vectors.sql").read_text("utf-8"))
    unable_to_encode = SimpleNamespace(identity="folder@0|mean|None|128", width=2)
    assert corpus_vectors(unable_to_encode, ["Oui, le café"]).tolist() == [[1, -2.5]]


def test_a_trained_metric_of_format_1_still_gives_the_scores_that_it_gave():
    folder = FORMAT_1 / "metric"
    spec = f"predictive-engage:weights={folder / 'weights'}:model={folder / 'encoder'}:as=m"
    rows = [{"context": "Is it open?", "response": r} for r in ("Yes.", "The shop opens at nine.")]
    found = [row["m"] for row in sayso.score(rows, spec).rows]
    assert found == pytest.approx([0.59765, 0.57081], abs=1e-4)
