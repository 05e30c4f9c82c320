"""Each row is parsed once, and a part of a `Scored` value is whole in itself."""

import pickle

import numpy as np
import pytest
from support.reading import chat, save_rows

import sayso
from sayso.api.session import running
from sayso.io.fields import FieldReader
from sayso.records import Record, StatedEmpty, Turn, record_from_fields
from sayso.scoring.requests import requests_for


@pytest.mark.parametrize("unit", ["last", "turns", "dialogue"])
def test_a_file_is_parsed_once_and_gives_what_its_rows_do(unit, monkeypatch):
    rows = [
        chat(f"q{index}", "a b", "and?", "c " * index) | {"id": index, "n": index % 2}
        for index in range(9)
    ]
    options = {"unit": unit, "slice": "n", "cache": False}
    expected = sayso.score(rows, "length", **options)
    monkeypatch.setattr("sayso.scoring.rows._BATCH_ROWS", 3)
    monkeypatch.setattr("sayso.scoring.rows._BYTES_HELD", 100)
    places, parse = [], FieldReader._record
    monkeypatch.setattr(
        FieldReader, "_record", lambda self, row: places.append(row.place) or parse(self, row)
    )
    found = sayso.score(save_rows("in.jsonl", rows), "length", output="out.csv", **options)
    assert (found.rows, found.results) == (expected.rows, expected.results)
    assert places == [f"line {number}" for number in range(1, 10)]


def test_a_part_of_a_part_keeps_its_rows_items_and_reasons():
    rows = [
        {
            "item": index // 2,
            "system": "ab"[index % 2],
            "response": "a",
            "reference": "a" * (index != 5),
        }
        for index in range(8)
    ]
    with running({}) as run:
        table = run.open(rows)
        scored = run.workload(table, requests_for(table, "rouge1,distinct")).score()
    part = scored.take(np.array([1, 2, 3, 5, 7])).take(np.array([0, 3, 4]))
    assert [entry.row.place for entry in part.rows] == ["row 2", "row 6", "row 8"]
    assert (part.layout.system_names, part.layout.clusters.tolist()) == (["b"], [0, 1, 2])
    [(label, described)] = part.describe()["metrics"].items()
    assert (label, described["scored"], described["reasons"]) == ("rouge1", 2, {"no references": 1})


def test_the_quick_way_to_a_record_gives_a_true_one():
    record = Record("a", [Turn("Hi", "user")], [], "b", tool_calls=["f"], columns={"c": "d"})
    copy = pickle.loads(pickle.dumps(record))
    assert (copy, hash(copy), copy.context[0].speaker) == (record, hash(record), "user")
    assert isinstance(copy.source, StatedEmpty)
    assert record_from_fields("a") == Record("a")
    with pytest.raises(AttributeError):
        copy.response = "b"
