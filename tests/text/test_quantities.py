import pytest

from sayso.text.quantities import quantities_in
from sayso.text.timetable import agreements, timetable_of


def only(text):
    [found] = quantities_in(text)
    return found


@pytest.mark.parametrize(
    ("said", "given", "same"),
    [
        ("$4.5 million", "4,500,000 dollars", True),
        ("70,000 euros", "€70m", False),
        ("twenty-five", "25", True),
        ("two weeks", "14 days", True),
        ("1.5 kg", "1,500 g", True),
        ("2.5 mg", "25 mg", False),
        ("5 kg", "5 km", False),
        ("-18 °C", "−18°C", True),
        ("4.2%", "-4.2%", False),
        ("2:30 pm", "14:30", True),
        ("2:30 am", "14:30", False),
        ("midnight", "0:0", True),
        ("31 March 2027", "2027-03-31", True),
        ("March 2027", "2027-03-31", True),
        ("31 March 2027", "March 2027", False),
        ("September 6, 2027", "2027-06-09", False),
    ],
)
def test_values_are_compared_and_not_their_spelling(said, given, same):
    assert only(said).equals(only(given)) == same


def test_rounding_and_conversion():
    assert only("88,000 miles").rounds(only("88,473 miles"))
    assert only("177°C").rounds(only("350°F"))
    assert not only("89,000 miles").rounds(only("88,473 miles"))


def test_a_range_has_no_negative_end_and_shares_its_half_of_the_day():
    assert [quantity.written for quantity in quantities_in("3-5 days")] == [3, 5]
    assert [quantity.value / 60 for quantity in quantities_in("9-5 pm, 1 to 4 pm")] == [
        9,
        17,
        13,
        16,
    ]
    assert [quantity.bound for quantity in quantities_in("between 2 and 4 kg")] == [1, -1]


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("It opens from 9 AM to 5 PM on Monday and Tuesday.", True),
        ("Wednesday: 9am-6pm. It is closed on weekends.", True),
        ("It opens Monday to Wednesday, 9 am to 5 pm.", False),
        ("It is open daily.", False),
        ("It is closed on Tuesdays.", False),
    ],
)
def test_weekly_hours(claim, holds):
    table = timetable_of(["Monday: 9:0-17:0, Tuesday: 09:00-17:00, Wednesday: 9:0-18:0"])
    found = [agrees for _, agrees in agreements(claim, table)]
    assert found
    assert all(found) == holds
