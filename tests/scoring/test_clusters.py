"""Which rows count as independent when no item is given."""

import numpy as np
import pytest
from support.ratings import noticed, rows_of
from support.reading import chat, save_rows

import sayso
from sayso.io.columns import map_fields
from sayso.io.entries import RecordReader
from sayso.scoring.rows import InputRows, open_input

UNITS = ["last", "turns", "dialogue"]
IDS = np.arange(12)
LONG = np.array([f"A reference that is too long for a label, number {n}." for n in IDS])


def clusters(rows, unit="last"):
    table = open_input(rows, {})
    reader = RecordReader(table, map_fields(table, {}), {"system", "item"}, unit)
    return InputRows(reader).layout.clusters.tolist()


def each_turn(labels, unit):
    return np.repeat(labels, 2 if unit == "turns" else 1).tolist()


@pytest.mark.parametrize("unit", UNITS)
def test_a_total_regression_fails_the_gate_when_all_chats_open_alike(cli, unit):
    for name, reply in (("old.jsonl", "Monday"), ("new.jsonl", "Bananas")):
        logs = [chat("Hi", "Hello", f"Order {n}?", reply) for n in range(50)]
        save_rows(name, [{"id": n, "source": "Monday", **log} for n, log in enumerate(logs)])
    flags = ["-m", "token-f1", "--unit", unit, "--json"]
    [row] = cli("compare", "old.jsonl", "new.jsonl", *flags, "--fail-if-worse", status=1).results
    assert row["items"] == 50
    assert cli("score", "old.jsonl", *flags).results[0]["low"] is not None


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize(
    "row",
    [
        lambda n, bot: chat("Hi", f"I am {bot}", f"Order {n}?", "Soon"),
        lambda n, bot: chat(f"Order {n}?", f"I am {bot}", f"Thanks, {bot}", "Bye"),
        lambda n, bot: chat("Hi", "Hello", f"Order {n}, {bot}?", "Soon") | {"id": n},
        lambda n, bot: chat("Hi", f"{bot}: is it order {n}?", "Yes", "Soon") | {"id": n},
        lambda n, bot: chat("Hi", "Hello", "When?", "Soon") | {"source": f"Order {n}"},
        lambda n, bot: chat("Hi", "Hello", "When?", "Soon") | {"id": n},
        lambda n, bot: chat("Hi", "Hello", f"{bot}?", "Soon") | {"item": n, "id": f"{bot}{n}"},
    ],
)
def test_each_conversation_is_one_cluster_across_systems(row, unit):
    rows = [row(n, bot) | {"system": bot} for bot in "ab" for n in range(12)]
    assert clusters(rows, unit) == each_turn([*IDS, *IDS], unit)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"id": IDS, "source": ["Manual"] * 12}, IDS),
        ({"id": IDS, "query": ["Tell a joke"] * 12}, IDS),
        ({"id": IDS % 6, "system": IDS // 6, "query": ["Tell a joke"] * 12}, IDS % 6),
        ({"id": IDS, "query": ["Summarise"] * 12, "source": IDS // 2}, IDS // 2),
        ({"query": ["Summarise"] * 11 + ["Shorten"], "source": IDS}, IDS),
        ({"source": ["Manual"] * 12, "reference": LONG[IDS // 3]}, IDS // 3),
        ({"source": ["Manual"] * 12, "reference": IDS // 3}, IDS),
        ({"id": IDS, "query": ["Classify"] * 12, "reference": LONG[IDS % 2]}, IDS),
        ({"id": IDS, "query": IDS // 4, "source": IDS}, IDS // 4),
        ({"id": IDS, "system": IDS, "query": ["Why?"] * 12, "source": IDS}, IDS * 0),
        ({"id": IDS, "item": ["a"] * 12, "source": IDS}, IDS * 0),
        ({"query": ["Why?"] * 12}, IDS * 0),
    ],
)
def test_a_text_that_most_rows_share_does_not_make_them_one_item(columns, expected):
    assert clusters(rows_of(**columns)) == expected.tolist()


@pytest.mark.parametrize(
    ("columns", "expected", "deciding"),
    [
        ({"reference": IDS}, IDS, "reference"),
        ({"item": IDS // 2, "id": IDS // 4, "query": IDS // 6}, IDS // 2, "item"),
        ({"question": IDS // 2, "id": IDS}, IDS // 2, "question"),
        ({"source": IDS // 2}, IDS // 2, "source"),
        ({"system": IDS % 2}, IDS, None),
        # An id joins its rows, whatever their texts.
        ({"id": IDS // 3}, IDS // 3, "id"),
        ({"id": IDS // 3, "query": IDS}, IDS // 3, "id"),
        ({"id": IDS // 2, "system": IDS % 2, "source": IDS}, IDS // 2, "id"),
        ({"id": IDS // 3, "query": np.where(IDS % 3, IDS, -1)}, IDS // 3, "id"),
        ({"id": [*"aa", *[""] * 10]}, np.maximum(IDS - 1, 0), "id"),
        # Unless it only numbers the samples, or never changes.
        ({"id": IDS % 3, "query": IDS // 3}, IDS // 3, "query"),
        ({"id": IDS * 0, "query": IDS // 3}, IDS // 3, "query"),
        ({"id": IDS * 0}, IDS, None),
        # A reference joins no two ids, and no rows at all if it is a label.
        ({"id": IDS, "reference": LONG[IDS // 3]}, IDS, "id"),
        ({"reference": IDS % 2}, IDS, None),
        ({"reference": LONG[IDS // 3]}, IDS // 3, "reference"),
        ({"reference": IDS // 3, "system": IDS % 3}, IDS // 3, "reference"),
    ],
)
def test_the_rule_and_the_column_that_it_names(columns, expected, deciding):
    rows = rows_of(response=IDS, **columns)
    assert clusters(rows) == expected.tolist()
    result = sayso.score(rows, "length", resamples=10)
    assert {row["items_from"] for row in result.results} == {deciding}
    assert (f"told apart by {deciding}." if deciding else "one a row.") in repr(result)
    if "system" not in columns:
        assert result.results[0]["items"] == expected.max() + 1


def test_a_few_templates_over_many_documents_join_nothing():
    numbers = np.arange(90)
    assert clusters(rows_of(query=numbers % 3, source=numbers)) == numbers.tolist()


def test_a_long_canned_answer_is_a_label_too():
    assert clusters(rows_of(reference=LONG[np.arange(90) % 3])) == list(range(90))


@pytest.mark.parametrize(
    ("source", "said"), [(IDS, "other texts tell the items apart"), (IDS * 0, "each id counts")]
)
def test_the_guess_is_stated(source, said):
    rows = rows_of(id=IDS, query=["Summarise"] * 12, source=source, response=IDS)
    assert noticed(sayso.score(rows, "length"), said)
