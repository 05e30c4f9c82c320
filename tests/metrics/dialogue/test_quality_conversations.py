import math
from pathlib import Path

import numpy as np
import pytest
from support.scoring import scored, values
from support.tiny_training import with_tiny_models, write_corpus

import sayso
from sayso.metrics.catalogue import METRICS
from sayso.metrics.dialogue import quality_conversations
from sayso.metrics.dialogue.quality_conversations import Talk

ASKED = [
    "I went hiking in the mountains last weekend.",
    "It was sunny, so we had a picnic at the top.",
    "Just sandwiches and some apples.",
]
ANSWERED = [
    "That sounds lovely! How was the weather?",
    "Perfect for it. What did you bring to eat?",
    "Simple food always tastes better after a long walk.",
]


def chat(replies):
    turns = [turn for pair in zip(ASKED, replies, strict=True) for turn in pair]
    return {"context": turns[:-1], "response": turns[-1]}


def test_a_conversations_signals_follow_their_definitions():
    talk = Talk(["hi", "a b c", "no", "a b", "so what", "d"], {1, 3, 5})
    found = quality_conversations._signals(talk, np.array([[0.9], [0.4], [0.2], [0.6], [0.7]]))
    assert found.replies.tolist() == [[0.9], [0.2], [0.7]]
    assert found.whole == pytest.approx((0.2, 0.5, 2 / 3, math.log(5), math.log(3), math.log(2.5)))


def test_weights_with_no_conversation_head_give_the_mean_of_the_replies(trained):
    row, spec = chat(["yes", "no it is", "the cat"]), trained("quality")
    turns = [*row["context"], row["response"]]
    each = values(spec, [{"context": turns[:at], "response": turns[at]} for at in (1, 3, 5)])
    assert values(spec, [row], unit="dialogue") == pytest.approx([np.mean(each)], abs=1e-5)


def test_bench_judges_a_set_of_dialogues_without_its_ratings(cli, tiny, trained, shared_data):
    start = trained("deb").partition("weights=")[2]
    spec = f"{with_tiny_models(METRICS.get('quality'), tiny)}:start={start}"
    corpora = "--corpus", write_corpus(Path("own.jsonl")), "--corpus", "fed-dialogue"
    cli("train", spec, *corpora, "--human", "overall", "--examples", 25, "-o", "a")
    metric = type(METRICS.get("quality"))(weights="a")
    fits = quality_conversations.CONVERSATION, metric.stored.tensors("heads")
    with_it, without = (fits[1][f"{fit}/{fits[0]}"][15:21] for fit in ("all", "fed-turn"))
    assert with_it.any()
    assert not without.any()
    result = sayso.bench("fed-dialogue", "quality:weights=a", sample=5, resamples=2).to_dict()
    assert any("as a whole" in notice for notice in result["notices"])
    signature = result["datasets"]["fed-dialogue"]["metrics"]["quality:weights=a"]["signature"]
    assert "fitted_without=fed-turn|unit=dialogue" in signature


@pytest.mark.real_models
def test_a_good_last_reply_does_not_redeem_a_conversation():
    bad = (["The invoice is attached.", "I like trains."], ASKED[:2], ["I don't know."] * 2)
    rows = [chat(ANSWERED), *(chat([*replies, ANSWERED[-1]]) for replies in bad)]
    good, *others = scored("quality", rows, unit="dialogue")
    assert good["m"] > max(one["m"] for one in others)
    assert good["m.relevance"] > others[0]["m.relevance"]
    assert 0 < good["m.engagement"] < 1
    assert good["m.fluency"] > 0.5
