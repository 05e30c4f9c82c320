"""Metrics that call out: concurrency, rate, budget, notes, failures and secrets."""

import asyncio
import threading
import time
from pathlib import Path
from typing import Annotated

import pytest
from support.manual import BLOCK, DOCS
from support.reading import chat, load_rows, save, save_rows
from support.running import column, forget_plugins, saying
from support.stand_in import StandIn

import sayso
from sayso import Metric, RemoteMetric, SaysoError, Score, Secret, Setting
from sayso.errors import InputError

ASKED, BUSY = [], set()


@pytest.fixture(autouse=True)
def fresh(monkeypatch):
    forget_plugins(monkeypatch)
    ASKED.clear()
    BUSY.clear()


class Paid(RemoteMetric):
    name = "paid"
    key: Secret = ""
    timeout: Annotated[Setting[float], "Seconds."] = 5

    async def score_record(self, record):
        ASKED.append(record.response)
        await asyncio.sleep(0)
        if record.response in BUSY:
            raise OSError(f"HTTP 429 for {self.key}")
        note = f"It has {len(record.response)} letters."
        return Score(len(record.response), note=note, usage={"tokens": 3}, cost=0.25)


def described(result, label="paid"):
    return result.to_dict()["metrics"][label]


def test_only_failed_rows_are_asked_again_and_notes_come_from_the_cache():
    rows = saying("a", "bb", "ccc", "a")
    BUSY.add("bb")
    first = sayso.score(rows, Paid)
    assert column(first, "paid") == [1, None, 3, 1]
    assert first.rows[1]["paid.reason"].startswith("OSError: HTTP 429")
    assert [described(first)[key] for key in ("failed", "cost", "usage")] == [1, 0.5, {"tokens": 6}]
    assert any("no score for 1 row" in message for message in first.to_dict()["notices"])
    BUSY.clear()
    ASKED.clear()
    second = sayso.score(rows, Paid)
    assert ASKED == ["bb"]
    assert column(second, "paid.note") == [f"It has {size} letters." for size in (1, 2, 3, 1)]


def test_any_metric_may_give_notes_and_fail_a_row():
    class Local(Metric):
        name = "m"

        def score(self, records):
            known = {"a": Score(1, note="né"), "b": Score(1, failed=True), "c": 2.0}
            return [known[record.response] for record in records]

    result = sayso.score(saying("c", "a", "b", "a", "c"), Local)
    assert column(result, "m.note") == [None, "né", None, "né", None]
    assert column(result, "m") == [2, 1, None, 1, 2]


def test_a_dialogue_with_a_failed_turn_has_no_mean_yet():
    BUSY.add("bb")
    [row] = sayso.score([chat("Hi", "a", "And?", "bb")], Paid, unit="dialogue").rows
    assert row["paid"] is None


def test_settings_and_secrets_cost_no_rescoring():
    first = sayso.score(saying("a"), Paid(key="one"))
    second = sayso.score(saying("a"), Paid(key="two", timeout=9, concurrency=2, rate=6000))
    assert ASKED == ["a"]
    assert first.results[0]["signature"] == second.results[0]["signature"]


def test_a_blocking_method_has_exactly_its_concurrency_in_flight():
    together, inside, most = threading.Barrier(5, timeout=30), [], []

    class Blocking(RemoteMetric):
        name = "m"

        def score_record(self, record):
            inside.append(1)
            most.append(len(inside))
            together.wait()
            inside.pop()
            return int(record.response)

    result = sayso.score(saying(*map(str, range(20))), Blocking(concurrency=5))
    assert (column(result, "m"), max(most)) == (list(range(20)), 5)


def test_an_async_function_is_a_metric_also_inside_a_running_loop():
    together = asyncio.Barrier(8)

    async def size(response):
        await asyncio.wait_for(together.wait(), 30)
        return len(response)

    async def notebook():
        return sayso.score(saying(*("x" * n for n in range(1, 9))), size)

    for _ in range(2):  # The barrier, like a client, is tied to the first run's loop.
        assert column(asyncio.run(notebook()), "size") == list(range(1, 9))


def test_calls_start_no_faster_than_the_rate():
    started = time.monotonic()
    sayso.score(saying(*"abcde"), Paid(rate=1200))
    assert time.monotonic() - started >= 4 * 0.05


def test_max_cost_is_not_passed_and_the_next_run_resumes():
    rows = saying(*map(str, range(10)))
    left = [column(sayso.score(rows, Paid(max_cost=1.1)), "paid").count(None) for _ in range(3)]
    assert left == [6, 2, 0]
    assert sorted(ASKED) == sorted(row["response"] for row in rows)


def test_both_sides_of_a_comparison_share_the_budget():
    old, new = ([{"id": n, "response": f"{side}{n}"} for n in range(4)] for side in "ab")
    sayso.compare(old, new, Paid(max_cost=1.75))
    assert len(ASKED) == 7


def test_a_sayso_error_stops_the_run_without_its_secret():
    class Refused(Paid):
        async def score_record(self, record):
            ASKED.append(record.response)
            raise SaysoError(f"The key {self.key} was refused.")

    with pytest.raises(SaysoError, match=r"The key \[secret\] was refused"):
        sayso.score(saying(*map(str, range(100))), Refused(key="sk-123", concurrency=2))
    assert len(ASKED) <= 2


@pytest.mark.parametrize("limit", [{"concurrency": 0}, {"rate": 0}, {"max_cost": -1}])
def test_limits_that_allow_nothing_are_refused(limit):
    with pytest.raises(InputError, match="must be above 0"):
        sayso.score(saying("a"), Paid(**limit))


def test_an_async_score_method_is_told_what_to_do():
    class Mistaken(Metric):
        name = "m"

        async def score(self, records):
            return [0] * len(records)

    with pytest.raises(InputError, match=r"Subclass sayso\.RemoteMetric"):
        sayso.score(saying("a"), Mistaken)


def test_the_manuals_remote_metric(cli, monkeypatch):
    blocks = BLOCK.findall((DOCS / "extending.md").read_text("utf-8"))
    [code] = [text for _, title, text in blocks if title == "politeness.py"]
    assert len(code.splitlines()) < 60
    busy, together = {"3", "17", "20"}, threading.Barrier(16, timeout=30)

    def answer(body):
        if busy:
            together.wait()
        if body["text"] in busy:
            return 429, {}
        return {"score": 0.5, "why": f"Row {body['text']}.", "price": 0.25}

    def run():
        forget_plugins(monkeypatch)
        metric = f"politeness:url={service.url}:key=sk-never-stored"
        flags = ["--plugin", "politeness.py", "-m", metric, "-o", "out.jsonl", "--html", "out.html"]
        finished = cli("score", "in.jsonl", *flags, "--json")
        assert "sk-never-stored" not in finished.out + finished.err
        return [finished.json["metrics"]["politeness"][key] for key in ("failed", "cost")]

    save("politeness.py", code)
    save_rows("in.jsonl", saying(*map(str, range(32))))
    with StandIn(answer) as service:
        assert (run(), service.most_in_flight) == ([3, 29 * 0.25], 16)
        busy.clear()
        assert run() == [0, 3 * 0.25]
    assert sorted(body["text"] for body in service.requests[32:]) == ["17", "20", "3"]
    assert service.keys == {"Bearer sk-never-stored"}
    notes = [row["politeness.note"] for row in load_rows("out.jsonl")]
    assert notes == [f"Row {number}." for number in range(32)]
    files = [path for path in Path().rglob("*") if path.is_file()]
    assert not [path for path in files if b"sk-never-stored" in path.read_bytes()]
