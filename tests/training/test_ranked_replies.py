"""The feedback ranker of `dialogrpt`, from replies that people put in order."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support.scoring import scored
from support.tiny_training import corpus_rows, write_corpus

from sayso.metrics.dialogue.dialogrpt import DialogRpt
from sayso.records import FIELDS
from sayso.training import ranked_replies
from sayso.training.corpus import RANK
from sayso.training.dialogues import CorpusDialogue
from sayso.training.ranked_replies import cross_validated, fit_ranker, rankings, share_in_order

REPLIES = ("yes yes yes", "no no no")


def ranked_rows(ranks=(1, 2), count=20):
    return [
        {"context": row["context"][:2], "response": reply, "rank": rank, "stars": rank}
        for row in corpus_rows(count)
        for reply, rank in zip(REPLIES, ranks, strict=True)
    ]


@pytest.fixture
def train(cli, tiny):
    def run(rows, *flags, folder="w"):
        spec = f"dialogrpt:model={tiny.encoder}:generator_model={tiny.causal_lm}"
        corpus = write_corpus(Path("ranked.jsonl"), rows)
        flags = (*flags, "--epochs", 1, "--examples", 40, "-o", folder, "--json")
        return cli("train", spec, "--corpus", corpus, *flags).json

    return run


@pytest.fixture
def packaged(trained, monkeypatch, tmp_path):
    """Tiny weights stand where the packaged ones do."""
    monkeypatch.setattr("sayso.training.recipes.dialogrpt.SHIPPED", tmp_path / "shipped")
    source = trained("dialogrpt").rpartition("weights=")[2]
    return Path(shutil.copytree(source, tmp_path / "shipped" / "dialogrpt"))


def card(folder):
    return json.loads(Path(folder, "card.json").read_text())


def test_only_different_replies_to_one_context_with_different_ranks_are_paired():
    rows = [
        ("a", "x", 2),
        ("a", "y", 0),
        ("a", "z", 2),
        ("b", "x", 1),
        ("c", "x", 0),
        ("c", "x", 1),
    ]
    dialogues = [CorpusDialogue((ask, reply), ratings={RANK: rank}) for ask, reply, rank in rows]
    dialogues += [
        CorpusDialogue(("a", "w")),
        CorpusDialogue(("b", "v"), "other", ratings={RANK: 0}),
    ]
    replies, pairs, _ = rankings(dialogues, 100)
    assert [[replies[at].turns[-1] for at in pair] for pair in pairs] == [["y", "x"], ["y", "z"]]


def test_the_ranker_is_a_logistic_regression_on_differences():
    features = np.random.default_rng(0).normal(3, 2, size=(80, 4))
    pairs = np.array([sorted((at, at + 40), key=lambda n: -features[n, 1]) for at in range(40)])
    gaps = features[pairs[:, 0]] - features[pairs[:, 1]]
    oracle = LogisticRegression(C=1 / ranked_replies._PENALTY, fit_intercept=False, tol=1e-9)
    oracle.fit(np.concatenate([gaps, -gaps]), np.repeat([1, 0], 40))
    ranker = fit_ranker(features, pairs, 0)
    assert ranker.weights == pytest.approx(oracle.coef_[0], abs=1e-3)
    assert ranker(features.mean(0)) == pytest.approx(0.5)


def test_cross_validation_does_not_reward_learning_pairs_by_heart():
    dialogues = [
        CorpusDialogue(("a" * at, reply), ratings={RANK: rank})
        for at in range(1, 41)
        for rank, reply in enumerate("xy")
    ]
    ranked, features = rankings(dialogues, 100), np.random.default_rng(0).normal(size=(80, 400))
    assert share_in_order(fit_ranker(features, ranked.pairs, 0)(features), ranked.pairs) == 1
    assert cross_validated(features, ranked, 0) < 0.7


@pytest.mark.parametrize("ranks", [(1, 2), (1, 0)])
def test_the_lower_rank_wins_and_the_packaged_rankers_stay(ranks, train, packaged):
    found = train(rows := ranked_rows(ranks))
    assert any("the lowest being the best: 20 pairs" in one for one in found["notices"])
    assert [one["value"] for one in found["results"][-2:]] == [1, 0.5]
    assert card("w")["files"].items() > card(packaged)["files"].items()
    first, second = scored("dialogrpt:weights=w", rows[:2])
    assert (first["m.updown"] > second["m.updown"]) == (ranks[0] < ranks[1])
    human = (first["m.human_vs_rand"] + first["m.human_vs_machine"]) / 2
    assert first["m"] == pytest.approx(human * first["m.updown"])


def test_training_from_its_own_result_gives_the_same_weights(train, packaged):
    train(ranked_rows(), folder="first")
    shutil.copytree("first", packaged, dirs_exist_ok=True)
    train(ranked_rows(), folder="second")
    for key in ("files", "constants", "results"):
        assert card("first")[key] == card("second")[key]


@pytest.mark.parametrize(
    ("ranks", "flags", "stages", "fidelity"),
    [
        ((1, 2), (), {"rankers", "feedback"}, "adapted"),
        ((1, 2), ("--human", "stars"), {"rankers"}, "adapted"),
        ((1, 1), (), {"rankers"}, "stand-in"),
    ],
)
def test_another_model_trains_afresh_and_claims_only_what_it_saw(
    ranks, flags, stages, fidelity, train
):
    notices = train(ranked_rows(ranks), *flags)["notices"]
    assert {"rankers", "feedback"} & card("w")["stages"].keys() == stages
    assert any("`rank` is not used" in one for one in notices) == (fidelity == "stand-in")
    metric = DialogRpt(weights="w")
    metric.configure(FIELDS)
    assert metric.fidelity == fidelity
