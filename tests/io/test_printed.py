"""Lists and objects that were saved as text."""

import json

import numpy as np
import pandas
import pytest
from support.reading import cells, records, responses, save

import sayso
from sayso.errors import InputError

TWO = ("at nine", "it's nan")
SQUAD = {"text": list(TWO), "answer_start": [1, 1]}


@pytest.mark.parametrize("field", ["references", "source"])
@pytest.mark.parametrize(
    "cell",
    [
        str(TWO),
        str(set(TWO)),
        str([*TWO, np.nan]),
        str([np.nan, [*TWO]]),
        str(np.array([np.nan, *TWO, None], dtype=object)),
        str([TWO]),
        str([{"text": text, "score": np.nan} for text in TWO]),
        str(SQUAD),
        json.dumps(SQUAD),
        SQUAD,
    ],
    ids=str,
)
def test_json_and_pythons_literals_are_read(field, cell):
    assert getattr(records([{field: cell}])[0], field) == TWO


@pytest.mark.parametrize("field", ["references", "source", "context"])
@pytest.mark.parametrize("cell", ['{"text": "at nine"}', "{'content': 'at nine', 'role': 'user'}"])
def test_an_object_around_a_text(field, cell):
    assert getattr(records([{field: cell}])[0], field) == ("at nine",)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("[Document(metadata={'source': 'a.pdf'}, page_content='at nine')]", "own objects"),
        ("page_content='at nine' metadata={'source': 'a.pdf'}", "own objects"),
        ("[np.str_('at nine'), np.str_('x y')]", "own objects"),
        ("array(['at nine', 'x y'], dtype=object)", "own objects"),
        ("{'text': array(['at nine'], dtype=object)}", "own objects"),
        ('c("at nine", "x y")', "own objects"),
        ("[<store.Passage object at 0x7f2a>]", "own objects"),
        ("[{'role': 'user', 'content': 'hi'}\n {'role': 'ai', 'content': 'yo'}]", "NumPy prints"),
        ("[['a' 'b']]", "NumPy prints"),
        ("['a' 'b' ... 'z']", "NumPy prints"),
        ('["see [1]", "cut sho', "broken list"),
        ('["a", "it said "hi there" to me"]', "broken list"),
    ],
)
def test_another_notation_is_refused_with_its_cause_and_a_remedy(cell, cause):
    with pytest.raises(InputError, match=f"row 1, column 'source': .*{cause}.*json.dumps"):
        records([{"source": cell}])


@pytest.mark.parametrize("field", ["references", "source"])
@pytest.mark.parametrize(
    "cell",
    [
        '["Hello" he said] and [1]',
        '["Hello"] and ["Bye"]',
        '["Hello" he said]',
        "['Tis true] it's so",
        '("Hello")',
        '("Hello") is a word (a greeting)',
        "[0, 1]",
        'print("hi")',
        "[get_weather(city='Paris')]",
        '{"name": "Ann", "value": 5}',
        "{'a' is a letter}",
    ],
)
def test_prose_code_and_data_stay_as_they_are(field, cell):
    assert getattr(records([{field: cell}])[0], field) == (cell,)


def test_a_source_keeps_the_data_beside_its_text():
    cell = '{"text": "Lovely", "stars": 5}'
    assert records([{"source": cell}])[0].source == (cell,)


@pytest.mark.parametrize(
    "answer",
    ['["Paris", "Rome", "Oslo"]', '["Paris"]', "('a', 'b')", '[{"a": 1}]', '{"text": "a", "n": 1}'],
)
def test_a_structured_answer_matches_itself(answer):
    [row] = sayso.score([{"response": answer, "reference": answer}], "chrf", resamples=2).rows
    assert row["chrf"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("response", "cell", "references"),
    [
        ("Paris", '["Paris", "Rome"]', ("Paris", "Rome")),
        ("['Paris']", "['Paris', 'Rome']", ("Paris", "Rome")),
        ('["a"]', json.dumps(['["a"]', '["b"]']), ('["a"]', '["b"]')),
        ('<think>Hm</think>```json\n["a"]\n```', '["a", "b"]', ('["a", "b"]',)),
    ],
)
def test_the_response_tells_one_answer_from_several(response, cell, references):
    assert records([{"response": response, "reference": cell}])[0].references == references


@pytest.mark.parametrize("printer", [str, json.dumps])
@pytest.mark.parametrize(
    "reply",
    [{"text": "Hi"}, {"role": "assistant", "content": "Hi"}, [{"type": "text", "text": "Hi"}]],
)
def test_a_saved_message_is_read_as_the_message_is(printer, reply):
    assert responses([{"response": printer(reply)}, {"response": reply}]) == ["Hi", "Hi"]


@pytest.mark.parametrize(
    "reply", ["['Hi']", "[{'generated_text': 'Hi'}]", "AIMessage(content='Hi', id='a')"]
)
def test_any_other_printed_response_is_pointed_out(reply, caplog):
    assert responses([{"response": reply}]) == [reply]
    assert "row 1: the response is a list or an object as Python prints it" in caplog.text


@pytest.mark.parametrize("orient", ["split", "records", "index", "columns"])
def test_the_layouts_of_pandas_json(orient):
    rows = [{"response": "a", "references": ["a", "b"]}, {"response": "c", "references": ["d"]}]
    text = pandas.DataFrame(rows, index=[7, 3]).to_json(orient=orient)
    assert cells(save("in.json", text)) == rows


def test_a_split_layout_with_a_short_row():
    with pytest.raises(InputError, match="row 2: 1 cell for 2 columns"):
        cells({"columns": ["a", "b"], "data": [[1, 2], [3]]})
