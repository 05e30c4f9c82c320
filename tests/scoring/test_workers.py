"""`--workers`: real child processes."""

import functools
import os
import pickle
import signal
import threading
from concurrent.futures import Future
from pathlib import Path

import pytest
from support.reading import chat, save
from support.running import column, forget_plugins, replies, saying

import sayso
from sayso import Metric, Record, SaysoError, Score
from sayso.errors import InputError
from sayso.metrics.catalogue import METRICS
from sayso.metrics.signature import Signature, signature_of
from sayso.notices import notice
from sayso.records import record_fields
from sayso.scoring.compute import compute
from sayso.scoring.workers import local, serving
from sayso.scoring.workers.package import pack
from sayso.scoring.workers.pool import Pool

PLUGIN = """
import functools, threading, sayso
from beside_a_workers_plugin import FACTOR

LOCK = threading.Lock()

@functools.cache
def factor():
    print("loading")
    return FACTOR

@sayso.register
def scaled(response):
    with LOCK:
        return factor() * len(response)
"""


@pytest.fixture(scope="module")
def shared_pool():
    pool = local.LocalPool(2)
    yield pool
    pool.close()


@pytest.fixture
def two(shared_pool, monkeypatch):
    """The options of a run on two workers, which are started once for all these tests."""

    class Lent(Pool):
        capacity, begin_run = shared_pool.capacity, shared_pool.begin_run
        enlist = shared_pool.enlist

    def open_pool(workers, scheduler):
        return Lent() if workers == 2 else Pool()

    monkeypatch.setattr("sayso.api.session.open_pool", open_pool)
    monkeypatch.setattr("sayso.scoring.runner._CHUNK_ROWS", 16)
    return {"workers": 2, "cache": False}


def test_workers_give_the_same_rows_and_summary_in_the_same_order(two):
    rows = [
        chat("Hi", f"cat {n} sat", "And?", "the cat " * (n % 7))
        | {"reference": f"the cat {n % 3}", "system": "ab"[n % 2]}
        for n in range(90)
    ]

    def speakers(context):
        return sum(turn.speaker == "user" for turn in context)

    metrics = ["chrf", "rougeL", "distinct", speakers]
    for unit in ("last", "dialogue"):
        here, there = (sayso.score(rows, metrics, unit=unit, **how) for how in ({}, two))
        assert (there.rows, there.to_dict()) == (here.rows, here.to_dict())


