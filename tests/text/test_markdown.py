import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.text.english import recased
from sayso.text.mapped import NOWHERE
from sayso.text.markdown import blocks_of
from sayso.text.structured import records_in


def texts(markdown):
    return [block.text.text for block in blocks_of(markdown)]


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        ("## A *b*\r\n**c** [d](https://example.com/e) &amp; `f`", ["A b", "c d & f"]),
        ("1. One\n   - Two\n2. Three\n• Four", ["One", "Two", "Three", "Four"]),
        ("| Plan | Fee |\n|---|---|\n| Pro | **$9** |", ["Plan: Pro, Fee: $9"]),
        ("```bash\nacme login\n```", ["acme login"]),
        ("<context>We open at 9.</context>", ["We open at 9."]),
        ("42.", ["42."]),
        ("You should not\ndrive.\nRest.", ["You should not drive.", "Rest."]),
        (
            "Keep it in a refrig -\nerator or a pan-\ntry.",
            ["Keep it in a refrigerator or a pantry."],
        ),
        ("Write to the\nRegistrar.", ["Write to the Registrar."]),
        ("Opening hours\nWe open at 9.", ["Opening hours", "We open at 9."]),
        ("name: Ann\nrole: cook", ["name: Ann", "role: cook"]),
    ],
)
def test_plain_text(markdown, plain):
    assert texts(markdown) == plain


@given(st.text("ab 1.*_`#-|[]()<>\n\r", max_size=60))
def test_each_character_points_to_itself(markdown):
    for block in blocks_of(markdown):
        for character, origin in zip(block.text.text, block.text.origins, strict=True):
            assert origin == NOWHERE or markdown[origin] == character


@pytest.mark.parametrize(
    "text",
    [
        'Got {"shop": {"hasWifi": false, "rating": 4.5, "fax": null}} back.',
        "{'shop': {'hasWifi': False, 'rating': 4.5, 'fax': None}}",
        '{"shop": "{\\"hasWifi\\": false, \\"rating\\": 4.5, \\"fax\\": null}"}',
    ],
)
def test_values_come_with_their_keys(text):
    [(_, fields)] = records_in(text)
    assert [(" ".join(field.names), field.value.text) for field in fields] == [
        ("shop has Wifi", "no"),
        ("shop rating", "4.5"),
        ("shop fax", "unknown"),
    ]


def test_csv_is_a_table_and_prose_with_commas_is_not():
    [(_, fields)] = records_in("plan,fee\nPro,9\nMax,20")
    assert [(field.names[0], field.value.text) for field in fields][2:] == [
        ("plan", "Max"),
        ("fee", "20"),
    ]
    assert not list(records_in("First, stir.\nThen, bake.\nLast, cool."))


def test_lower_cased_claims_take_the_sources_capitals():
    source = "Fans cheered. The club paid £5 for Barkley, and the fans sang."
    assert recased("the fans say barkley cost # 5.", source) == "The fans say Barkley cost £5."
    assert recased("Only barkley.", source) == "Only barkley."
