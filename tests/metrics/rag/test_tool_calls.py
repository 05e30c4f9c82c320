import pytest
from support.scoring import scored

import sayso
from sayso.errors import InputError


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


def one(made, expected, options=""):
    return scored(f"tool-calls{options}", [{"tool_calls": made, "expected_tools": expected}])[0]


FIND, BOOK = call("find", city="Oslo", nights=2), call("book", hotel=7)


@pytest.mark.parametrize(
    ("made", "expected", "value", "names"),
    [
        ([BOOK, FIND], [FIND, BOOK], 1, 1),
        ([{"name": "find", "arguments": '{"nights": 2.0,"city":"Oslo"}'}], [FIND], 1, 1),
        ([call("find", city="Oslo", nights=3)], [FIND], 0, 1),
        ([call("find", city="Oslo", nights="2")], [FIND], 0, 1),
        ([call("set", on=[{"a": 1}])], [call("set", on=[{"a": True}])], 0, 1),
        ([call("set", on=[1, 2])], [call("set", on=[2, 1])], 0, 1),
        ([FIND], [FIND, BOOK], 2 / 3, 2 / 3),
        ([FIND, FIND, FIND], [FIND], 1 / 2, 1 / 2),
        ([FIND], ["find"], 1, 1),
        ([FIND, call("find", city="Rome")], ["find", FIND], 1, 1),
        (["ping"], [call("ping")], 1, 1),
        ([{"name": "find", "arguments": '{"city": "Os'}], [FIND], 0, 1),
        ([], [], 1, 1),
        ([FIND], [], 0, 0),
        (None, [FIND], 0, 0),
    ],
)
def test_f1_by_name_and_arguments(made, expected, value, names):
    row = one(made, expected)
    assert (row["m"], row["m.names"]) == pytest.approx((value, names))


def test_order_counts_only_if_asked():
    pay = call("pay")
    assert one([BOOK, FIND, pay], [FIND, BOOK, pay], ":ordered=true")["m"] == pytest.approx(2 / 3)
    assert one([FIND, pay, BOOK], [FIND, BOOK], ":ordered=true")["m"] == pytest.approx(0.8)


def test_extra_arguments_can_be_allowed():
    wanted = call("find", city="Oslo")
    assert one([FIND], [wanted])["m"] == 0
    assert one([FIND], [wanted], ":extra_arguments=true")["m"] == 1
    assert one([wanted], [FIND], ":extra_arguments=true")["m"] == 0


def test_the_note_names_the_calls_at_fault():
    note = one([FIND, call("pay")], [FIND, BOOK])["m.note"]
    assert note == 'Missing: book({"hotel": 7}). Unexpected: pay.'


def test_a_row_with_no_expectation_is_null():
    rows = [{"tool_calls": [FIND], "expected_tools": given} for given in (None, [FIND])]
    assert [row["m"] for row in scored("tool-calls", rows)] == [None, 1]


def test_calls_are_read_from_a_chat_log():
    made = {"id": "1", "type": "function", "function": {"name": "book", "arguments": '{"hotel":7}'}}
    messages = [
        {"role": "user", "content": "Book it."},
        {"role": "assistant", "content": None, "tool_calls": [made]},
        {"role": "tool", "tool_call_id": "1", "content": "ok"},
        {"role": "assistant", "content": "Booked."},
    ]
    rows = [{"messages": messages, "expected_tools": [wanted]} for wanted in (BOOK, FIND)]
    assert [row["m"] for row in scored("tool-calls", rows)] == [1, 0]


def test_a_file_without_calls_is_refused():
    with pytest.raises(InputError, match="needs a tool_calls column"):
        sayso.score([{"response": "Hi", "expected_tools": [FIND]}], "tool-calls")


def test_compare_does_not_take_the_column_of_calls_for_the_metric():
    old, new = (
        [{"id": index, "tool_calls": [made], "expected_tools": [FIND]} for index in range(12)]
        for made in (FIND, BOOK)
    )
    assert sayso.compare(old, new, "tool-calls").results[0]["difference"] == -1


@pytest.mark.parametrize("key", ["tool_input", "params", "kwargs"])
def test_other_names_for_the_arguments(key):
    values = [one([call("s", q=1)], [{"name": "s", key: {"q": q}}])["m"] for q in (1, 2)]
    assert values == [1, 0]


def test_an_object_that_may_be_the_arguments_is_pointed_out(caplog):
    one([{"name": "s", "result": {"q": 1}}], ["s"])
    assert "is not read" not in caplog.text
    one([call("s", q=1)], [{"name": "s", "payload": {"q": 2}}])
    assert "'payload' is not read" in caplog.text
