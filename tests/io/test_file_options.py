"""`--header-row` and `--delimiter`."""

import openpyxl
import pytest
from support.reading import cells, load_rows, responses, save, save_rows

from sayso.errors import InputError
from sayso.nlu.models.corpus import Sources, gather

NOTES = 'An "open quote\n' + "response:reference:note\n" * 40
OPTIONS = ("--header-row", 42, "--delimiter", ":")


def test_the_header_row_counts_the_lines_of_a_file():
    [row] = cells(save("in.csv", NOTES + "x;y\n1;2\n"), header_row=42)
    assert row == {"x": "1", "y": "2"}


def test_the_header_row_counts_the_rows_of_a_sheet():
    book = openpyxl.Workbook()
    for row in (["response", "reference"], [], ["x", "y"], [1, 2]):
        book.active.append(row)
    book.save("in.xlsx")
    assert cells("in.xlsx", header_row=3) == [{"x": 1, "y": 2}]


@pytest.mark.parametrize(
    ("name", "separator"), [("tab", "\t"), ("\\t", "\t"), ("space", " "), ("^", "^")]
)
def test_a_named_delimiter(name, separator):
    text = '"id"|"response"\n1|"Yes, sure"\n'.replace("|", separator)
    assert responses(save("in.txt", text), delimiter=name) == ["Yes, sure"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"header_row": 0}, "from 1 up"),
        ({"header_row": "1"}, "from 1 up"),
        ({"header_row": 2}, "names an empty line"),
        ({"header_row": 9}, "names an empty line"),
        ({"delimiter": "||"}, "one character"),
        ({"delimiter": ""}, "one character"),
        ({"delimiter": '"'}, "one character"),
    ],
)
def test_a_wrong_option(options, said):
    with pytest.raises(InputError, match=said):
        cells(save("in.csv", "response\n\na\n"), **options)


def test_score_and_compare(cli):
    save("old.csv", NOTES + "id:response\n1:a, b\n2:c\n")
    save_rows("new.jsonl", [{"id": 1, "response": "a b c"}, {"id": 2, "response": "d e"}])
    cli("score", "old.csv", "-m", "length", "-o", "out.jsonl", *OPTIONS)
    assert [row["length"] for row in load_rows("out.jsonl")] == [2, 1]
    found = cli("compare", "old.csv", "new.jsonl", "-m", "length", "--json", *OPTIONS)
    assert abs(found.results[0]["difference"]) == 1


@pytest.mark.parametrize("is_about_labels", [False, True])
def test_meta_gives_them_to_the_file_that_they_fit(cli, is_about_labels):
    if is_about_labels:
        data = save_rows("data.jsonl", [{"id": n, "judge": n} for n in range(5)])
        save("labels.csv", NOTES + "id:rating\n" + "".join(f"{n}:{n}\n" for n in range(5)))
    else:
        data = save("data.csv", NOTES + "id:judge\n" + "".join(f"{n}:{n}\n" for n in range(5)))
        save("labels.csv", "id,rating\n" + "".join(f"{n},{n}\n" for n in range(5)))
    arguments = ("--labels", "labels.csv", "-m", "judge", "--human", "rating", "--json")
    found = cli("meta", data, *arguments, *OPTIONS).results[0]
    assert (found["n"], found["value"]) == (5, pytest.approx(1))


def test_nlu(cli):
    save("in.csv", NOTES + "text:intent:predicted\nhi:a:a\nbye:b:a\n")
    assert cli("nlu", "evaluate", "in.csv", "--json", *OPTIONS).results[0]["value"] == 0.5
    corpus = gather(Sources(train="in.csv", test="in.csv", header_row=42, delimiter=":"))
    assert [example.text for example in (*corpus.train, *corpus.test)] == ["hi", "bye"] * 2
