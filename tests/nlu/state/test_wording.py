import pytest

from sayso.nlu.state.wording import spaced, usual_value, words_of


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Leave at 5", "leave at 05 : 00"),
        ("by 1730.", "by 17 : 30 ."),
        ("after 930", "after 09 : 30"),
        ("around 7pm", "around 19 : 00"),
        ("12:15 p.m.", "12 : 15"),
        ("say 18.45", "say 18 : 45"),
        ("24:10", "00 : 10"),
        ("for 5 people", "for 5 people"),
        ("I don't mind", "i do not mind"),
        ("a four-star guesthouse", "a 4 star guest house"),
        ("one start", "one start"),
        ("a B & B, please", "a bed and breakfast , please"),
        ("Поезд в Ely", "поезд в ely"),
        ("cafe\u0301 दिल्ली", "café दिल्ली"),
        ("", ""),
    ],
)
def test_turns_are_respelled(text, words):
    assert words_of(text) == words.split()


@pytest.mark.parametrize(
    ("slot", "value", "usual"),
    [
        ("hotel-area", "not mentioned", "none"),
        ("train-leaveAt", "9:15", "09:15"),
        ("hotel-parking", "free", "true"),
        ("hotel-internet", "no", "false"),
        ("hotel-type", "guesthouse", "false"),
        ("taxi-departure", "acorn guesthouse", "acorn guest house"),
        ("restaurant-name", "no", "no"),
    ],
)
def test_values_are_respelled_by_slot(slot, value, usual):
    assert usual_value(slot, value) == usual


def test_values_are_compared_as_runs_with_their_case():
    assert spaced(" King's  11:45") == "King ' s 11 : 45"
    assert spaced("Ġking sĠlynn") == "kings lynn"
