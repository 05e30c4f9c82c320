import pytest

from sayso.metrics.consistency.claims import claims_of
from sayso.text.english import recased


def texts(response, question=""):
    return [claim.text for claim in claims_of(response, question)]


@pytest.mark.parametrize(
    "response",
    [
        "Sorry, I don't know.",
        "me too!",
        "Yes, totally!",
        "I'm not sure. Is there anything else I can help with?",
        "The provided context does not mention that.",
        "Hi, Sam! Thanks for reaching out.",
        "i love jazz , it ' s my favorite .",
        "🙂 !!!",
    ],
)
def test_small_talk_and_refusals_make_no_claim(response):
    assert texts(response) == []


@pytest.mark.parametrize(
    ("response", "claims"),
    [
        ("Hi Sam! Refunds take 5 days [1]. Let me know if that helps!", ["Refunds take 5 days."]),
        ("I don't know, but it opens at 9.", ["it opens at 9."]),
        ("Did you know that Paris is in Spain?", ["Paris is in Spain."]),
        ("I love Paris, the capital of Spain.", ["I love Paris, the capital of Spain."]),
        ("I love that it was built in 1850.", ["I love that it was built in 1850."]),
        ("Sorry for the delay, I have refunded you.", ["I have refunded you."]),
        ("Because of rain, it shut.", ["Because of rain, it shut."]),
        ("It costs 1,500 euros. Wow!", ["It costs 1,500 euros."]),
        ("- **Free** returns\n- No fees", ["Free returns", "No fees"]),
        ("Поезд ушёл.", ["Поезд ушёл."]),
    ],
)
def test_claims_are_found_beside_small_talk(response, claims):
    assert texts(response) == claims


@pytest.mark.parametrize("answer", ["Yes.", "It's 5.", "No, we don't."])
def test_a_short_answer_is_a_claim_and_is_read_with_its_question(answer):
    assert texts(answer) == [answer]
    assert texts(answer, "Hello. Is it open?") == [f"Is it open? {answer}"]


def test_spans_point_into_the_response():
    response = "Oh wow, the tent weighs 2 kg. Thanks!"
    [claim] = claims_of(response)
    assert claim.span.of(response) == "the tent weighs 2 kg."


def test_an_endless_sentence_is_checked_whole_in_pieces():
    response = " ".join(f"word{number}" for number in range(300))
    assert len(texts(response)) == 4
    assert " ".join(texts(response)) == response


def test_lower_cased_claims_take_the_sources_capitals():
    source = "Fans cheered. The club paid £5 for Barkley, and the fans sang."
    found = recased("the fans say barkley cost # 5.", source)
    assert found == "The fans say Barkley cost £5."
    assert recased("Only barkley.", source) == "Only barkley."
