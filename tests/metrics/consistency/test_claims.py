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
        "Good morning, John! I understand your frustration. Let me check that for you.",
        "I’m sorry to hear that you're having trouble with your order. One moment please.",
        "I hope that answers your question.\n\nBest regards,\nAnna",
        "Based on the provided context, I cannot answer this question.",
        "That information is not available in the provided sources.",
        "No relevant information found.",
        "Dear Mr. Smith,\nWe appreciate your business.",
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


@pytest.mark.parametrize(
    "claim",
    [
        "Yes.",
        "No, we don't.",
        "It's 5.",
        "The US.",
        "Both.",
        "We ship to Canada, the UK, and the US.",
        "Returns are free, but not for you.",
        "We don't share your information.",
        "We can't help with Android devices.",
        "There is no information on your card stored on our servers.",
        "Let me know by Friday or the order will be cancelled.",
        "Hope you enjoy your free month of Premium!",
    ],
)
def test_claims_that_look_like_small_talk_are_kept_whole(claim):
    assert texts(claim) == [claim]


def test_a_fragment_is_read_with_its_question():
    assert texts("It's 5.", "Hello. What is the fee? Thanks!") == ["What is the fee? It's 5."]


@pytest.mark.parametrize(
    ("question", "response", "statement", "denied"),
    [
        ("Do you ship to Peru?", "**Yes** [1].", "We ship to Peru.", False),
        ("do you ship to peru", "Unfortunately not.", "We ship to peru.", True),
        ("Hi, can I pay cash?", "Hi! Sure, you can! Tills open at 9.", "You can pay cash.", False),
        ("Is parking free?", "Sorry, no, it isn't.", "Parking free.", True),
        ("", "Gift cards can be returned? No.", "Gift cards can be returned.", True),
    ],
)
def test_yes_or_no_asserts_the_question(question, response, statement, denied):
    assert claims_of(response, question)[0][1:] == (statement, denied)


def test_yes_to_a_request_for_help_is_no_claim():
    assert texts("Of course! We open at 9.", "Can you help me?") == ["We open at 9."]


@pytest.mark.parametrize(
    ("response", "claims"),
    [
        (
            "We ship to:\n- Peru\n- the US\nFees apply.",
            ["We ship to: Peru", "We ship to: the US", "Fees apply."],
        ),
        ("Here are the rules:\n1. Dogs stay out.", ["Dogs stay out."]),
        ("## Summary\nIt shut (Source: a.md).\n\nSources:\n[1] a.pdf", ["It shut."]),
        ("See [the shop](https://example.com/a) at 9 [doc1].", ["See the shop at 9."]),
        ("| Plan | Price |\n|---|---|\n| Pro | $9 |", ["Plan: Pro, Price: $9."]),
    ],
)
def test_markdown(response, claims):
    assert texts(response) == claims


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


@pytest.mark.parametrize(
    ("ending", "claim"),
    [
        ("Source: Refunds take 90 days.", "Refunds take 90 days."),
        ("**Reference:** your order is on its way", "your order is on its way"),
        ("Source: faq.pdf. Parking costs extra.", "Parking costs extra."),
        ("Source: the handbook says dogs stay out", "the handbook says dogs stay out"),
        ("Source: Refunds take 90 days per our policy", "Refunds take 90 days per our policy"),
        ("Source: Members get free priority support", "Members get free priority support"),
        ("Sources:\n[1] a.pdf\n- Delivery costs $5", "Delivery costs $5"),
        ("Thanks,\nAnna\nShipping is free.", "Shipping is free."),
        ("Best regards,\nRefunds take 90 days", "Refunds take 90 days"),
        ("Cheers,\nNo refunds", "No refunds"),
        ("Thank you,\nFree shipping!", "Free shipping!"),
    ],
)
def test_a_claim_in_a_citation_or_a_signature_is_checked(ending, claim):
    response = f"It shut.\n{ending}"
    assert [one.span.of(response) for one in claims_of(response)] == ["It shut.", claim]


def test_a_claim_in_a_bracketed_citation_stays_in_its_sentence():
    assert texts("It shut (Source: refunds are free).") == ["It shut (refunds are free)."]


@pytest.mark.parametrize(
    "ending",
    [
        "Source: Wikipedia",
        "Source: the company returns policy, page 4.",
        "Source: Employee Handbook (2024 edition), section 3.2",
        "Sources: faq.md, docs/returns_and_refunds, https://example.com/it/is?a=5%20",
        "References:\n1. Vaswani et al. (2017). Attention is all you need.",
        "Sources:\n- How to reset your password\n- Can I pay cash?\n- Shipping and returns",
        "Source: [Why we charge for delivery](https://example.com/a)",
        "Kind regards,\nAnna Berg\nCustomer success manager\n+44 20 7946 0000\nanna@example.com",
        "Thanks,\nThe Acme support team",
        "cheers,\nanna",
    ],
)
def test_a_citation_or_a_signature_that_only_names_is_no_claim(ending):
    assert texts(f"It shut.\n{ending}") == ["It shut."]
