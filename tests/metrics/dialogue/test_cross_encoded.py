from pathlib import Path

import pytest
from support.scoring import scored, values

from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.masked_lm import MaskedModel
from sayso.models.weights import Weights

ROW = {"context": ["rain fell", "is the shop open"], "response": "the shop is shut"}
ROW["references"] = ["the cat sat"]
WITH_CONTEXT = ["deb", "usr", "usl-h", "grade", "dialogrpt"]


@pytest.fixture
def constants(trained):
    return lambda name: Weights.open(Path(trained(name).split("weights=")[1])).constants


@pytest.mark.parametrize("name", WITH_CONTEXT)
def test_a_long_conversation_keeps_its_newest_turns(name, trained):
    filler = ["the cat sat on the mat"] * 12
    contexts = [["rain", *filler], ["six dog", *filler], [*filler, "a train left"]]
    rows = scored(trained(name), [{**ROW, "context": one} for one in contexts])
    assert rows[0]["m"] == pytest.approx(rows[1]["m"], abs=1e-5)
    assert rows[0]["m"] != pytest.approx(rows[2]["m"], abs=1e-5)
    assert all(row["m.cut"] for row in rows)


@pytest.mark.parametrize("name", [*WITH_CONTEXT, "bleurt"])
def test_text_that_the_tokenizer_drops_is_not_scored(name, trained):
    other = "references" if name == "bleurt" else "context"
    rows = [{**ROW, "response": "\ufffd"}, {**ROW, other: ["\ufffd"]}, ROW]
    no_response, no_other, whole = scored(trained(name), rows)
    assert (no_response["m"], no_other["m"]) == (None, None)
    assert "response has no text" in no_response["m.reason"]
    assert other[:7] in no_other["m.reason"]
    assert whole["m"] is not None
    assert not whole.get("m.cut")


def test_a_tokenised_reply_scores_as_a_typed_one(trained):
    rows = [{**ROW, "response": one} for one in ("It isn't open.", "it is n't open .")]
    typed, tokenised = values(trained("usr"), rows)
    assert typed == pytest.approx(tokenised, abs=1e-5)


def test_usr_standardises_by_its_own_scales_and_reads_the_source(trained, constants):
    bare, grounded = scored(trained("usr"), [{**ROW, "source": ""}, {**ROW, "source": "six days"}])
    z = {n: (bare[f"m.{n}"] - mean) / sd for n, (mean, sd) in constants("usr")["scales"].items()}
    assert bare["m"] == pytest.approx(
        3.5975 + 1.0636 * z["mlm"] + 1.4738 * z["drc"] + 0.3564 * z["drf"], abs=2e-3
    )
    assert bare["m.mlm"] == pytest.approx(grounded["m.mlm"], abs=1e-5)
    assert bare["m.drc"] != grounded["m.drc"]
    assert bare["m.drf"] != grounded["m.drf"]


def test_usl_h_clips_summed_surprisal_to_its_quartiles(trained, constants, tiny):
    replies = [" ".join(["the", "cat", "sat", "on"] * 5)[:size].strip() for size in (3, 19, 23, 99)]
    rows = scored(trained("usl-h"), [{**ROW, "response": reply} for reply in replies])
    model = MaskedModel.load(locate(tiny.masked_lm), Hardware("cpu"))
    low, high = constants("usl-h")["quartiles"]
    for reply, row in zip(replies, rows, strict=True):
        total = sum(*model.surprisals([model.read("", reply, reply_tokens=25)], 6))
        specific, sensible = (min(max(total, low), high) - low) / (high - low), row["m.sensible"]
        assert row["m.specific"] == pytest.approx(specific, abs=1e-4)
        expected = 0.33 * (row["m.understandable"] + sensible) + 0.34 * sensible * specific
        assert row["m"] == pytest.approx(expected, abs=1e-4)
    assert (rows[0]["m.specific"], rows[-1]["m.specific"]) == (0, 1)


def test_usl_h_can_be_fully_hierarchical(trained):
    [row] = scored(f"{trained('usl-h')}:hierarchical=true", [{**ROW, "response": "a cat " * 12}])
    u, s, specific = (row[f"m.{part}"] for part in ("understandable", "sensible", "specific"))
    assert row["m"] == pytest.approx(0.33 * u + 0.33 * u * s + 0.34 * u * s * specific)


def test_grades_graph_reaches_its_score(trained, monkeypatch):
    with_graph = values(trained("grade"), [ROW], cache=False)
    monkeypatch.setattr("sayso.models.concepts.Concepts.keywords", lambda *_: [])
    assert values(trained("grade"), [ROW], cache=False) != with_graph


def test_dialogrpt_without_rated_pairs_has_only_the_human_rankers(trained):
    [row] = scored(trained("dialogrpt"), [ROW])
    assert "m.updown" not in row
    assert row["m"] == pytest.approx((row["m.human_vs_rand"] + row["m.human_vs_machine"]) / 2)


def test_bleurt_takes_the_best_reference(trained):
    references = [["the shop is shut"], ["nine days"], ["nine days", "the shop is shut"]]
    *each, both = values(trained("bleurt"), [{**ROW, "references": one} for one in references])
    assert each[0] != each[1]
    assert both == pytest.approx(max(each), abs=1e-5)
