import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.text.english import detokenised
from sayso.text.sentences import sentence_spans
from sayso.text.tokens import word_runs


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lee left at 5.30 p.m. on Monday.", "It's 5."],
        ["the u . s . army grew 3 . 5 percent .", "it shrank later ."],
        ["i love them too !", "they are from ohio ."],
        ["Поезд ушёл.", "Дождь идёт."],
    ],
)
def test_sentences(expected):
    text = " ".join(expected)
    assert [span.of(text) for span in sentence_spans(text)] == expected


def test_list_marks_are_not_part_of_a_sentence():
    text = "Two steps:\n1. Open the app\n- Tap Orders"
    found = [span.of(text) for span in sentence_spans(text)]
    assert found == ["Two steps:", "Open the app", "Tap Orders"]


@given(st.text("abéЖ列 .!?。\n\"'", max_size=80))
def test_spans_are_in_order_and_lose_no_letter(text):
    spans = sentence_spans(text)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    kept = "".join(span.of(text) for span in spans)
    assert list(filter(str.isalpha, kept)) == list(filter(str.isalpha, text))


def test_word_runs_are_even():
    text = "a b c d e f g"
    assert [text[a:b] for a, b in word_runs(text, 0, len(text), most=5)] == ["a b c d", "e f g"]


def test_tokenised_text_is_respaced():
    assert detokenised("it ' s $ 5 , is n't it ?") == "it's $5, isn't it?"
