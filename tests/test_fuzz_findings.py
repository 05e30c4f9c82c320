"""What fuzzing has found. The long inputs once took hours, their time being quadratic."""

from pathlib import Path

import pytest
from support.reading import cells, save

from sayso.compat.duc.tables import read_human_scores
from sayso.errors import InputError
from sayso.io.cells import as_list
from sayso.io.numbers import parse_number
from sayso.nlu.data.own import read_examples

DAMAGED_FOOTER = Path(__file__).parent / "fixtures/fuzz/damaged_footer.parquet"


def test_a_damaged_parquet_footer_does_not_abort_the_process():
    try:
        found = [row["response"] for row in cells(DAMAGED_FOOTER)]
    except InputError as error:
        found = str(error)
    # Older versions of pyarrow do not read the damaged part.
    assert found == ["Yes", "No"] or "not a readable Parquet file" in found


def test_a_length_with_more_digits_than_python_converts():
    with pytest.raises(InputError, match="is not a length"):
        read_human_scores(save("in.csv", f"system_name,{'9' * 5000}\nA,1\n"))


def test_a_long_run_of_digits_that_is_no_number():
    with pytest.raises(ValueError, match="not a finite number"):
        parse_number("9" * 300_000 + "x")


def test_an_unclosed_string_of_escaped_quotes():
    with pytest.raises(ValueError, match="broken list"):
        as_list("['" + "\\'" * 500_000)


def test_dialogues_that_are_nested_too_deeply():
    with pytest.raises(InputError, match="not laid out as MultiWOZ"):
        read_examples(save("my_dials.json", '{"a": ' + "[" * 60_000))
