import json

import pytest
from support.ratings import noticed
from support.reading import entries, records, save

import sayso
from sayso import Record
from sayso.errors import InputError


def says(role, content, **more):
    return {"role": role, "content": content, **more}


LOG = [
    says("system", "Be brief."),
    says("user", "Hi"),
    says("assistant", "Hello"),
    says("user", "Open?"),
    says("assistant", None, tool_calls=[{"id": "1"}]),
    says("tool", "9 to 5"),
    says("assistant", "Yes, until five"),
]
FIRST = Record("Hello", "Hi")
LAST = Record("Yes, until five", ["Hi", "Hello", "Open?"], "9 to 5")
WITH_BLOCKS = [
    *LOG[1:3],
    says("user", [{"type": "image"}, {"type": "text", "text": "Open?"}]),
    says("assistant", [{"type": "tool_use", "id": "1"}]),
    says("user", [{"type": "tool_result", "content": [{"type": "text", "text": "9 to 5"}]}]),
    says("assistant", [{"type": "text", "text": "Yes, until five"}]),
]


@pytest.mark.parametrize(
    "log", [LOG, WITH_BLOCKS, json.dumps(LOG), repr(LOG), [*LOG, says("user", "Thanks")]]
)
def test_the_last_reply_with_its_turns_and_tool_results(log):
    [record] = records([{"messages": log}])
    assert record == LAST
    assert [turn.speaker for turn in record.context] == ["user", "assistant", "user"]


def test_a_file_of_one_conversation():
    assert records(save("in.json", json.dumps({"messages": LOG}))) == [LAST]


def test_a_log_under_another_name():
    log = [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello"}]
    assert records([{"conversations": log}], map={"response": "conversations"}) == [FIRST]


@pytest.mark.parametrize(
    "result", [{"opens": 9}, {"value": 9, "unit": "am"}, [{"type": "hit", "title": "Nine"}], [9]]
)
def test_a_structured_tool_result_is_kept_whole_as_json(result):
    log = [says("tool", result), says("assistant", "Nine")]
    assert records([{"messages": log}])[0].source == (json.dumps(result),)


def test_a_refusal_is_a_reply():
    assert records([{"messages": [says("assistant", None, refusal="No")]}]) == [Record("No")]


def test_a_mapped_response_takes_the_place_of_the_last_reply():
    [record] = records([{"messages": LOG, "new": "No"}], map={"response": "new"})
    assert record == Record("No", LAST.context, LAST.source)


def test_each_turn_sees_only_what_came_before_it():
    first, last = entries([{"messages": LOG, "id": "c", "reference": "Yes"}], unit="turns")
    assert first.record == Record("Hello", "Hi", id="c#1")
    assert last.record == Record(LAST.response, LAST.context, "9 to 5", "Yes", id="c#2")
    assert first.chat is last.chat


@pytest.mark.parametrize(("unit", "lengths"), [("last", [3]), ("turns", [1, 3]), ("dialogue", [2])])
def test_units(unit, lengths):
    rows = sayso.score([{"messages": LOG}], "length", unit=unit).rows
    assert [row["length"] for row in rows] == lengths


@pytest.mark.parametrize("unit", ["last", "turns"])
@pytest.mark.parametrize("name", ["turns.csv", "turns.jsonl"])
def test_the_output_of_unit_turns_reads_back_turn_by_turn(name, unit):
    sayso.score([{"messages": LOG}], "length", unit="turns", output=name)
    assert records(name, unit=unit) == [FIRST, LAST]


def test_a_log_that_stops_before_the_reply_is_its_context():
    assert records([{"messages": LOG[:-1], "response": "Yes, until five"}]) == [LAST]


def test_a_log_with_no_reply_is_an_empty_response():
    assert records([{"messages": LOG[:2]}]) == [Record("", "Hi")]


@pytest.mark.parametrize(
    ("row", "unit", "said"),
    [
        ({"messages": LOG, "response": "Other"}, "last", "could each be the response"),
        ({"messages": [{"content": "Hi"}]}, "last", "row 1, column 'messages': message 1 has no"),
        ({"messages": [says("support", "Hi")]}, "last", "there are the roles 'support'"),
        ({"messages": "Hi"}, "last", "expected a list of messages"),
        ({"response": "Hi"}, "turns", "is for chat logs"),
        ({"messages": LOG}, "turn", "must be last, turns or dialogue"),
        ({"messages": LOG, "turn": 1}, "turns", "Rename it"),
        ({"messages": LOG, "turn": 3, "turn_text": ""}, "last", "from 1 to 2, found '3'"),
        ({"messages": LOG, "turn": 1, "turn_text": ""}, "dialogue", "use the original log"),
    ],
)
def test_a_log_that_cannot_be_read_as_asked(row, unit, said):
    with pytest.raises(InputError, match=said):
        records([row], unit=unit)


@pytest.mark.parametrize("unit", ["last", "turns", "dialogue"])
def test_logs_whose_last_user_turn_has_no_reply_are_counted(unit):
    asked = [*LOG, says("user", "And Sunday?")]
    logs = [LOG, asked, LOG[:-1], [*asked, says("assistant", "")], LOG[:2]]
    found = sayso.score([{"messages": log} for log in logs], "length", unit=unit)
    assert noticed(found, "in 2 chat logs (first on row 2")