def test_each_worker_loads_once_and_has_its_share_of_threads(two):
    class Loading(Metric):
        name = "loading"
        parts = ("model", "threads")

        @functools.cached_property
        def model(self):
            return int.from_bytes(os.urandom(4))

        def score(self, records):
            parts = {"model": self.model, "threads": int(os.environ["OMP_NUM_THREADS"])}
            return [Score(os.getpid(), parts)] * len(records)

    rows = sayso.score(saying(*map(str, range(100))), Loading, **two).rows
    processes = {row["loading"] for row in rows}
    assert len(processes - {os.getpid()}) == len({row["loading.model"] for row in rows}) == 2
    assert max(row["loading.threads"] for row in rows) <= max(1, os.cpu_count() // 2)


@pytest.mark.parametrize(("given", "threads"), [("", "4"), ("2", "2"), ("64", "4"), ("4,2", "4")])
def test_threads_are_the_cores_share_unless_fewer_were_asked_for(given, threads, monkeypatch):
    monkeypatch.setattr(local, "cpu_count", lambda: 16)
    monkeypatch.setenv("OMP_NUM_THREADS", given)
    assert local._environment(4)["OMP_NUM_THREADS"] == threads


def test_a_plugin_and_the_file_beside_it_reach_the_workers(cli, two, monkeypatch):
    forget_plugins(monkeypatch)
    save("beside_a_workers_plugin.py", "FACTOR = 10")
    flags = ["--plugin", save("mine.py", PLUGIN), "-m", "scaled", "--workers", 2, "--json"]
    assert cli("score", replies(), *flags).results[0]["value"] == 10 * (12 + 7) / 2


def test_meta_and_compare_score_on_the_workers(two):
    home = os.getpid()

    def away(response):
        return len(response) if os.getpid() != home else None

    assert sayso.meta(replies(), away, human="rating", **two).results[0]["n"] == 3
    rows = [{"id": n, "response": "x" * n} for n in range(1, 13)]
    assert sayso.compare(rows, rows, away, **two).results[0]["n"] == 12


def test_a_workers_notices_and_errors_reach_the_client(two):
    def doubtful(response):
        notice("Said on a worker.")
        return 1 / int(response)

    assert "Said on a worker." in sayso.score(saying("1"), doubtful, **two).to_dict()["notices"]
    with pytest.raises(SaysoError, match="The metric doubtful failed: ZeroDivisionError"):
        sayso.score(saying("1", "0"), doubtful, **two)


def test_what_cannot_be_sent_is_refused_before_any_scoring(two):
    lock = threading.Lock()
    with pytest.raises(InputError, match=r"lambda cannot be sent to workers \(.*lock"):
        sayso.score(saying("a"), lambda response: lock.locked(), **two)


def test_a_killed_workers_rows_are_scored_again(two):
    mark = Path("died").resolve()

    def dying(response):
        if response == "40" and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return int(response)

    result = sayso.score(saying(*map(str, range(80))), dying, **two)
    assert column(result, "dying") == list(range(80))
    assert any("A worker died" in message for message in result.to_dict()["notices"])


def test_a_row_that_kills_every_worker_ends_the_run():
    def deadly(response):
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(SaysoError, match=r"kept dying on the same rows of deadly \(signal 9\)"):
        sayso.score(saying("a"), deadly, workers=2)


def test_work_in_flight_is_bounded_and_order_is_kept_when_it_ends_out_of_order(monkeypatch):
    """The oldest slice is always the last to finish, so that the runner could read on and on."""
    waiting, most_waiting, handed_out, ahead = [], [], [], []

    class Unfair(Pool):
        def capacity(self):
            return 4

        def enlist(self, metric, signature):
            def submit(records):
                handed_out.extend(records)
                waiting.append((Future(), compute(metric, records)))
                most_waiting.append(len(waiting))
                return waiting[-1][0]

            return submit

    def finish_newest(futures, timeout, return_when):
        ahead.append(len(handed_out) - int(waiting[0][1].scores[0].value))
        future, computed = waiting.pop()
        future.set_result(computed)
        return type("Done", (), {"done": [future]})

    monkeypatch.setattr("sayso.api.session.open_pool", lambda *_: Unfair())
    monkeypatch.setattr("sayso.scoring.scorer.wait", finish_newest)
    monkeypatch.setattr("sayso.scoring.runner._CHUNK_ROWS", 5)
    result = sayso.score(saying(*map(str, range(500))), lambda response: int(response))
    assert column(result, "lambda") == list(range(500))
    assert max(most_waiting) == 4
    assert max(ahead) <= 5 * (2 * 4 + 1)


def test_a_worker_whose_signature_differs_scores_nothing():
    chrf = METRICS.get("chrf")
    other = str(signature_of(chrf)).replace("sacrebleu=", "sacrebleu=0.")
    package = pack(chrf, Signature.parse(other))
    records = [record_fields(Record("a", references="a"))]
    request = serving.WorkerRequest("client", 1, package.key, records, package)
    reply = pickle.loads(serving.serve(pickle.dumps(request)))
    assert isinstance(reply, InputError)
    assert "compute chrf differently: here against there, sacrebleu=0." in str(reply)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--workers", 0], "from 1 up"),
        (["--workers", 2, "--scheduler", "tcp://127.0.0.1:1"], "not both"),
        (["--scheduler", ""], "must be like tcp://HOST:PORT"),
    ],
)
def test_bad_options(cli, flags, said):
    assert said in cli("score", replies(), *flags, status=2).err
