import pytest
from support.scoring import scored, values

CLAIMS = ["Tents ship free.", "Boots cost 80 euros.", "Maps are printed.", "Stoves burn gas."]
REFERENCE = " ".join(CLAIMS)


@pytest.mark.parametrize(
    ("name", "field"), [("completeness", "response"), ("context-recall", "source")]
)
def test_the_share_of_claims(by_its_words, name, field):
    rows = [
        {field: " ".join(["Rain fell.", *CLAIMS[:n]]), "reference": REFERENCE} for n in range(5)
    ]
    found = scored(by_its_words(name), rows)
    assert [row["m"] for row in found] == pytest.approx([0, 0.25, 0.5, 0.75, 1], abs=0.1)
    assert found[3]["m.note"] == "Lacks 1 of 4: Stoves burn gas."


def test_a_claim_with_another_number_is_not_covered(by_its_words):
    row = {"response": "Boots cost 90 euros.", "reference": CLAIMS[1]}
    assert values(by_its_words("completeness"), [row])[0] < 0.25


def test_the_best_covered_reference_counts(by_its_words):
    row = {"response": "At 1,000 metres.", "references": [REFERENCE, "1 km"]}
    assert values(by_its_words("completeness"), [row]) == [1]


def test_a_reference_that_declines_has_nothing_to_cover(by_its_words):
    [row] = scored(by_its_words("completeness"), [{"response": "Six.", "gold": "I don't know!"}])
    assert (row["m"], row["m.reason"]) == (None, "the reference makes no claim")


def test_an_empty_retrieval_recalls_nothing(by_its_words):
    rows = [{"source": source, "reference": REFERENCE} for source in ([], CLAIMS)]
    assert values(by_its_words("context-recall"), rows) == pytest.approx([0, 1], abs=0.01)


def test_what_the_user_said_is_not_part_of_the_response(by_its_words):
    row = {"context": "I bought blue tents.", "response": "Rain fell."}
    row |= {"reference": "You bought blue tents, which were then delivered by van."}
    assert values(by_its_words("completeness"), [row])[0] < 0.25
