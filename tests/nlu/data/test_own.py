"""A team's own examples."""

from pathlib import Path

import pytest

from sayso.errors import InputError
from sayso.io.table import Table
from sayso.io.writers import write_table
from sayso.nlu.data import trees
from sayso.nlu.data.own import open_rows, read_examples
from sayso.nlu.examples import IntentExample, SlotExample, SlotSpan


def test_intents_stay_text_and_unlabelled_rows_are_counted(caplog):
    Path("a.csv").write_text("Utterance;Label\nNone;007\nno label;\n;empty\n42; N/A \n")
    expected = [IntentExample("None", "007"), IntentExample("42", "N/A")]
    assert read_examples("a.csv") == ("intent", expected)
    assert "left out 2 rows" in caplog.text


def test_one_intent_typed_in_several_ways_is_pointed_out(caplog):
    intents = ["top_up", "Top up.", "7", "7.0"]
    _, examples = read_examples([{"text": "a", "intent": intent} for intent in intents])
    assert [example.intent for example in examples] == ["top_up", "Top up.", "7", "7"]
    assert "'Top up.', 'top_up' look alike" in caplog.text


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
def test_no_format_shifts_the_characters_that_spans_count(suffix):
    text = "  cafe\u0301\u00a0at 5 "
    span = {"slot": "time", "start": "11", "end": 12, "text": "5"}
    rows = [
        {"text": text, "slots": [span], "requested_slots": ["time"]},
        {"text": "hello", "slots": [], "requested_slots": []},
    ]
    write_table(path := Path(f"a.{suffix}"), Table.of("a", rows))
    expected = [SlotExample(text, (SlotSpan("time", 11, 12),), ("time",)), SlotExample("hello")]
    assert read_examples(path) == ("slot", expected)


@pytest.mark.parametrize(
    ("slots", "cause"),
    [
        ([{"slot": "a", "start": 2, "end": 9}], "past the text's 5 characters"),
        ([{"slot": "a", "start": 2, "end": 2}], "holds nothing"),
        ([{"slot": "a", "start": 0.5, "end": 2}], "whole numbers"),
        ([{"slot": "a", "start": 0, "end": 4, "text": "hello"}], "is 'hell', not 'hello'"),
        ([{"start": 0, "end": 2}], "not a span"),
        ("time", "not a list of spans"),
    ],
)
def test_a_bad_span_is_named_with_its_row(slots, cause):
    with pytest.raises(InputError, match=f"row 1, column 'slots': .*{cause}"):
        read_examples([{"text": "hello", "slots": slots}])


def test_the_task_is_never_guessed_between_two_kinds_of_label():
    rows = [{"text": "hi", "intent": "greet", "slots": []}]
    with pytest.raises(InputError, match="--task"):
        read_examples(rows)
    assert read_examples(rows, "slot") == ("slot", [SlotExample("hi")])
    with pytest.raises(InputError, match="no column of labels"):
        read_examples([{"text": "hi", "topic": "greet"}])


def test_a_tree_becomes_a_path_for_each_word():
    tree = "[IN:GO to [SL:PLACE [IN:FIND the [SL:NAME 5:30 ] show ] ] now ]"
    line = (
        "to:O the:B-SL_PLACE_IN_FIND 5:30:B-SL_PLACE_IN_FIND_SL_NAME show:I-SL_PLACE_IN_FIND now:O"
        " <=> IN_GO"
    )
    assert read_examples([{"tree": tree}]) == ("top", [trees.from_line(line)])
    Path("a.txt").write_text(line)
    assert [row.cells for row in open_rows("a.txt")] == [
        {"text": "to the 5:30 show now", "tree": line}
    ]


@pytest.mark.parametrize(
    "tree", ["[IN:A [SL:B b ]", "[IN:A a ] ]", "plain words", "[IN:A " * 200 + "] " * 200]
)
def test_a_bad_tree_is_named_with_its_line(tree):
    Path("a.tsv").write_text(f"a\ta\t[IN:A a ]\n\nb\tb\t{tree}\n")
    with pytest.raises(InputError, match=r"a\.tsv, line 3"):
        read_examples("a.tsv")
