"""A metric's fidelity follows the weights and checkpoints that it is given."""

import json
import shutil
from pathlib import Path

import pytest
from support.tiny_training import write_corpus

import sayso
from sayso.metrics.dialogue.learned import SHIPPED
from sayso.records import FIELDS
from sayso.scoring.selection import choose

ROW = {"context": ["a", "b", "the shop"], "response": "it is open", "references": ["open"]}
RANKERS = {"rand": "human-vs-rand", "machine": "human-vs-machine"}
RANKERS |= {name: name for name in ("updown", "depth", "width")}
DIALOGRPT = "dialogrpt" + "".join(f":{k}_model=microsoft/DialogRPT-{v}" for k, v in RANKERS.items())


def fidelity(spec):
    metric = choose(spec).metric
    metric.configure(FIELDS)
    return metric.fidelity


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        *((name, "adapted") for name in ("adem", "bleurt", "dialogrpt", "flowscore")),
        *((name, "adapted") for name in ("ruber", "bert-ruber", "pone", "maude", "dynaeval")),
        ("bleurt:published_model=Elron/bleurt-large-512@main", "exact"),
        ("bleurt:published_model=cross-encoder/ms-marco-MiniLM-L6-v2", "adapted"),
        (DIALOGRPT, "exact"),
        (DIALOGRPT.replace("DialogRPT-depth", "DialogRPT-width"), "adapted"),
        ("fbd", "exact"),
        ("fbd:model=distilbert/distilroberta-base", "adapted"),
    ],
)
def test_only_the_papers_weights_are_exact(spec, expected):
    assert fidelity(spec) == expected


@pytest.mark.parametrize("name", ["adem", "bleurt", "flowscore"])
def test_weights_that_were_trained_on_the_papers_signal_are_no_stand_in(name, trained):
    assert fidelity(trained(name)) == "adapted"


def test_bleurt_without_ratings_is_a_stand_in(cli, tiny):
    corpus, spec = write_corpus(Path("chats.jsonl")), f"bleurt:model={tiny.encoder}"
    cli("train", spec, "--corpus", corpus, "--examples", 10, "-o", "w")
    assert fidelity("bleurt:weights=w") == "stand-in"


def test_dialogrpt_is_a_stand_in_until_the_users_ratings_train_its_feedback_ranker(trained):
    assert fidelity(trained("dialogrpt")) == "stand-in"  # Its corpus has no pair of rated replies.
    card = Path(shutil.copytree(SHIPPED / "dialogrpt", "mine"), "card.json")
    assert fidelity("dialogrpt:weights=mine") == "adapted"
    earlier = json.loads(card.read_text())
    del earlier["files"]["feedback.safetensors"]
    card.write_text(json.dumps(earlier))
    assert fidelity("dialogrpt:weights=mine") == "stand-in"
    card.write_text(card.read_text().replace("--seed", "--human votes --seed"))
    assert fidelity("dialogrpt:weights=mine") == "adapted"


def test_a_stand_in_warns_even_when_its_scores_are_cached(trained):
    def warns(name):
        notices = sayso.score([ROW], trained(name), resamples=200).to_dict()["notices"]
        return any(f"{name} is a stand-in" in one for one in notices)

    assert [warns("dialogrpt"), warns("dialogrpt"), warns("adem")] == [True, True, False]
