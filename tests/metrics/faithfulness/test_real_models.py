"""What the packaged weights must get right. The cases are model-written and model-labelled."""

import json
from pathlib import Path

import pytest
from support.scoring import values

import sayso

pytestmark = pytest.mark.real_models
CASES = Path(__file__).parents[2] / "fixtures" / "faithfulness"
SOURCE = "The museum opens at 9 am on weekdays. Tickets cost 12 euros. Children enter free."


@pytest.mark.parametrize("preset", ["fast", "default"])
def test_plain_cases_fall_on_the_right_side_of_a_half(preset):
    supported = {
        "Tickets cost 12 euros.": True,
        "Sure! The museum opens at 9 am on weekdays. Enjoy!": True,
        "Entry is free for children.": True,
        "Tickets cost 20 euros.": False,
        "Children do not enter free.": False,
        "Tickets cost 12 euros. There is a rooftop cafe with a view.": False,
        "Tickets cost 12 euros. " * 20 + "Dogs get a biscuit at the rooftop cafe.": False,
    }
    rows = [{"response": response, "source": SOURCE} for response in supported]
    found = values(f"faithfulness:preset={preset}", rows)
    assert [score > 0.5 for score in found] == list(supported.values())


def test_nine_in_ten_cases_from_real_material_are_right():
    pairs = []
    for path in sorted(CASES.glob("*.jsonl")):
        labels = [json.loads(line)["label"] for line in path.read_text("utf-8").splitlines()]
        scores = [row["faithfulness"] for row in sayso.score(path, "faithfulness").rows]
        pairs += zip(labels, scores, strict=True)
    assert all(score is None for label, score in pairs if label is None)
    right = [
        score is not None and (score > 0.5) == label for label, score in pairs if label is not None
    ]
    assert sum(right) >= 0.9 * len(right)


def test_the_wrong_words_are_marked_and_named():
    rows = [
        {"response": one, "source": SOURCE}
        for one in ("Tickets cost 20 euros.", "The museum has a rooftop cafe.")
    ]
    wrong, invented = (
        row["faithfulness.explanation"][0]
        for row in sayso.score(rows, "faithfulness", explain=True).rows
    )
    assert (wrong["verdict"], invented["verdict"]) == ("contradicted", "not in the source")
    assert wrong["unsupported"][0]["text"] in ("20", "20 euros")
    assert "rooftop cafe" in invented["unsupported"][0]["text"]


@pytest.mark.parametrize(
    ("text", "is_english"),
    [
        ("Поезд ушёл.", False),
        ("Das Schwimmbad bleibt montags geschlossen.", False),
        ("La biblioteca cierra los domingos por la tarde.", False),
        ("Paczka zostanie dostarczona jutro rano.", False),
        ("Amoxicillin treats streptococcal pharyngitis in the clinic.", True),
        ("Refunds take five working days.", True),
    ],
)
def test_other_languages_get_a_notice(text, is_english):
    notices = sayso.score(
        [{"response": text, "source": text}], "faithfulness:preset=fast"
    ).to_dict()["notices"]
    assert any("preset=multilingual" in notice for notice in notices) != is_english


def test_a_claim_after_a_disclaimer_is_checked():
    replies = [
        f"I'm not sure, but I do know that tickets cost {price} euros." for price in (12, 20)
    ]
    right, wrong = values("faithfulness", [{"response": one, "source": SOURCE} for one in replies])
    assert wrong <= 0.5 < right
