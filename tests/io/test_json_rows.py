import json

import pandas
import pytest
from support.reading import cells, records, responses, save

from sayso import Record
from sayso.errors import InputError
from sayso.io.formats import json_rows

ROWS = [{"response": "Yes", "source": ["a", "b"]}, {"response": "No", "source": ["c"]}]
LINES = "\n".join(map(json.dumps, ROWS))
LAYOUTS = {
    "lines": LINES,
    "lines with gaps": "\n" + LINES.replace("\n", "\r\n  \r\n") + "\n\n",
    "indented values": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "a line, then an indented value": f"{json.dumps(ROWS[0])}\n{json.dumps(ROWS[1], indent=2)}",
    "no line ends": LINES.replace("\n", ""),
    "array": json.dumps(ROWS),
    "indented array": json.dumps(ROWS, indent=2),
    "wrapped": json.dumps({"version": 2, "data": ROWS}),
    "wrapped, with details": json.dumps({"summary": "Run 5", "tags": ["x"], "results": ROWS}),
    "joined with cat": LINES.replace("\n", "\n\ufeff"),
    "pandas columns": pandas.DataFrame(ROWS).to_json(),
    "parallel": json.dumps({"response": ["Yes", "No"], "source": [["a", "b"], ["c"]]}),
}


@pytest.mark.parametrize("block", [1, 7, 1 << 18])
@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_rows_wherever_a_read_ends(text, block, monkeypatch):
    monkeypatch.setattr(json_rows, "_BLOCK", block)
    assert cells(save("in.json", text)) == ROWS


def test_parallel_lists_of_dialogue_data():
    data = {
        "contexts": [["Hi", "Hello"], ["Bye"]],
        "responses": ["How are you?", "See you"],
        "references": ["Nice day", "NO REF"],
        "scores": [4, 2],
        "model": "a",
    }
    assert records(save("in.json", json.dumps(data))) == [
        Record("How are you?", ["Hi", "Hello"], references="Nice day", system="a"),
        Record("See you", ["Bye"], system="a"),
    ]


def test_parallel_lists_are_never_zipped_to_the_shorter():
    with pytest.raises(InputError, match="'responses' has 3, 'references' has 2"):
        cells({"responses": ["a", "b", "c"], "references": ["a", "b"]})


def test_parallel_lists_beside_a_shared_value():
    read = records({"prediction": ["a", "b"], "system": "s"})
    assert read == [Record("a", system="s"), Record("b", system="s")]


@pytest.mark.parametrize("name", ["in.json", "in.jsonl", "in.ndjson", "piped"])
@pytest.mark.parametrize("key", ["source", "notes"])
def test_one_row_with_a_list_of_objects_is_still_one_row(name, key):
    row = {"response": "Yes", key: [{"text": "a"}, {"text": "b"}]}
    assert cells(save(name, json.dumps(row))) == [row]


def test_columns_that_only_later_rows_have():
    path = save("in.jsonl", '{"response": "a"}\n{"response": "b", "reference": "c"}\n')
    assert records(path) == [Record("a"), Record("b", references="c")]


def test_null_numbers_and_half_a_surrogate_pair_as_responses():
    path = save("in.jsonl", '{"response": null}\n{"response": 42}\n{"response": "a\\ud83d"}\n')
    assert responses(path) == ["", "42", "a\ufffd"]


def test_a_list_as_python_writes_it():
    rows = [
        {"response": "x\ud83dé", "id": 10**24, "rating": float("inf")},
        {"rating": float("nan")},
    ]
    assert repr(cells(save("in.json", json.dumps(rows)))) == repr(rows)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"response": "a"}\n{"response": "b"\n{"response": "c"}\n', "line 2: not valid JSON"),
        ('{"response": "a"}\n{"response": "b', "line 2: not valid JSON: unterminated"),
        ('{"response": "a"}\n\n{"response": ', "line 3: .*ends in the middle"),
        ('[\n{"response": "a"},\n]', "line 3: .*a comma follows the last item"),
        ('{"response": "a",}', "line 1: .*a comma follows the last item"),
        ('[\n {\n  "id": 1\n  "response": "a"\n }\n]', "line 4: not valid JSON"),
        ('// rows\n{"response": "a"}', "line 1: .*comments"),
        ("{'response': 'a'}", "line 1: .*double quotes"),
        ('{"response": "a", "response": "b"}', "'response' appears twice"),
        ('[{"response": "a"}', "the ] that closes"),
        ('["a", "b"]', "row 1: expected an object"),
        ('{"response": "a"}\n[{"response": "b"}]\n', "line 2: expected an object"),
        ('{"response": "a"}\n{"id": 1, "id": 2}\n', "line 2: .*'id' appears twice"),
        ("[]", "no rows of data"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_broken_json_is_refused_with_its_line_and_cause(text, said):
    with pytest.raises(InputError, match=said):
        cells(save("in.json", text))
