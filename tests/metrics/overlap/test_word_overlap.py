import pytest
from support.ratings import noticed
from support.scoring import scored, value

import sayso

# The COCO toolkit's figures for this input.
RESPONSE, REFERENCES = "this is a good test", ["this is a test", "this is also a test"]
PUBLISHED = {"coco-bleu": 9.03602e-5, "meteor": 0.44434387, "coco-rougeL": 0.9070631}
WORD_METRICS = ["token-f1", "meteor", "chrf", "coco-rougeL", "rouge1", "rougeL"]


@pytest.mark.parametrize("metric", PUBLISHED)
def test_the_toolkits_figures(metric):
    found = value(metric, RESPONSE, references=REFERENCES)
    assert found == pytest.approx(PUBLISHED[metric], rel=1e-5)


@pytest.mark.parametrize("metric", WORD_METRICS)
def test_letters_outside_ascii_count(metric):
    assert value(metric, "Поезд уже ушёл", reference="Поезд уже ушёл") == pytest.approx(1)
    assert value(metric, "Цена 5 евро", reference="Ждать 5 дней") < 0.34
    assert value(metric, "schön", reference="schün") < 0.5


def test_meteor_weighs_a_stem_and_a_synonym():
    """One word matched whole has no fragmentation penalty, so the score is the stage's weight."""
    assert value("meteor", "trains", reference="train") == pytest.approx(0.6)
    assert value("meteor", "car", reference="automobile") == pytest.approx(0.8)
    assert value("meteor", "car", reference="banana") == 0


def test_meteor_penalises_a_scrambled_order():
    found = value("meteor", "green red blue", reference="blue red green")
    assert found == pytest.approx(1 - 0.6 * (3 / 3) ** 0.2)


def test_token_f1_ignores_case_punctuation_and_articles():
    [row] = scored("token-f1", [{"response": "The Cat, sat!", "reference": "a cat sat down low"}])
    assert (row["m.precision"], row["m.recall"], row["m"]) == pytest.approx((1, 0.5, 2 / 3))


def test_token_f1_falls_back_on_the_source_with_its_passages_joined():
    assert value("token-f1", "cat dog", source=["cat", "dog"]) == 1
    assert value("token-f1", "cat", source="cat", reference="dog") == 0


def test_unspaced_scripts_are_counted_by_character():
    assert value("token-f1", "列车离开", reference="列车到达") == 0.5
    assert value("length", "列车离开。") == 4
    assert value("length", "It's 5 - really.") == 3


def test_distinct_is_per_system_and_in_the_summary_only():
    rows = [
        {"system": "a", "response": "yes yes yes"},
        {"system": "a", "response": "yes no"},
        {"system": "b", "response": "one"},
    ]
    result = sayso.score(rows, "distinct")
    assert [row["value"] for row in result.results] == [pytest.approx(2 / 3), None]
    assert result.rows == rows


@pytest.mark.parametrize(
    ("response", "reference", "is_told"),
    [
        ("2.5 mg", "25 mg", True),
        ("-5 degrees", "5 degrees", True),
        ("5 mg", ".5 mg", True),
        ("1,000 mg", "1000 mg", False),
        ("It is 2.5.", "It is 2.5", False),
        ("COVID-19", "COVID19", False),
    ],
)
def test_token_f1_says_where_it_takes_different_numbers_for_the_same(response, reference, is_told):
    found = sayso.score([{"response": response, "reference": reference}], "token-f1")
    assert found.rows[0]["token-f1"] == 1
    assert bool(noticed(found, "signs and decimal points")) is is_told
