import pytest
from support.scoring import scored
from support.scripted_models import Script, museum

from sayso import Record
from sayso.errors import InputError
from sayso.metrics.consistency.questeval import QuestEval

# The mean of F1 and answerability, for an exact answer, one with F1 2/3, and none.
EXACT, PARTIAL, NONE = (1 + 0.8) / 2, (2 / 3 + 0.8) / 2, (0 + 0.1) / 2


@pytest.fixture
def script(monkeypatch, tiny):
    script = Script(monkeypatch, tiny)
    script.questions |= {"A museum": ["What opened?"], "1990": ["When did it open?"]}
    return script


def one(script, row, options=""):
    return scored(script.spec("questeval", options), [row], explain=True)[0]


def test_the_score_is_the_mean_of_both_directions(script):
    found = one(script, museum(script))
    precision, recall = (EXACT + PARTIAL + NONE) / 3, (EXACT + PARTIAL) / 2
    assert (found["m.precision"], found["m.recall"]) == pytest.approx((precision, recall))
    assert found["m"] == pytest.approx((precision + recall) / 2)
    steps = found["m.explanation"]
    assert [step["score"] for step in steps] == pytest.approx([EXACT, PARTIAL, NONE])
    assert steps[1]["evidence"]["text"] == "1990"


def test_references_together_weigh_as_much_as_the_source(script):
    row = museum(script)
    found = one(script, row | {"references": [row["response"], "Yes!"]})
    from_source, from_references = (EXACT + PARTIAL) / 2, (EXACT + 0) / 2
    assert found["m.recall"] == pytest.approx((from_source + from_references) / 2)


@pytest.mark.parametrize("field", ["context", "references"])
def test_without_a_source_another_text_stands_in(script, field):
    row = museum(script)
    found = one(script, {"response": row["response"], field: row["source"]})
    assert found["m"] == pytest.approx(one(script, row)["m"])
    assert [step["evidence"] for step in found["m.explanation"]] == [None] * 3


@pytest.mark.parametrize(("field", "asked"), [("source", "Oslo"), ("context", "Rome")])
def test_a_source_is_asked_about_its_start_and_a_context_about_its_end(script, field, asked):
    row = {"response": "Yes!", field: ["It is in Oslo.", "It is in Rome."]}
    found = one(script, row, ":sentences=1")
    assert script.prompts == [f"{subject} @ It is in {asked}." for subject in ("It", asked)]
    assert (found["m.precision"], found["m.cut"]) == (0, True)


def test_rows_with_one_source_share_its_questions_across_batches(script):
    row, metric = museum(script), QuestEval(prompt="{answer} @ {response}")
    metric.configure(row)
    first, second = (
        metric.score([Record(text, source=row["source"])])[0] for text in ("Yes!", row["response"])
    )
    assert script.prompts.count(f"1990 @ {row['source']}") == 1
    recalls = [score.parts["recall"] for score in (first, second)]
    assert recalls == pytest.approx([NONE, (EXACT + PARTIAL) / 2])


def test_a_reply_of_pronouns_alone_is_asked_about(script):
    script.questions["I"], script.answers["Who knows?"] = ["Who knows?"], ["I"]
    found = one(script, {"response": "I know.", "context": ["I wonder."]})
    assert [step["candidate"] for step in found["m.explanation"]] == ["I"]
    assert found["m.precision"] == pytest.approx(EXACT)


def test_text_that_the_model_cannot_read_is_unscored(script):
    found = one(script, {"response": "列车已经离开了。", "source": "列车还没有到。"})
    assert found["m"] is None
    assert "vocabulary" in found["m.reason"]


def test_no_sentences_is_an_error(script):
    with pytest.raises(InputError, match="sentences must be 1 or more"):
        one(script, museum(script), ":sentences=0")
