"""The rules around the models. What the models must get right is in test_real_models.py."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scoring import scored, value
from support.scripted_nli import by_words, script_nli
from support.tiny_faithfulness import script_detector, seeded_faithfulness

import sayso
from sayso.metrics.faithfulness.calibration import response_risk, support
from sayso.models.verifier import Verdict, Verifier

SOURCE = ["Returns are free. The shop opens at nine.", "Parking costs two euros."]
FILLER = " ".join(f"Shelf {number} holds blue paint and brushes." for number in range(7200))


@pytest.fixture
def asked(monkeypatch):
    script_detector(monkeypatch)
    return script_nli(monkeypatch, by_words)


@pytest.fixture
def metric(tiny, asked):
    return seeded_faithfulness(tiny, preset="default", trusts_nli=True)


def explained(metric, **row):
    return sayso.score([row], f"{metric}:as=m", explain=True).rows[0]["m.explanation"]


@given(st.lists(st.floats(-8, 8), min_size=1))
def test_a_response_is_never_better_than_its_weakest_claim(risks):
    assert support(response_risk(risks)) <= min(map(support, risks)) + 1e-12


def test_the_odds_of_the_claims_add_up(metric):
    row = {"response": "The shop opens at nine. Dogs get biscuits.", "source": SOURCE}
    odds = [1 / claim["score"] - 1 for claim in explained(metric, **row)]
    [found] = scored(metric, [row])
    assert found["m"] == pytest.approx(1 / (1 + sum(odds)))
    assert found["m.supported"] == 0.5


def test_courtesies_and_markup_change_nothing(tiny, asked):
    metric = seeded_faithfulness(tiny)
    dressed = "Hello!\n\n- The shop opens at **nine** [1].\n\nEnjoy!"
    assert value(metric, dressed, source=SOURCE) == value(
        metric, "The shop opens at nine.", source=SOURCE
    )


def test_a_no_is_supported_by_a_contradiction(metric, monkeypatch):
    script_nli(monkeypatch, lambda *_: (0.002, 0.99))
    turns = [
        {"role": "user", "content": "Do you ship to Peru?"},
        {"role": "assistant", "content": "Wait!"},
    ]
    row = {"context": turns, "source": "We do not ship to Peru."}
    assert value(metric, "Yes.", **row) < 0.5 < value(metric, "No.", **row)
    assert explained(metric, response="Yes.", **row)[0]["verdict"] == "contradicted"


def test_claims_after_an_empty_retrieval_are_flagged_and_a_refusal_is_not(metric):
    rows = [
        {"response": "No idea!", "source": []},
        {"response": "We open at six.", "source": []},
        {"response": "We open at six.", "source": "..."},
        {"response": "Returns are free.", "source": SOURCE},
    ]
    result = sayso.score(rows, f"{metric}:as=m").to_dict()
    assert result["metrics"]["m"]["reasons"] == {"no checkable claim": 1}
    assert result["results"][0]["flagged"] == 0.5
    assert any("the source is empty" in notice for notice in result["notices"])


def test_evidence_from_the_system_prompt_says_so(metric):
    row = {
        "response": "We open at six.",
        "source": SOURCE,
        "instructions": "Be kind. We open at six.",
    }
    [claim] = explained(metric, **row)
    assert claim["verdict"] == "supported"
    place = {"passage": None, "field": "instructions", "start": 9, "end": 24}
    assert claim["evidence"] == {"text": "We open at six.", **place}


def test_a_claim_may_need_two_distant_passages(metric):
    passages = ["The shop opens at nine.", FILLER[:5000], "Parking costs two euros."]
    claim = "The shop opens at nine and parking costs two euros."
    assert value(metric, claim, source=passages) > 0.5


def test_evidence_at_the_end_of_50000_words_takes_one_look(metric, asked):
    source = f"{FILLER} The ladder is kept in the cellar."
    assert len(source.split()) > 50_000
    assert value(metric, "The ladder is in the cellar.", source=source) > 0.5
    assert asked == [("The ladder is kept in the cellar.", "The ladder is in the cellar.")]


@pytest.mark.parametrize(("preset", "readings"), [("fast", 0), ("default", 0), ("multilingual", 2)])
def test_the_nli_models_work_does_not_grow_with_the_response(tiny, asked, preset, readings):
    metric = seeded_faithfulness(tiny, preset=preset, trusts_nli=True)
    value(metric, FILLER[:900], source=SOURCE)
    assert len(asked) == readings


def script_verifier(monkeypatch, verdict):
    claims = []

    def verify(_, pairs):
        claims.extend(claim for _, claim in pairs)
        return [verdict] * len(pairs)

    monkeypatch.setattr(Verifier, "verify", verify)
    return claims


@pytest.mark.parametrize(("preset", "readings"), [("fast", 0), ("default", 6), ("best", 12)])
def test_the_verifiers_work_does_not_grow_either(tiny, asked, monkeypatch, preset, readings):
    claims = script_verifier(monkeypatch, Verdict(0, 0.5, {}))
    monkeypatch.setattr("sayso.metrics.faithfulness.verifying._LEAST_DOUBT", -99)
    value(seeded_faithfulness(tiny, preset=preset), FILLER[:900], source=SOURCE)
    assert len(claims) == readings


def test_the_verifier_decides_a_doubtful_claim_and_marks_its_words(tiny, asked, monkeypatch):
    metric = seeded_faithfulness(tiny, preset="default")
    response = "The shop opens at Six."
    script_verifier(monkeypatch, Verdict(-60, 0, {}))
    assert value(metric, response, source=SOURCE) > 0.99
    chances = dict.fromkeys(["the", "shop", "opens", "at"], -1) | {"six": 1}
    script_verifier(monkeypatch, Verdict(60, 1, chances))
    [claim] = explained(metric, response=response, source=[*SOURCE, "Rain fell."])
    assert claim["score"] < 0.01
    assert [span["text"] for span in claim["unsupported"]] == ["Six"]


def test_the_verifier_is_not_asked_about_a_denial(tiny, asked, monkeypatch):
    claims = script_verifier(monkeypatch, Verdict(0, 0.5, {}))
    for answer in ("No.", "Yes."):
        value(seeded_faithfulness(tiny), answer, context="Do you ship to Peru?", source=SOURCE)
    assert claims == ["We ship to Peru."]


def test_a_claim_too_long_for_the_verifier_is_counted_as_cut(tiny, asked):
    rows = [{"response": f"The shop opens at nine {'+' * n}.", "source": SOURCE} for n in (1, 300)]
    found = scored(seeded_faithfulness(tiny, preset="default"), rows)
    assert [bool(row.get("m.cut")) for row in found] == [False, True]


def test_a_second_model_needs_a_preset_that_uses_one(metric):
    with pytest.raises(sayso.SaysoError, match="needs preset=fast or preset=best"):
        value(f"{metric}:second_model=x", "Rain fell.", source="Rain fell.")


@pytest.mark.parametrize("option", ["encoder_model", "verifier_model"])
def test_weights_refuse_another_model_than_they_were_trained_on(tiny, option):
    metric = re.sub(rf"{option}=[^:]+", f"{option}={tiny.second_nli}", seeded_faithfulness(tiny))
    with pytest.raises(sayso.SaysoError, match=f"trained on another {option}"):
        value(metric, "Rain.", source="Rain.")


def test_a_published_checker_takes_over(tiny):
    row = {"response": "The shop opens at six.", "source": SOURCE}
    own, handed = (
        scored(f"{name}:model={tiny.word_tagger}", [row]) for name in ("checker", "faithfulness")
    )
    assert handed[0]["m"] == own[0]["m"] is not None


def test_the_signature_names_the_runtime(metric):
    result = sayso.score([{"response": "Rain.", "source": "Rain."}], f"{metric}:as=m").to_dict()
    assert {"precision=float32", "backend=torch"} <= set(
        result["metrics"]["m"]["signature"].split("|")
    )
