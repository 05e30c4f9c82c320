import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from support.reading import load_rows, save, save_rows
from support.running import column, python, saying

import sayso
from sayso import Metric, Score

DATABASE = Path("cache/scores.sqlite")
ASKED = []


class Letters(Metric):
    name = "letters"
    uses = ("context",)
    parts = ("half",)
    scale: float = 1.0

    def score(self, records):
        ASKED.extend(record.response for record in records)
        sizes = [self.scale * len(record.response) for record in records]
        return [Score(size, {"half": size / 2}, cut=size > 2) for size in sizes]


class WithState(Letters):
    def __init__(self):
        self.scale = 1.0


class WithFirstPass(Letters):
    def prepare(self, records):
        self.scale = 1.0


class WithSignedFirstPass(WithFirstPass):
    def signature_details(self):
        return {"corpus": "the same"}


def computed(rows, metric=Letters, **options):
    """Score, and return the responses that were not found in the cache."""
    ASKED.clear()
    sayso.score(rows, metric, **options)
    return sorted(ASKED)


def execute(statement):
    with closing(sqlite3.connect(DATABASE)) as connection, connection:
        return connection.execute(statement).fetchall()


def test_only_new_rows_are_computed_and_duplicates_once():
    assert computed(saying("a", "bb", "a")) == ["a", "bb"]
    assert computed(saying("ccc", "bb", "a")) == ["ccc"]


def test_cached_scores_equal_fresh_ones():
    fresh, cached = (sayso.score(saying("a", "cccc"), Letters) for _ in range(2))
    assert cached.rows[1] == {
        "response": "cccc",
        "letters": 4,
        "letters.half": 2,
        "letters.cut": True,
    }
    assert cached.to_dict() == fresh.to_dict()


@pytest.mark.parametrize(
    ("change", "is_new"),
    [
        ({"context": "User: Bye"}, True),
        ({"context": "Bot: Hi"}, True),
        ({"source": "a field that the metric does not read", "id": "2"}, False),
    ],
)
def test_the_key_is_what_the_metric_reads(change, is_new):
    row = {"response": "a", "context": "User: Hi"}
    computed([row])
    assert bool(computed([row | change])) is is_new


def test_another_option_is_another_score():
    computed(saying("a"))
    assert column(sayso.score(saying("a"), Letters(scale=2)), "letters") == [2]


class Clipped(Metric):
    name, range = "clipped", (0, 1)

    def score(self, records):
        ASKED.extend(record.response for record in records)
        return [1 + 1e-9] * len(records)


def test_scores_in_bulk_and_at_a_whole_number_bound_are_kept():
    rows = saying(*map(str, range(1500)))
    assert [len(computed(rows, Clipped)) for _ in range(2)] == [1500, 0]


def test_no_cache_neither_keeps_nor_reads():
    computed(saying("a"), cache=False)
    assert not DATABASE.parent.exists()
    computed(saying("a"))
    assert computed(saying("a"), cache=False) == ["a"]


def test_the_cache_holds_no_input_text():
    computed([{"response": "a secret reply", "context": "a secret question"}])
    assert len(execute("SELECT * FROM scores")) == 1
    assert b"secret" not in DATABASE.read_bytes()


def test_a_metric_with_state_outside_its_signature_is_not_cached():
    class Local(Letters):
        pass

    def function(response):
        ASKED.append(response)

    tuned = Letters()
    tuned.cutoff = 3
    for metric in (WithState, WithFirstPass, Local, function, tuned):
        assert computed(saying("a"), metric) == computed(saying("a"), metric) == ["a"], metric


def test_a_first_pass_that_signs_its_state_is_cached():
    assert [computed(saying("a"), WithSignedFirstPass) for _ in range(2)] == [["a"], []]


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda: DATABASE.write_bytes(b"not a database" * 100), "not a database"),
        (lambda: DATABASE.write_bytes(DATABASE.read_bytes()[:5000]), "malformed"),
        (lambda: execute("PRAGMA user_version = 2"), "a newer sayso"),
        (lambda: execute("UPDATE scores SET score = 'not JSON'"), "Expecting value"),
        (lambda: execute("UPDATE scores SET score = '7'"), "must be an iterable"),
    ],
)
def test_a_cache_that_cannot_be_used_is_left_alone_and_announced(damage, said):
    computed(saying("a"))
    damage()
    before = DATABASE.read_bytes()
    result = sayso.score(saying("a", "bb"), Letters)
    assert column(result, "letters") == [1, 2]
    [message] = [
        message for message in result.to_dict()["notices"] if "without the score cache" in message
    ]
    assert said in message
    assert DATABASE.read_bytes() == before


def test_a_read_only_cache_still_answers(monkeypatch, caplog):
    computed(saying("a"))
    connect = sqlite3.connect
    # Permissions do not bind the root user, who may be running the tests.
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, **_: connect(f"file:{path}?mode=ro", uri=True)
    )
    monkeypatch.setattr("sayso.scoring.runner._CHUNK_ROWS", 1)
    assert computed(saying("bb", "a")) == ["bb"]
    assert "is read-only" in caplog.text


def test_runs_at_the_same_time_share_a_cache(caplog):
    batches = [saying(*(f"{run} {row}" for row in range(50))) for run in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda rows: sayso.score(rows, Letters), batches))
    assert execute("SELECT count(*) FROM scores") == [(200,)]
    assert "cache" not in caplog.text


@pytest.mark.parametrize(("least_batch", "shortest"), [(0, 2), (10**6, 4)])
def test_no_more_than_five_seconds_of_work_are_uncommitted(least_batch, shortest, monkeypatch):
    clock, spans = [0.0], []

    class Slow(Metric):
        name = "slow"
        least_batch_characters = least_batch

        def score(self, records):
            spans.append(0.1 * len(records))
            clock[0] += spans[-1]
            return [0] * len(records)

    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    sayso.score(saying(*(f"reply {number:03}" for number in range(500))), Slow)
    assert shortest < max(spans) <= 5


DIES = """
import os, signal, sayso

class Dies(sayso.Metric):
    name = "dies"
    done = 0

    def score(self, records):
        if Dies.done >= int(os.environ["ROWS_TO_LIVE"]):
            os.kill(os.getpid(), signal.SIGKILL)
        Dies.done += len(records)
        with open("computed.txt", "a") as log:
            log.writelines(record.response + "\\n" for record in records)
        return [int(record.response) for record in records]
"""


def test_a_killed_run_resumes_and_computes_only_what_is_missing():
    numbers = list(range(100, 400))
    given, plugin = save_rows("in.jsonl", saying(*map(str, numbers))), save("dies.py", DIES)
    command = ["-m", "sayso", "score", given, "--plugin", plugin, "-m", "dies", "-o", "out.jsonl"]

    assert python(*command, env={"ROWS_TO_LIVE": "20"}).returncode == -signal.SIGKILL
    assert 20 <= len(load_rows("computed.txt")) < len(numbers)
    assert not list(Path().glob("*out*"))

    assert python(*command, env={"ROWS_TO_LIVE": "1000"}).returncode == 0
    assert sorted(load_rows("computed.txt")) == numbers
    assert [row["dies"] for row in load_rows("out.jsonl")] == numbers
