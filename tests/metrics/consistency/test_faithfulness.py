import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scoring import scored, value, values
from support.scripted_nli import by_words, script_nli

import sayso
from sayso.metrics.consistency.support import response_log_odds, stored_weights

SOURCE = ["Returns are free. The shop opens at nine.", "Parking costs two euros."]
FILLER = " ".join(f"Shelf {number} holds blue paint and brushes." for number in range(7200))


@pytest.fixture
def asked(monkeypatch):
    return script_nli(monkeypatch, by_words)


@pytest.fixture
def metric(tiny, asked):
    return f"faithfulness:model={tiny.nli}"


def test_a_claims_score_follows_the_documented_formula(metric):
    weights = stored_weights()["default"]["first"]
    # Neutral gives no margin. "noon" is new, and three of the four word pairs are shared.
    log_odds = weights["bias"] + weights["new_words"] * math.log(2) + weights["shared_pairs"] * 0.75
    found = value(metric, "The shop opens at noon.", source=SOURCE)
    assert found == pytest.approx(1 / (1 + math.exp(-log_odds)))


@given(st.lists(st.floats(-8, 8).filter(lambda one: abs(one) > 1e-6), min_size=1))
def test_a_response_passes_exactly_when_every_claim_does(claims):
    combined = response_log_odds(claims)
    assert (combined > 0) == all(claim > 0 for claim in claims)
    assert min(claims) - 1e-9 <= combined <= max(claims) + 1e-9


def test_true_claims_do_not_hide_an_invented_one(metric):
    response = "The shop opens at nine. " * 20 + "Dogs get biscuits."
    [row] = scored(metric, [{"response": response, "source": SOURCE}])
    assert row["m.weakest"] < row["m"] < 0.5
    assert row["m.supported"] == pytest.approx(20 / 21)


def test_small_talk_beside_a_claim_changes_nothing(metric):
    chatty = "Hello! Great question. The shop opens at nine. Can I help with anything else?"
    plain = value(metric, "The shop opens at nine.", source=SOURCE)
    assert value(metric, chatty, source=SOURCE) == plain > 0.5


def test_a_no_is_supported_by_a_contradiction(tiny, monkeypatch):
    script_nli(monkeypatch, lambda *_: (0.002, 0.99))
    asked = {"context": "Do you ship to Peru?", "source": "We do not ship to Peru."}
    yes, no = (value(f"faithfulness:model={tiny.nli}", one, **asked) for one in ("Yes.", "No."))
    assert yes < 0.5 < no


def test_no_claim_and_no_source_are_null_and_counted_apart(metric):
    rows = [
        {"response": "Sorry, I don't know.", "source": SOURCE},
        {"response": "We open at six.", "source": ""},
        {"response": "We open at six.", "source": "..."},
        {"response": "Dogs get biscuits.", "source": SOURCE},
    ]
    result = sayso.score(rows, f"{metric}:as=m").to_dict()
    assert result["metrics"]["m"]["reasons"] == {"no checkable claim": 1, "no source": 2}
    assert (result["results"][0]["n"], result["results"][0]["unscored"]) == (1, 3)


def test_a_claim_may_need_two_distant_passages(metric):
    passages = ["The shop opens at nine.", FILLER[:5000], "Parking costs two euros."]
    claim = "The shop opens at nine and parking costs two euros."
    assert value(metric, claim, source=passages) > 0.5


def test_evidence_at_the_end_of_50000_words_takes_one_look(metric, asked):
    source = f"{FILLER} The ladder is kept in the cellar."
    assert len(source.split()) > 50_000
    [row] = scored(metric, [{"response": "The ladder is in the cellar.", "source": source}])
    assert row["m"] > 0.5
    assert len(asked) == 1
    assert asked[0][0].endswith("The ladder is kept in the cellar.")


def test_best_asks_its_second_model_only_about_doubtful_claims(metric, tiny, asked):
    rows = [{"response": "The shop opens at nine. The shop opens at noon.", "source": SOURCE}]
    [row] = scored(f"{metric}:preset=best:second_model={tiny.second_nli}", rows)
    claims = [claim for _, claim in asked]
    assert (claims.count("The shop opens at nine."), claims.count(claims[-1])) == (1, 2)
    assert row["m.supported"] == 0.5


def test_a_second_model_needs_a_preset_that_uses_one(metric):
    with pytest.raises(sayso.SaysoError, match="needs preset=fast or preset=best"):
        value(f"{metric}:second_model=x", "Rain fell.", source="Rain fell.")


def test_other_scripts_get_a_warning(metric):
    result = sayso.score([{"response": "Поезд ушёл.", "source": "Поезд ушёл."}], metric)
    assert any("only English" in notice for notice in result.to_dict()["notices"])


@pytest.mark.real_models
@pytest.mark.parametrize("preset", ["fast", "default"])
def test_the_real_models_put_plain_cases_on_the_right_side_of_a_half(preset):
    source = "The museum opens at 9 am on weekdays. Tickets cost 12 euros. Children enter free."
    supported = {
        "Tickets cost 12 euros.": True,
        "Sure! The museum opens at 9 am on weekdays. Enjoy!": True,
        "Entry is free for children.": True,
        "Tickets cost 20 euros.": False,
        "Children do not enter free.": False,
        "Tickets cost 12 euros. There is a rooftop cafe with a view.": False,
    }
    rows = [{"response": response, "source": source} for response in supported]
    found = values(f"faithfulness:preset={preset}", rows)
    assert [score > 0.5 for score in found] == list(supported.values())
