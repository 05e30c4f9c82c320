import json
import math
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from support.scoring import scored, values
from support.tiny_training import corpus_rows, with_tiny_models, write_corpus

import sayso
from sayso.metrics.catalogue import METRICS
from sayso.metrics.dialogue import quality_signals
from sayso.metrics.dialogue.quality import judged
from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.models.reply_states import ReplyReader
from sayso.scoring import selection

ASKED = ["I went hiking in the mountains last weekend.", "That sounds lovely! How was the weather?"]
GOOD = "It was sunny and warm all day, so we had a picnic at the top."


@pytest.fixture
def refit(cli, tiny):
    def train(*flags, metric=None, **expected):
        spec = metric or with_tiny_models(METRICS.get("quality"), tiny)
        return cli("train", spec, *flags, "--json", **expected)

    return train


def test_the_wording_signals_follow_their_definitions():
    context = ["Do you like red wine?", "Tell me."]
    # Its pairs are "i like", "like red", "red wine" and "wine i"; two stand in the first turn.
    found = quality_signals._wording(context, "I like red wine. I like red wine?")
    assert found == pytest.approx((2 / 4, 1 - 4 / 7, math.log(9), 1))
    assert quality_signals._wording(context, "...") == (0, 0, 0, 0)


def test_reply_states_equal_a_plain_pass(tiny):
    reader = ReplyReader(locate(tiny.causal_lm), Hardware())
    model = transformers.AutoModel.from_pretrained(tiny.causal_lm)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny.causal_lm)
    replies, opening = ["yes it is", "no", "yes"], len(tokenizer.tokenize("A: ...\nB:"))
    for reply, found in zip(replies, reader.encode(replies), strict=True):
        ids = torch.tensor([tokenizer(f"A: ...\nB: {reply}")["input_ids"]])
        states = model(ids, output_hidden_states=True).hidden_states[1][0].detach().numpy()
        assert found == pytest.approx(states[opening:].mean(0), abs=1e-4)


def test_fluency_scales_the_score_only_under_a_half():
    heads = {"overall": lambda _: np.full(3, 0.8), "fluency": lambda _: np.array([0.99, 0.5, 0.1])}
    found = judged(heads, quality_signals.Signals(*np.zeros((3, 3, 1))))
    assert found["overall"] == pytest.approx([0.8, 0.8, 0.16])


def test_a_refit_learns_what_the_raters_want_and_cannot_learn_noise(refit):
    rows, drawer = corpus_rows(200), np.random.default_rng(0)
    for row in rows:
        row |= {"stars": len(row["response"].split()), "noise": drawer.normal()}
    corpus = write_corpus(Path("rated.jsonl"), rows)
    [learned] = refit("--corpus", corpus, "--human", "stars", "-o", "a").results
    assert "cross-validated" in learned["task"]
    assert (learned["value"] > 0.9, learned["n"]) == (True, 200)
    [noise] = refit("--corpus", corpus, "--human", "noise", "-o", "b").results
    assert noise["low"] < 0 < learned["low"]
    assert noise["low"] < noise["value"] < min(noise["high"], 0.2)
    pair = [
        {"context": "the cat sat.", "response": r}
        for r in ("the cat is on the six mat.", "the cat is.")
    ]
    longer, shorter = scored("quality:weights=a", pair)
    assert longer["m"] / min(1, 2 * longer["m.fluency"]) > shorter["m"] / min(
        1, 2 * shorter["m.fluency"]
    )
    assert longer.get("m.relevance") is None


@pytest.mark.real_models
def test_a_refit_on_noise_is_not_called_better_than_the_packaged_weights(cli):
    rows, drawer = corpus_rows(40), np.random.default_rng(0)
    corpus = write_corpus(Path("rated.jsonl"), [row | {"stars": drawer.normal()} for row in rows])
    found = cli("train", "quality", "--corpus", corpus, "--human", "stars", "-o", "a", "--json")
    refitted, packaged, gain = found.results
    assert gain["value"] == pytest.approx(refitted["value"] - packaged["value"])
    assert gain["low"] < 0
    assert any("not clearly ahead" in notice for notice in found.json["notices"])


