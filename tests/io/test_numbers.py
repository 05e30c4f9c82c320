import math

import pytest
from support.reading import save

import sayso
from sayso.errors import InputError
from sayso.io.numbers import parse_number, uses_decimal_comma
from sayso.io.readers import open_table


def column(text):
    """Read the column `x` as `meta` and `compare` do."""
    table = open_table(save("in.csv", text), expected=["x"])
    values = [row.cells["x"] for row in table]
    mark = uses_decimal_comma(values, likely=table.decimal_comma)
    return [parse_number(value, decimal_comma=mark) for value in values]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        (" 4.5 ", 4.5),
        ("4,5", 4.5),
        ("−2", -2),
        ("４．５", 4.5),
        ("4.5E-01", 0.45),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("50 %", 0.5),
        ("TRUE", 1),
        ("No", 0),
    ],
)
def test_numbers_as_people_type_them(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize("value", ["", None, "n/a", "#N/A", "NaN", "-", math.nan])
def test_missing_values(value):
    assert math.isnan(parse_number(value))


@pytest.mark.parametrize("value", ["about 4", "#DIV/0!", "inf", math.inf, "1_0", "4/5", "1,2,3"])
def test_anything_else_is_refused(value):
    with pytest.raises(ValueError, match="not a finite number"):
        parse_number(value)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ('id,x\na,"1,250"\nb,"0,5"\n', [1.25, 0.5]),
        ('id,x\na,"1,250"\nb,0.5\n', [1250, 0.5]),
        ("id,x\na,4.333\nb,4\n", [4.333, 4]),
        ("id;x\na;4,333\nb;4\n", [4.333, 4]),
        ("id;x\na;4.333\nb;4\n", [4.333, 4]),
        ("y;x\n0,5;1.250\n1;980\n", [1250, 980]),
        ("y\tx\n0,5\t1.250\n1\t980\n", [1250, 980]),
        ("y;x\n0,5;1.250\n1;0.5\n", [1.25, 0.5]),
    ],
)
def test_the_other_numbers_settle_one_that_reads_both_ways(text, numbers):
    assert column(text) == numbers


@pytest.mark.parametrize("text", ['id,x\na,"1,250"\nb,980\n', "y;x\n0.5;1,250\n1;980\n"])
def test_with_nothing_to_settle_it_there_is_no_guess(text):
    with pytest.raises(ValueError, match="'1,250' could have decimals or thousands"):
        column(text)


@pytest.mark.parametrize(("metric", "human"), [("j", "h"), ("h", "j")])
def test_a_percentage_without_its_sign_is_refused(metric, human):
    path = save("in.csv", "j,h\n50%,1\n60,2\n70%,3\n")
    with pytest.raises(InputError, match=r"line 3.*'60' has no percent sign, but '50%'"):
        sayso.meta(path, metric, human=human)


def test_a_fraction_beside_percentages():
    path = save("in.csv", "j,h\n50%,1\n0.6,2\n70%,3\n")
    found = sayso.meta(path, "j", human="h", resamples=2).results
    assert next(row for row in found if row["statistic"] == "pearson")["value"] == pytest.approx(1)
