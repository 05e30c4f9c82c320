import pytest
from support.reading import records

from sayso.errors import InputError


@pytest.mark.parametrize(
    "cell",
    [
        ["It's open", "b"],
        '["It\'s open", "b"]',
        "[\"It's open\", 'b']",
        "[\"It's open\"\n 'b']",
        '[null, "It\'s open", "", "b"]',
        "[None, \"It's open\", 'b']",
        '[["It\'s open"], ["b"]]',
        '[{"text": "It\'s open", "rank": 1}, {"page_content": "b"}]',
    ],
)
def test_a_list_in_a_cell_as_json_python_or_numpy_prints_it(cell):
    assert records([{"source": cell}])[0].source == ("It's open", "b")


@pytest.mark.parametrize("cell", ["[1] Smith says so.", '["Sic"] he said.', "[None of it] is so"])
def test_prose_in_brackets_is_one_text(cell):
    assert records([{"source": cell}])[0].source == (cell,)


@pytest.mark.parametrize("cell", ["", " ", None, float("nan"), [], "[]", '[""]', "[null]"])
def test_blank_cells_hold_no_text(cell):
    assert records([{"source": cell}])[0].source == ()


def test_a_response_that_looks_like_a_list_stays_text():
    assert records([{"response": '["a", "b"]'}])[0].response == '["a", "b"]'


@pytest.mark.parametrize(
    ("column", "cell", "said"),
    [
        ("source", '["a", "cut sho', "a broken list"),
        ("response", ["a", "b"], "found a list of 2"),
        ("response", {"reply": "a"}, "dotted path"),
    ],
)
def test_a_cell_of_the_wrong_shape_stops_only_a_run_that_needs_it(column, cell, said):
    rows = [{column: "fine"}, {column: cell}]
    assert len(records(rows, needed=())) == 2
    with pytest.raises(InputError, match=f"row 2, column '{column}': .*{said}"):
        records(rows)


@pytest.mark.parametrize(
    ("column", "cell", "turns"),
    [
        ("context", "User: Hi\nBot: Hello\nthere", [("user", "Hi"), ("bot", "Hello\nthere")]),
        ("history", "Hi|||Hello\nBye", [(None, "Hi"), (None, "Hello"), (None, "Bye")]),
        ("context", [{"speaker": "Ann", "text": "Hi"}, "Yo"], [("ann", "Hi"), (None, "Yo")]),
        ("context", "Note: closed", [(None, "Note: closed")]),
        ("question", "Two lines\nof one turn", [(None, "Two lines\nof one turn")]),
    ],
)
def test_turns_are_text_and_speaker(column, cell, turns):
    assert [(turn.speaker, turn) for turn in records([{column: cell}])[0].context] == turns