def test_it_needs_ratings_that_differ(refit):
    corpus = write_corpus(Path("c.jsonl"), [row | {"stars": 3} for row in corpus_rows()])
    for flags in ([], ["--human", "stars"]):
        assert "--human" in refit("--corpus", corpus, *flags, "-o", "a", status=2).err


def test_bench_never_sees_the_ratings_of_a_set_or_its_sisters(refit, shared_data):
    """Turning a sister set's ratings upside down must change nothing, exported or not."""
    own = write_corpus(Path("own.jsonl"))
    figures = []
    for name, sign in (("up", 1), ("down", -1)):
        rows = sayso.load_dataset("usr-personachat")[:80]
        sister = write_corpus(
            Path(f"{name}.jsonl"), [r | {"overall": sign * r["overall"]} for r in rows]
        )
        refit("--corpus", own, "--corpus", sister, "--human", "overall", "-o", name)
        spec = f"quality:weights={name}:as=q"
        result = sayso.bench(["grade-convai2", "holistic"], spec, sample=30, resamples=2)
        spearman = (
            r
            for r in result.results
            if (r["metric"], r["level"], r["statistic"]) == ("q", "row", "spearman")
        )
        figures.append({row["dataset"]: row["value"] for row in spearman})
    assert figures[0]["grade-convai2"] == figures[1]["grade-convai2"]
    assert figures[0]["holistic"] != figures[1]["holistic"]
    said = "fitted without the ratings of usr-personachat, grade-convai2"
    assert any(said in notice for notice in result.to_dict()["notices"])


def test_bench_warns_when_nothing_is_left_without_the_set(refit, shared_data):
    refit("--corpus", "holistic", "-o", "a")
    assert json.loads(Path("a/card.json").read_text())["constants"]["left_out"].keys() <= {"dstc9"}
    result = sayso.bench("engage", "quality:weights=a", sample=20, resamples=2)
    assert any("flatters" in notice for notice in result.to_dict()["notices"])


def test_it_is_the_default_for_dialogue_where_models_are_installed(monkeypatch, caplog):
    fields = {"response", "context"}
    assert selection.default_metrics(fields) == ["quality", "length"]
    assert selection.default_metrics(fields, ["Quality"])[0] == "quality:as=sayso_quality"
    assert "quality" not in selection.default_metrics({*fields, "source"})
    monkeypatch.setattr(selection, "has_extra", lambda _: False)
    assert selection.default_metrics(fields) == ["length", "distinct"]
    assert "pip install" in caplog.text


def test_another_script_gets_a_warning(trained):
    result = sayso.score([{"context": "Где поезд?", "response": "Поезд ушёл."}], trained("quality"))
    assert any("not English" in notice for notice in result.to_dict()["notices"])


@pytest.mark.real_models
def test_the_packaged_weights_prefer_a_good_reply_to_each_kind_of_bad_one():
    bad = [
        "Top the so day, we sunny and a at was warm picnic it had all.",
        "The invoice is attached, and is due by the end of the month.",
        "It was nice it was nice it was nice it was nice it was nice.",
        ASKED[-1],
        "I don't know.",
    ]
    good, *others = values("quality", [{"context": ASKED, "response": r} for r in (GOOD, *bad)])
    assert good > max(others)


@pytest.mark.real_models
def test_a_refit_starts_from_the_packaged_weights(refit):
    rows = [row | {"context": row["context"][-1:]} for row in corpus_rows(24)]
    corpus = write_corpus(Path("rated.jsonl"), rows)
    found = refit("--corpus", corpus, "--human", "overall", "-o", "a", metric="quality").results
    assert "packaged" in found[1]["task"]
    row = [{"context": ASKED, "response": GOOD}]
    [new], [old] = scored("quality:weights=a", row), scored("quality", row)
    assert new["m.engagement"] == pytest.approx(old["m.engagement"], abs=0.05)
    assert new["m"] != old["m"]
