"""`score --worst`."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest
from support.reports import Stated, saved, stated_rows

import sayso

ROWS = [
    {"id": "a", "response": "we open at six", "reference": "we open at six", "team": "x"},
    {"id": "b", "response": "=1+1", "reference": "we open at six", "team": "-2+3"},
    {"id": "c", "response": "we öffnen", "reference": "we open at six", "team": "y"},
    {"id": "d", "response": "we open", "reference": None, "team": "y"},
]


def read(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_file_has_the_worst_rows_and_the_summary_has_all(cli):
    found = cli("score", saved(ROWS), "-m", "rouge1", "--worst", 2, "-o", "w.csv", "--json").json
    first, second = read("w.csv")
    assert list(first) == ["row", "id", "rouge1", "response", "reference", "team"]
    assert list(first.values()) == ["2", "b", "0.0", "'=1+1", "we open at six", "'-2+3"]
    assert (second["response"], float(second["rouge1"])) == ("we öffnen", pytest.approx(1 / 3))
    assert Path("w.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert (found["rows"], found["results"][0]["n"]) == (4, 3)
    assert [row["response"] for row in found["worst"]] == ["=1+1", "we öffnen"]


def test_other_formats_need_no_apostrophe(cli):
    for name in ("w.xlsx", "w.json"):
        cli("score", saved(ROWS), "-m", "rouge1", "--worst", 1, "-o", name)
    cell = openpyxl.load_workbook("w.xlsx").active["D2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert json.loads(Path("w.json").read_text())[0]["response"] == "=1+1"


def test_the_first_metric_with_a_worse_end_ranks_and_unscored_rows_stay_out(cli):
    shown = cli("score", saved(ROWS), "-m", "length,ter,rouge1", "--worst", 9, "-o", "w.csv")
    assert [row["id"] for row in read("w.csv")] == ["b", "c", "a"]
    assert "The 3 worst rows by ter" in shown.out


def test_claims_and_passages_are_plain_text():
    sayso.score(stated_rows(), Stated, worst=1, output="w.csv", slice="language")
    [row] = read("w.csv")
    assert (row["id"], row["system"], row["language"]) == ("r0", "a", "en")
    assert (row["problem"], row["closest evidence"]) == (
        "contradicted: nine",
        "Shop 0 opens at six.",
    )
    assert row["source"] == "[1] Shop 0 opens at six. It is small.\n[2] Parking is free."


def test_a_users_column_never_replaces_one_of_ours():
    rows = [row | {"row": "mine", "problem": "also mine"} for row in stated_rows()]
    [row] = sayso.score(rows, Stated, worst=1).to_dict()["worst"]
    assert [row[name] for name in ("row", "row_", "problem_")] == [1, "mine", "also mine"]


def test_a_sample_keeps_the_files_row_numbers():
    worst = sayso.score(stated_rows(), Stated, worst=5, sample=20).to_dict()["worst"]
    assert [row["id"] for row in worst] == [f"r{row['row'] - 1}" for row in worst]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-m", "rouge1", "--worst", 0], "1 or more"),
        (["-m", "length", "--worst", 2], "better and a worse end"),
        (["-m", "rouge1", "--worst", 2, "--compact"], "--compact"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_before_the_work(cli, options, cause):
    error = cli("score", saved(ROWS), *options, "-o", "w.csv", status=2).err
    assert cause in error
    assert "Mapping" not in error
