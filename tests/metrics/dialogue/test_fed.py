import json
from statistics import fmean

import pytest
from support.plain_lm import PlainModel
from support.scoring import scored

import sayso
from sayso.metrics.dialogue.follow_ups import DEFAULT, read_follow_ups

ROW = {"context": ["the cat sat", "yes", "what cat?"], "response": "the shop cat"}
FOLLOW_UPS = {
    "turn": {"semantically appropriate": {"positive": ["yes", "yes it is"], "negative": ["no"]}},
    "dialogue": {"depth": {"positive": [], "negative": ["it is not", "rain"]}},
}


@pytest.fixture
def follow_ups(tmp_path):
    path = tmp_path / "follow_ups.json"
    path.write_text(json.dumps(FOLLOW_UPS))
    return path


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        (
            "gpt2",
            "[SEP] A: the cat sat [SEP] B: yes [SEP] A: what cat? [SEP] B: the shop cat [SEP] A:",
        ),
        ("DialoGPT", "[SEP] the cat sat [SEP] yes [SEP] what cat? [SEP] the shop cat [SEP]"),
    ],
)
def test_a_quality_is_praise_less_complaint(name, prefix, tiny, follow_ups, tmp_path):
    (tmp_path / name).symlink_to(tiny.causal_lm)
    plain = PlainModel(tiny.causal_lm)

    def likelihood(*texts):
        return fmean(fmean(plain.after(prefix, text)) for text in texts)

    appropriate = likelihood("yes", "yes it is") - likelihood("no")
    depth = -likelihood("it is not", "rain")
    [found] = scored(f"fed:model=./{name}:follow_ups={follow_ups}", [ROW])
    assert found["m.semantically_appropriate"] == pytest.approx(appropriate, abs=1e-4)
    assert found["m.depth"] == pytest.approx(depth, abs=1e-4)
    assert found["m"] == pytest.approx((appropriate + depth) / 2, abs=1e-4)
    assert found["m.fluent"] is None


def test_a_whole_dialogue_is_scored_once_from_its_end(tiny):
    turns = enumerate([*ROW["context"], ROW["response"]])
    log = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in turns]
    spec = f"fed:model={tiny.causal_lm}"
    [whole], [last] = scored(spec, [{"messages": log}], unit="dialogue"), scored(spec, [ROW])
    parts = [whole[f"m.{quality}"] for quality in DEFAULT]
    assert len(parts) == 18
    assert whole["m"] == pytest.approx(fmean(parts)) == pytest.approx(last["m"], abs=1e-4)


def test_a_long_conversation_loses_its_oldest_turns(tiny, follow_ups):
    rows = [{**ROW, "context": [word, *["the dog sat"] * 40]} for word in ("rain", "train")]
    first, second = scored(f"fed:model={tiny.causal_lm}:follow_ups={follow_ups}", rows)
    assert first["m.cut"]
    assert first["m"] == pytest.approx(second["m"], abs=1e-4)


def test_the_signature_follows_the_sentences_and_not_the_path(tiny, follow_ups):
    def signature(path):
        spec = f"fed:model={tiny.causal_lm}:follow_ups={path}"
        return sayso.score([ROW], spec).results[0]["signature"]

    before = signature(follow_ups)
    moved = follow_ups.rename("moved.json")
    assert signature(moved) == before
    moved.write_text(moved.read_text().replace("rain", "train"))
    assert signature(moved) != before


def test_the_published_list_loads_and_none_of_it_is_ours(shared_data):
    published = read_follow_ups(str(shared_data / "fed" / "follow_ups.json"))
    theirs, ours = (
        [text for sides in lists.values() for side in sides for text in side]
        for lists in (published, DEFAULT)
    )
    assert list(published) == list(DEFAULT)
    assert len(theirs) == 73
    assert not set(theirs) & set(ours)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not a JSON file"),
        ("[]", "should be like"),
        ("{}", "has no follow-ups"),
        ('{"turn": {"fluant": {"positive": ["yes"]}}}', "Did you mean"),
        ('{"turn": {"fluent": {"good": ["yes"]}}}', "positive or negative"),
        ('{"turn": {"fluent": {"positive": "yes"}}}', "a list of sentences"),
        ('{"turn": {"fluent": {"positive": []}}}', "has no follow-ups"),
        ('{"turn": {"fluent": {"positive": ["a"], "positive": ["b"]}}}', "given twice"),
        ('{"a": {"depth": {"positive": ["a"]}}, "b": {"Depth": {}}}', "given twice"),
        (json.dumps({"turn": {"fluent": {"positive": ["yes " * 200]}}}), "has 200 tokens"),
    ],
    ids=range(10),
)
def test_a_bad_list_is_explained(text, message, tiny, follow_ups):
    follow_ups.write_text(text)
    with pytest.raises(sayso.SaysoError, match=message):
        scored(f"fed:model={tiny.causal_lm}:follow_ups={follow_ups}", [ROW])
