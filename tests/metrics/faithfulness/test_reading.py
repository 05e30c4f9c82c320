import pytest

from sayso.metrics.faithfulness.claims import claims_of, clauses_of
from sayso.metrics.faithfulness.sentences import sentences_of
from sayso.metrics.faithfulness.units import passages_of, units_of
from sayso.metrics.faithfulness.values import in_the_premises_spelling
from sayso.metrics.faithfulness.yes_no import question_in
from sayso.records import Record

NO_CLAIM = ("Hi", "Sorry", "Here are", "Thanks", "Can I help")


def claims(response, question=""):
    """Read with a detector that knows a few openings."""
    sentences, odds = sentences_of(response), []
    for text in (one.text.text for one in sentences):
        own = [-9 if span.of(text).startswith(NO_CLAIM) else 9 for span in clauses_of(text)]
        odds.append([max(own), *own])
    return claims_of(sentences, odds, question_in(question))


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("Hi! Refunds take **5 days** [1][2]. Thanks!", ["Refunds take 5 days."]),
        ("It shut (faq.pdf, p. 4). It sank【4:1†a.pdf】 (Passage 2).", ["It shut.", "It sank."]),
        ("Sorry, but it opens at 9.", ["it opens at 9."]),
        ("It shut (Source: refunds are free).", ["It shut.", "Source: refunds are free"]),
        (
            "We ship to:\n- Peru\n- Chad\n\nFees apply.",
            ["We ship to: Peru", "We ship to: Chad", "Fees apply."],
        ),
        ("Here are the rules:\n1. Dogs stay out.", ["Dogs stay out."]),
        ("| Plan | Price |\n|---|---|\n| Pro | $9 |", ["Plan: Pro, Price: $9"]),
        ('{"answer": "It shut.", "confidence": 0.9, "sources": ["a"]}', ["It shut."]),
        ('```json\n{"unit_price": 5, "in_stock": true}\n```', ["unit price: 5, in stock: yes"]),
        ("The Brio is red. It weighs 8 kg.", ["The Brio is red.", "The Brio weighs 8 kg."]),
        ("The Brio is red. It is wise to ask.", ["The Brio is red.", "It is wise to ask."]),
        ("it ' s $ 5 .", ["it's $5."]),
        ("Поезд ушёл.", ["Поезд ушёл."]),
        ("No.", ["No."]),
        ("🙂 !!!", []),
    ],
)
def test_claims(response, expected):
    assert [one.text.text for one in claims(response)] == expected


def test_spans_point_into_the_response():
    response = "## Hi\nSorry, the tent weighs **2 kg** [1]. Thanks!"
    [claim] = claims(response)
    assert claim.span.of(response) == "the tent weighs **2 kg** [1]."


def test_an_endless_sentence_is_checked_whole_in_pieces():
    response = " ".join(f"word{number}" for number in range(300))
    assert [one.text.text for one in claims(response)] == [
        " ".join(response.split()[start : start + 75]) for start in range(0, 300, 75)
    ]


@pytest.mark.parametrize(
    ("question", "response", "statement", "denied"),
    [
        ("Do you ship to Peru?", "**Yes** [1].", "We ship to Peru.", False),
        ("do you ship to peru", "Unfortunately not.", "We ship to peru.", True),
        ("Hi, can I pay cash?", "Hi! Sure, you can! Tills open at 9.", "You can pay cash.", False),
        ("Can I return it?", "Yes, returns take a week.", "You can return it.", False),
        ("Is parking free?", "Sorry, no, it isn't.", "Parking free.", True),
        ("", "Gift cards can be returned? No.", "Gift cards can be returned.", True),
    ],
)
def test_yes_or_no_asserts_the_question(question, response, statement, denied):
    first = claims(response, question)[0]
    assert (first.text.text, first.is_denied) == (statement, denied)


def test_yes_to_a_request_for_help_is_no_claim():
    found = claims("Of course! We open at 9.", "Can you help me?")
    assert [one.text.text for one in found] == ["We open at 9."]


def evidence(**fields):
    return [unit.text for one in passages_of(Record("x", **fields)) for unit in units_of(one)]


def test_a_nested_value_is_read_with_its_path_and_its_owner():
    source = '{"cars": [{"name": "Aster", "engine": {"kw": 90, "turbo": false}}]}'
    assert evidence(source=source) == ["cars: name: Aster", "Aster cars engine: kw: 90, turbo: no"]


def test_a_call_is_evidence_only_with_its_result():
    call = {"name": "cancel_order", "arguments": {"order_id": "A-1"}}
    assert evidence(tool_calls=[call]) == []
    done = evidence(tool_calls=[call | {"result": '{"ok": true}'}], source='{"ok": true}')
    assert done == ["cancel order (order id: A-1): ok: yes"]


def test_users_are_evidence_only_for_what_they_say_of_themselves():
    turn = "I bought a tent. Refunds take a year. I heard it is free. Tell me more. Is my fee due?"
    found = evidence(
        context=["My name is Ann.", "Your fee is 5.", turn], instructions="We open at 9."
    )
    assert found == ["We open at 9.", "Your name is Ann.", "You bought a tent."]


def test_values_take_the_premises_spelling_only_if_equal():
    premise = "It ends on 2027-03-31 at 14:30."
    found = in_the_premises_spelling("By 31 March 2027, at 2:30 pm or 3 pm", premise)
    assert found == "By 2027-03-31, at 14:30 or 3 pm"
