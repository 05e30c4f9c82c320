"""Records are never dropped, and rows that are not data never pass in silence."""

import pytest
from scipy.stats import pearsonr
from support.reading import cells, responses, save

import sayso
from sayso.errors import InputError

JUDGE = [0.2, 0.9, 0.4, 0.7, 0.5, 0.1, 0.8, 0.3, 0.6, 0.5, 0.4, 0.6]
RATING = [3, 3, 5, 1, 2, 4, 4, 2, 3, 5, 1, 3]


def rated(*columns):
    """Twelve rows whose scores sum to 6 and whose ratings sum to 36."""
    values = {"id": range(12), "response": "a" * 12, "judge": JUDGE, "rating": RATING}
    rows = zip(*(values[column] for column in columns), strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *rows])


RATED = rated("id", "response", "judge", "rating")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("response,reference,note\n(A),(A),\n(B),(B),\n(C),(D),x\n", ["(A)", "(B)", "(C)"]),
        ("response,reference,note\n,[1],\n[2],[2],\n", ["", "[2]"]),
        ("response,rating\n(laughs),\nYes,1\n", ["(laughs)", "Yes"]),
        ("response,rating\na,1\nb,2\nc,3\n", ["a", "b", "c"]),
        ("kind,response,reference\nsum,2,2\nsum,3,3\nsum,5,4\n", ["2", "3", "5"]),
        ("question,answer,kind\nWhat?,answer,question\n", ["answer"]),
        (RATED + "12,,0.5,3\n", [*"a" * 12, ""]),
        (RATED + "12,b,,\n", [*"a" * 12, "b"]),
    ],
)
def test_a_record_that_resembles_something_else_is_read_in_silence(text, expected, caplog):
    assert responses(save("in.csv", text)) == expected
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("response,reference,note\n(laughs),,\nYes,Yes,x\n", "line 2 looks like a row of units"),
        ("response,reference,note\nYes,Yes,x\nTotal,,\n", "line 3 looks like a totals row"),
        ("response,rating\nYes,1\nNo,3\nMean,2\n", "line 4 looks like a totals row"),
        (RATED + ",,6.0,36\n", "line 14 looks like a totals row"),
        (RATED + ",,,36\n", "line 14 looks like a totals row"),
        (RATED + "Gesamt,,6.0,36\n", "line 14 looks like a totals row"),
        (RATED + ",All,6.0,36\n", "line 14 looks like a totals row"),
        (RATED + "Total,,7.5,40\n", "line 14 looks like a totals row"),
        (rated("judge", "rating") + "6.0,36\n", "line 14 looks like a totals row"),
        (RATED + "Subtotal,,6.0,36\n12,b,0.5,1\n", "line 14 looks like a totals row"),
        ("id,response,reference\n1,a,a\nid,reference,response\n2,b,c\n", "line 3 .* other columns"),
        ("id,response,reference\n1,a,a\nid,gold,answer\n2,b,c\n", "line 3 .* other columns"),
        ("id,response,reference\n1,a,a\nid,response\n2,b\n", "line 3 .* other columns"),
        ("response,gold\na,a\n\ufeffgold,response\nb,c\n", "line 3 .* other columns"),
    ],
)
def test_a_row_in_doubt_is_refused_until_the_header_row_is_given(text, said, caplog):
    path = save("in.csv", text)
    with pytest.raises(InputError, match=f"in.csv, {said}.*--header-row 1"):
        cells(path)
    assert len(cells(path, header_row=1)) == text.count("\n") - 1
    assert "but was read as a record" in caplog.text


def test_a_mapped_response_is_never_skipped():
    path = save("in.csv", "reply,kind,note\n(laughs),,\nYes,a,b\n")
    with pytest.raises(InputError, match="line 2 looks like a row of units"):
        cells(path, map={"response": "reply"})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (RATED + ",,0.5,3\n", "line 14 looks like a row of totals or means"),
        (RATED + "Median,,0.6,3.5\n", "line 14 looks like a totals row"),
        (RATED + "Exported on Monday,,,\n", "line 14 looks like a note below the table"),
        (RATED.replace("g\n", "g\nRow,Reply,0 is bad,Out of 5\n"), "line 2 looks like a second"),
        (rated("response", "rating") + "\nBy me,\n", "line 15 looks like a note"),
        ("response\na\nresponse\nb\n", "line 3 looks like a repeat of the header"),
    ],
)
def test_a_row_that_may_well_be_a_record_is_kept_and_named(text, said, caplog):
    assert len(cells(save("in.csv", text))) == len(list(filter(None, text.splitlines()))) - 1
    assert said in caplog.text


@pytest.mark.parametrize("header_row", [None, 1])
@pytest.mark.parametrize(
    "text",
    [
        RATED + "Total,,6.0,36\n",
        RATED + "Overall,,0.5,3\nMedian,,0.5,3\n",
        RATED.replace("g\n", "g\n(id),(text),(0 to 1),(1 to 5)\n"),
        RATED.replace("\n5,", "\nID,Response,Judge,Rating\n5,"),
        rated("id", "judge", "rating") + "Total,6.0,36\nAverage,0.5,3\n",
        rated("judge", "rating").replace("g\n", "g\n(0 to 1),(1 to 5)\n"),
    ],
)
def test_what_cannot_be_a_record_leaves_the_correlation_alone(text, header_row):
    path = save("in.csv", text)
    result = sayso.meta(path, "judge", human="rating", header_row=header_row, resamples=2)
    found = next(row for row in result.results if row["statistic"] == "pearson")
    assert (found["n"], found["value"]) == (12, pytest.approx(pearsonr(JUDGE, RATING)[0]))


def test_a_system_that_is_called_mean_keeps_its_last_row():
    text = "system,judge,rating\nmean,0.2,1\nother,0.6,3\nmean,0.4,2\n"
    assert len(cells(save("in.csv", text))) == 3


@pytest.mark.parametrize(
    "text",
    [
        "reply,kind,topic\nHello,answer,fact\nBye,question,input\n",
        "reply,kind,topic\nHi,chat,none\nHello,answer,fact\nBye,chat,none\n",
    ],
)
def test_a_record_of_column_names_is_not_taken_for_the_header(text):
    path = save("in.csv", text)
    with pytest.raises(InputError, match=r"could be on line 1 or on line \d.*--header-row"):
        cells(path)
    assert cells(path, header_row=1)[-1]["reply"] == "Bye"


@pytest.mark.parametrize("count", range(3, 9))
def test_ids_that_count_from_zero_are_no_totals(count, caplog):
    text = "id,judge\n" + "".join(f"{index},1\n" for index in range(count))
    assert len(cells(save("in.csv", text))) == count
    assert not caplog.text
