import pytest
from support.scoring import scored
from support.scripted_nli import script_nli
from support.tiny_training import with_tiny_models

from sayso.metrics.catalogue import METRICS
from sayso.metrics.rag.answer_rules import read_answer, verdict_on

SAME = [
    ("2.5 mg", "Take 2.5 milligrams."),
    ("1 km", "1,000 metres"),
    ("5 km", "It is about 3.1 miles."),
    ("11 pounds", "5 kg"),
    ("90 minutes", "1 hour 30 minutes"),
    ("250", "two hundred and fifty"),
    ("$3 million", "3,000,000 dollars"),
    ("100 °C", "212 °F"),
    ("14:30", "At 2:30 pm."),
    ("July 4, 1776", "On the 4th of July 1776."),
    ("1776-07-04", "04/07/1776"),
    ("1776", "4 July 1776"),
    ("the 1980s", "1984"),
    ("Henry VIII", "Henry 8"),
    ("Röntgen", "It was **Rontgen** [1]."),
    ("U.S.A.", "the USA"),
]
OTHER_VALUES = [
    ("2.5 mg", "25 mg"),
    ("5 mg", "5 g"),
    ("5 kg", "5 pounds"),
    ("-5", "5"),
    ("$5", "€5"),
    ("30 days", "28 days"),
    ("1990", "1993"),
    ("July 4, 1776", "July 14, 1776"),
    ("4 July 1776", "4 June 1776"),
    ("3 to 5 days", "3 to 7 days"),
    ("at most 5 kg", "at least 5 kg"),
    ("9 am", "9 pm"),
    ("Henry VIII", "Henry VII"),
]


def verdict(reference, response, question="What is it?"):
    return verdict_on(read_answer(response, question), read_answer(reference, question), question)


@pytest.mark.parametrize(("reference", "response"), SAME)
def test_a_value_is_the_same_in_another_form(reference, response):
    assert verdict(reference, response) == "states the reference"


@pytest.mark.parametrize(("reference", "response"), OTHER_VALUES)
def test_another_value_is_wrong(reference, response):
    assert verdict(reference, response) == "gives another number or date"


@pytest.mark.parametrize(
    ("reference", "response", "expected"),
    [
        ("Paris", "It is not Paris.", "denies the reference"),
        ("Paris", "Lyon, not Paris.", "denies the reference"),
        ("Paris", "I couldn't find anything on Paris in the documents.", "declines to answer"),
        ("No", "Yes, you can.", "gives the opposite yes or no"),
        ("false", "No, it isn't.", "gives the same yes or no"),
        ("I don't know.", "The documents don't say.", "declines, as the reference does"),
        ("I don't know.", "It costs 5 euros.", "answers where the reference declines"),
        # The words are there, but only a model can say what they mean.
        ("Paris", "Paris, not Lyon.", None),
        ("Paris", "Either Paris or Lyon.", None),
        ("Paris", "Many say Paris. That is wrong.", None),
        ("John Smith", "John Brown and Ann Smith", None),
        ("not guilty", "He was found guilty, and did not appeal.", None),
        ("C++", "C", None),
    ],
)
def test_negation_and_refusals(reference, response, expected):
    assert verdict(reference, response) == expected


def test_a_choice_in_the_question_is_left_to_the_model():
    question = "Which is longer, the Nile or the Danube?"
    assert verdict("the Nile", "The Danube is longer than the Nile.", question) is None


@pytest.fixture
def spec(tiny):
    return with_tiny_models(METRICS.get("correctness"), tiny)


def test_any_reference_will_do_and_plain_rows_reach_no_model(spec, monkeypatch):
    asked = script_nli(monkeypatch, lambda *_: (0.5, 0.1))
    rows = [{"response": text, "references": ["1990", "1991"]} for text in ("In 1991.", "In 1992.")]
    assert [(row["m"], row["m.note"]) for row in scored(spec, rows)] == [
        (1, "states the reference"),
        (0, "gives another number or date"),
    ]
    assert not asked


def test_a_bare_no_is_compared_with_what_the_response_says(spec, monkeypatch):
    asked = script_nli(monkeypatch, lambda *_: (0.05, 0.9))
    row = {"question": "Do you ship to Peru?", "response": "We only ship within Europe."}
    found = scored(spec, [row | {"reference": answer} for answer in ("No", "Yes")])
    assert [row["m"] for row in found] == pytest.approx([0.9, 0.05])
    assert set(asked) == {("We only ship within Europe.", "We ship to Peru.")}


@pytest.mark.real_models
def test_aliases_paraphrase_and_long_references():
    long = "The pool opens at 7 am, and children must come with an adult."
    cases = [
        ("Where is the UN based?", "New York City", "NYC", True),
        ("Who wrote Emma?", "Jane Austen", "The novel is by Austen.", True),
        ("Who wrote Emma?", "Jane Austen", "Jane Fonda", False),
        ("What is the capital of Peru?", "Lima", "It is Lima, not Cusco.", True),
        ("What is the capital of Peru?", "Lima", "Peru is a country in South America.", False),
        ("When does the pool open?", long, "You can swim from 7:00 in the morning.", True),
        ("When does the pool open?", long, long.replace("7 am", "9 am"), False),
        ("Are bikes allowed?", "Bikes are allowed on all trains.", "Bikes are banned.", False),
    ]
    rows = [dict(zip(("question", "reference", "response"), case, strict=False)) for case in cases]
    assert [row["m"] > 0.5 for row in scored("correctness", rows)] == [case[3] for case in cases]
