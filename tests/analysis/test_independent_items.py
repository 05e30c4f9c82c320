"""Rows that are alike add no evidence, and rows that only share a label lose none."""

import numpy as np
import pytest
from scipy import stats
from support.ratings import csv_of, rows_of, the, tied_sample

import sayso

BOUNDS = ("value", "low", "high")


@pytest.mark.parametrize(("labels", "flags"), [(10, []), (2, []), (10, ["--by", "row"])])
def test_a_fall_to_half_fails_the_gate_however_few_the_labels(cli, labels, flags):
    numbers = np.arange(1000)
    gold = np.char.add("intent", (numbers % labels).astype(str))
    keys = {} if flags else {"id": numbers}
    old = csv_of("old.csv", **keys, response=gold, reference=gold)
    spoiled = np.where(numbers % labels < labels / 2, "other", gold)
    new = csv_of("new.csv", **keys, response=spoiled, reference=gold)
    found = cli("compare", old, new, "-m", "rouge1", "--fail-if-worse", "--json", *flags, status=1)
    [row] = found.results
    assert (row["difference"], row["items"]) == (-0.5, 1000)
    assert row["items_from"] == (None if flags else "id")


@pytest.mark.parametrize("by", ["auto", "id", "row"])
def test_samples_of_one_id_are_one_piece_of_evidence(by):
    ids = np.arange(6).repeat(5)
    found = sayso.compare(*(rows_of(id=ids, m=ids / 10 + gap) for gap in (0.1, 0)), "m", by=by)
    [row] = found.results
    assert (row["n"], row["items"], row["p"]) == (30, 6, 2 / 2**6)
    assert "The tests rest on 6 independent items, told apart by id." in repr(found)


def test_in_meta_a_repeated_id_does_what_an_item_does():
    scores, ratings = tied_sample(60)
    shared = {"system": np.arange(60) % 3, "m": scores, "rating": ratings}
    by_id, by_item = (
        sayso.meta(rows_of(**shared, **{key: np.arange(60) // 3}), "m", human="rating")
        for key in ("id", "item")
    )
    assert by_id.results == [row | {"items_from": "id"} for row in by_item.results]
    assert (by_id.to_dict()["items"], by_id.results[0]["items"]) == (20, 20)
    assert "20 independent items, told apart by id" in repr(by_id)


def test_in_nlu_evaluate_copies_of_an_id_add_no_evidence(cli):
    ids = np.arange(40).repeat(3)
    old, new = (np.where(ids < wrong, "b", "a") for wrong in (2, 7))
    path = csv_of("a.csv", id=ids, gold=["a"] * 120, old=old, new=new)
    found = cli("nlu", "evaluate", path, "--predicted", "old", "--predicted", "new", "--json")
    row = the(found.results, system="old", statistic="accuracy")
    exact = stats.binomtest(38, 40).proportion_ci()
    assert [row[key] for key in (*BOUNDS, "items")] == pytest.approx([0.95, *exact, 40])
    [gap] = found.json["comparisons"]
    assert (gap["p"], gap["verdict"]) == (2 / 2**5, "unclear")
    assert gap["low"] < 0 <= gap["high"]
