"""Which rows and which systems `compare` sets against each other."""

import numpy as np
import pytest
from support.ratings import csv_of, noticed, rows_of
from support.reading import chat

import sayso

KEYS = list("abc")


def compare(old, new, **options):
    """Every pair of these scores has its own difference, which shows what was paired."""
    return sayso.compare(
        rows_of(**old, m=[1, 2, 4]), rows_of(**new, m=[10, 20, 40]), "m", **options
    )


@pytest.mark.parametrize(
    ("old", "new", "by", "used", "difference"),
    [
        ({"item": KEYS, "id": KEYS}, {"item": list("xya"), "id": KEYS}, "auto", "item", 39),
        ({"item": KEYS, "id": KEYS}, {"item": KEYS, "id": list("xay")}, "id", "id", 19),
        ({"id": KEYS, "query": KEYS}, {"id": list("xay"), "query": KEYS}, "auto", "id", 19),
        ({"id": ["7", "8", "9"]}, {"id": ["9.0", "09", ""]}, "auto", "id", 6),
        ({"id": list("aaa"), "query": KEYS}, {"id": KEYS, "query": list("xyb")}, "auto", None, 38),
        ({"id": list("pqr"), "query": KEYS}, {"id": KEYS, "query": list("xyb")}, "auto", None, 38),
        ({"source": KEYS}, {"source": list("cxy")}, "auto", None, 6),
        ({"id": KEYS}, {"id": list("xyz")}, "row", "row", 21),
    ],
)
def test_the_key_that_pairs(old, new, by, used, difference):
    found = compare(old, new, by=by)
    [pairing], [row] = found.to_dict()["pairings"], found.results
    assert pairing["by"] == (used or "derived item")
    assert row["difference"] == pytest.approx(difference)
    assert pairing["old_unpaired"] == pairing["new_unpaired"] == 3 - row["n"]
    assert noticed(found, "Unpaired") == (row["n"] < 3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ({}, {}, "no pairs.*--by row"),
        ({"id": KEYS}, {"id": list("xyz")}, "no pairs"),
        (
            {"reference": list("aab")},
            {"reference": KEYS},
            "row 1 and row 2 have the same reference",
        ),
        ({"item": KEYS, "id": KEYS}, {"item": list("xyz"), "id": KEYS}, "with --by id"),
    ],
)
def test_rows_that_cannot_be_paired(old, new, message):
    with pytest.raises(sayso.SaysoError, match=message):
        compare(old, new)


@pytest.mark.parametrize("key", ["id", "item", "query"])
def test_unequal_numbers_of_samples_are_averaged(key):
    found = compare({key: list("aab")}, {key: list("abb")})
    [pairing], [row] = found.to_dict()["pairings"], found.results
    assert (row["old_value"], row["new_value"]) == ((1.5 + 4) / 2, (10 + 30) / 2)
    assert (row["items"], pairing["old_unpaired"], pairing["old_extra_samples"]) == (2, 0, 1)
    assert noticed(found, "different numbers of samples for 2 inputs")


@pytest.mark.parametrize(("key", "finer"), [("item", "id"), ("id", "query"), ("query", "source")])
def test_the_rows_of_one_key_are_paired_by_what_else_tells_them_apart(key, finer):
    old = rows_of(**{key: list("aaabb"), finer: list("pqrpq")}, m=[1, 2, 4, 8, 16])
    found = sayso.compare(old, old[:0:-1], "m")
    assert (found.results[0]["difference"], found.to_dict()["worst_rows"]) == (0, [])
    assert (found.results[0]["n"], found.to_dict()["pairings"][0]["old_unpaired"]) == (4, 1)


def test_position_needs_equal_lengths():
    with pytest.raises(sayso.SaysoError, match="old has 3 and new has 2"):
        sayso.compare(rows_of(m=[1, 2, 3]), rows_of(m=[1, 2]), "m", by="row")


@pytest.mark.parametrize("key", ["id", "item"])
def test_a_key_that_pairs_different_questions_is_pointed_out(key):
    old = {key: KEYS, "query": KEYS, "source": KEYS}
    assert noticed(compare(old, old | {"query": list("acb")}), "inputs differ in 2 pairs")
    assert not noticed(compare(old, old | {"source": list("xyz")}), "inputs differ")


def test_a_sample_is_of_pairs():
    ids = np.arange(30)
    found = sayso.compare(rows_of(id=ids, m=ids), rows_of(id=ids, m=2 * ids)[::-1], "m", sample=8)
    expected = np.random.RandomState(0).permutation(30)[:8].mean()
    assert (found.results[0]["difference"], found.results[0]["n"]) == (pytest.approx(expected), 8)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", [("0", "1", 1), ("0", "2", 3), ("1", "2", 2)]),
        ("--baseline 2", [("2", "0", -3), ("2", "1", -2)]),
        ("--fail-if-worse", [("0", "1", 1), ("0", "2", 3)]),
    ],
)
def test_the_systems_within_one_file(cli, flags, expected):
    path = csv_of("a.csv", m=np.add.outer([0, 1, 3], np.arange(12)))
    found = cli("compare", path, "-m", "m", "--json", *flags.split()).results
    assert [(row["old"], row["new"], row["difference"]) for row in found] == expected


def test_several_files_are_each_set_against_the_first(cli):
    files = [csv_of(f"v{n}.csv", id=KEYS, m=[n] * 3) for n in (1, 2, 4)]
    found = cli("compare", *files, "-m", "m", "--json").results
    assert [(row["old"], row["new"], row["difference"]) for row in found] == [
        ("v1", "v2", 1),
        ("v1", "v4", 3),
    ]


def test_one_file_needs_two_systems(cli):
    path = csv_of("a.csv", id=KEYS, m=[1, 2, 3])
    assert "fewer than two systems" in cli("compare", path, "-m", "m", status=2).err


@pytest.mark.parametrize("unit", ["last", "turns"])
def test_a_bots_own_earlier_replies_are_not_its_input(unit):
    def differ(*texts):
        logs = chat("Hi", "Hello", "When?", "Nine"), chat(*texts)
        found = sayso.compare(*([{"id": 1, **log}] for log in logs), "length", unit=unit)
        return noticed(found, "inputs differ")

    assert not differ("Hi", "Good day", "When?", "Ten")
    assert differ("Hi", "Hello", "Where?", "Nine")


def test_nor_are_they_in_a_transcript():
    old, new = ({"id": KEYS, "history": [f"User: Hi\nBot: {text}\nUser: So?"] * 3} for text in "ab")
    assert not noticed(compare(old, new), "inputs differ")
