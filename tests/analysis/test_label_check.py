"""Ratings in a second file must be of the responses that they are joined to."""

import pytest
from support.ratings import noticed, rows_of
from support.reading import chat

import sayso

IDS, TEXTS, OTHERS = [1, 2, 3, 4], ["a b", "c", "d", "e"], list("wxyz")
ROWS = rows_of(id=IDS, model=["v3"] * 4, answer=TEXTS, m=IDS)


def meta(rows=ROWS, **columns):
    return sayso.meta(rows, "m", human="h", labels=rows_of(id=IDS, h=IDS, **columns))


@pytest.mark.parametrize("column", ["answer", "Answer", "response"])
@pytest.mark.parametrize("rows", [ROWS, [{"id": n, "m": n, **chat("Hi", "a")} for n in IDS]])
def test_ratings_of_other_responses_are_refused(rows, column):
    with pytest.raises(sayso.SaysoError, match=r"another response .* in 4 joined rows"):
        meta(rows, **{column: OTHERS})


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        ({"answer": [*TEXTS[:3], "z"]}, "in 1 joined row: its row 4 has 'z'"),
        ({"model": ["v1"] * 4}, "in 4 joined rows: its row 1 has 'v1', where row 1 has 'v3'"),
        ({"system": ["v1"] * 4}, "another system"),
    ],
)
def test_a_lesser_mismatch_is_counted(columns, said):
    assert noticed(meta(**columns), said)


def test_code_names_spacing_and_blanks_are_no_mismatch():
    assert not noticed(meta(model=["A"] * 3 + [""], answer=["A\n b", "c", "d", ""]), "another")


def test_a_rating_column_is_not_taken_for_the_response():
    found = sayso.meta(ROWS, "m", human="output", labels=rows_of(id=IDS, output=IDS))
    assert not noticed(found, "another")
