import pytest

from sayso.errors import InputError
from sayso.text import noun_phrases
from sayso.text.noun_phrases import LexiconParser, SpacyParser


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Obama's wife was born in Chicago in 1964.", ["Obama's wife", "Chicago", "1964"]),
        ("i ' m not sure , but it ' s the largest ballet company", ["the largest ballet company"]),
        ("It opens at 9:30 and is $5.50, or 20% in the U.S.", ["9:30", "$5.50", "20%", "the U.S."]),
        ("It has 2 doors and 4 wheels.", ["2 doors", "4 wheels"]),
        ("it has 1 , 500 rooms .", ["1 , 500 rooms"]),
        ("The sky is green.\n- A well-known poet", ["The sky", "green", "A well-known poet"]),
        ("Yes, totally! Sorry, I don't know.", []),
        ("🙂 !!!", []),
    ],
)
def test_phrases(text, expected):
    assert [span.of(text) for span in LexiconParser().phrases(text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sorry, I don't know.", ["I"]),
        ("What did she give him?", ["What", "she", "him"]),
        ("They said that you took that book.", ["They", "you", "book"]),
        ("i ' m into that", ["i", "that"]),
    ],
)
def test_pronouns_are_phrases_on_request(text, expected):
    assert [span.of(text) for span in LexiconParser(pronouns=True).phrases(text)] == expected


QUESTIONS = [
    ("What do I love?", True),
    ("Where have you been?", True),
    ("What is your name?", True),
    ("My friend is who?", True),
    ("What can hurt you?", False),
    ("What is good for you?", False),
    ("When did World War I end?", False),
    ("Where is he from?", False),
]


@pytest.mark.parametrize(("question", "personal"), QUESTIONS)
def test_personal_questions(question, personal):
    assert LexiconParser().is_personal(question) is personal


def test_spacy_follows_the_papers_rules():
    pytest.importorskip("en_core_web_sm")
    parser, text = SpacyParser(), "I saw the old bridge in Paris."
    assert [span.of(text) for span in parser.phrases(text)] == ["Paris", "the old bridge", "Paris"]
    # spaCy takes the numeral of "World War I" for a subject, and the paper's rule follows it.
    parsed = [case for case in QUESTIONS if "War" not in case[0]]
    assert [(phrase, parser.is_personal(phrase)) for phrase, _ in parsed] == parsed


@pytest.mark.parametrize(
    ("parser", "remedy"), [(SpacyParser, "spacy download"), (LexiconParser, "models")]
)
def test_a_missing_library_is_named_with_its_install_line(monkeypatch, parser, remedy):
    monkeypatch.setattr(noun_phrases, "is_installed", lambda _: False)
    with pytest.raises(InputError, match=remedy):
        parser()
