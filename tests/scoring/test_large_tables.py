"""The paths that only a large table takes, with the sizes turned down."""

import tracemalloc

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from support.reading import load_rows, save_rows
from support.running import saying

import sayso
from sayso import Metric, Record, Score
from sayso.records import Turn
from sayso.scoring.keys import numbered
from sayso.scoring.spool import RecordSpool


def turn_down(monkeypatch, rows):
    for name in ("spool.BLOCK_ROWS", "column.BLOCK_ROWS", "spool._NUMBERS_HELD"):
        monkeypatch.setattr(f"sayso.scoring.{name}", rows)
    for name in ("runner._CHUNK_ROWS", "rows._BYTES_HELD", "spool._RECORDS_HELD"):
        monkeypatch.setattr(f"sayso.scoring.{name}", rows)


def reply(number):
    return {
        "system": "abc"[number % 3],
        "response": f"the cat sat on mat {number % 11}",
        "reference": f"a cat {number // 3} sat" if number % 4 else "",
    }


def test_scores_on_disk_give_the_same_rows_and_summary(monkeypatch):
    rows, metrics = list(map(reply, range(200))), "chrf,rouge1:as=r,distinct"
    path = save_rows("in.jsonl", rows)
    held = sayso.score(path, metrics, cache=False)
    turn_down(monkeypatch, 9)
    spilled = sayso.score(path, metrics, output="out.jsonl", cache=False)
    assert load_rows("out.jsonl") == held.rows
    assert spilled.results == held.results
    scored = [row for row in rows if row["system"] == "a" and row["reference"]]
    texts = ([row[key] for row in scored] for key in ("response", "reference"))
    expected = sacrebleu.corpus_chrf(next(texts), [next(texts)]).score / 100
    assert spilled.results[0]["value"] == pytest.approx(expected)


def test_long_rows_are_not_held(monkeypatch):
    monkeypatch.setattr("sayso.scoring.runner._CHUNK_CHARACTERS", 50)
    sizes = []

    class Batch(Metric):
        name = "batch"

        def score(self, records):
            sizes.append(len(records))
            return [int(record.response) for record in records]

    path = save_rows("in.jsonl", saying(*(f"{number:025}" for number in range(40))))
    sayso.score(path, Batch, output="out.jsonl")
    assert [row["batch"] for row in load_rows("out.jsonl")] == list(range(40))
    assert max(sizes) == 2


def test_memory_grows_by_under_50_bytes_a_row(monkeypatch):
    class Wide(Metric):
        name = "wide"
        parts = tuple("abcdefgh")
        needs = ("response", "references")

        def score(self, records):
            return [Score(1.0, dict.fromkeys(self.parts, 1.0), statistics=[1] * 8)] * len(records)

        def corpus_score(self, statistics):
            return 1.0

    def peak(count):
        path = save_rows("in.jsonl", map(reply, range(count)))
        tracemalloc.start()
        try:
            sayso.score(path, [Wide, "distinct"], output="out.csv", resamples=2)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    turn_down(monkeypatch, 64)
    monkeypatch.setattr("sayso.analysis.summary._MOST_UNITS", 16)
    monkeypatch.setattr("sayso.io.source._BLOCK", 4096)
    monkeypatch.setattr("sayso.io.formats.json_rows._BLOCK", 4096)
    _, small, large = map(peak, (100, 500, 4500))
    assert large - small < 50 * 4000


def test_merged_items_give_the_textbook_interval_even_on_periodic_data(monkeypatch):
    monkeypatch.setattr("sayso.analysis.summary._MOST_UNITS", 500)
    values = np.arange(5000) % 2
    rows = [{"item": index, "response": "a " * (1 + value)} for index, value in enumerate(values)]
    [found] = sayso.score(rows, "length").results
    assert found["high"] - found["low"] == pytest.approx(2 * 1.96 * 0.5 / 5000**0.5, rel=0.15)


@given(
    st.lists(st.tuples(st.integers(-3, 3), st.sampled_from([-(2**63), 0, 2**63 - 1])), min_size=1)
)
def test_keys_are_numbered_by_first_appearance_across_blocks(pairs):
    with pytest.MonkeyPatch.context() as patch:
        turn_down(patch, 3)
        found = numbered(*np.array(pairs).T).tolist()
    assert found == [list(dict.fromkeys(pairs)).index(pair) for pair in pairs]


def test_records_come_back_from_disk_as_they_went(monkeypatch):
    turn_down(monkeypatch, 3)
    records = [Record(f"é{n}", [Turn("Hi", "user"), "Yes"], "a", id=str(n)) for n in range(8)]
    spool = RecordSpool()
    for record in records:
        spool.append(record)
    assert (list(spool), spool[-1], spool[1:7:2]) == (records, records[-1], records[1:7:2])
    assert [turn.speaker for turn in spool[0].context] == ["user", None]


def test_a_system_level_metric_counts_its_cuts():
    class Whole(Metric):
        name, level = "whole", "system"

        def score_system(self, records):
            return Score(1, cut=2)

    result = sayso.score(saying(*"abc"), Whole).to_dict()
    assert result["results"][0]["cut"] == result["metrics"]["whole"]["cut"] == 2
