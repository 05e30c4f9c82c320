import json
import math
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
import torch
from support.scoring import scored
from support.tiny_training import corpus_rows, write_corpus

from sayso.models.hardware import Hardware
from sayso.models.heads.pairs import PairHead
from sayso.models.locate import locate
from sayso.training import machine_replies, matching
from sayso.training.contrasts import against_random, some_replies, tensors_of
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import Job
from sayso.training.rated_replies import RatedReply
from sayso.training.recipes import dialogrpt, grade, usl_h

DIALOGUES = [
    CorpusDialogue(one) for one in (("cat", "six"), ("shop", "yes"), ("rain", "left"))
] * 40


@pytest.fixture
def job(tmp_path):
    parts = DIALOGUES[:40], DIALOGUES[40:80], DIALOGUES[80:]
    return Job(*parts, Hardware("cpu"), 0, 1, 80, work_folder=tmp_path / "work", identity="test")


def test_matching_is_shared_between_heads_and_equals_a_fresh_run(job, tiny, monkeypatch):
    def matched(outputs, job=job):
        files = locate(tiny.encoder)
        model = matching.matched_classifier(files, job, lambda w: PairHead(w, outputs=outputs))
        return {k: v for k, v in tensors_of(model).items() if "lora" in k or "matcher" in k}

    first = matched(1)
    with monkeypatch.context() as patch:
        patch.setattr(matching, "_loss", lambda *_: pytest.fail("trained again"))
        torch.testing.assert_close(matched(3), first)
    other = matched(1, replace(job, dialogues=DIALOGUES[1:38]))
    assert not torch.equal(other["head.matcher.line"], first["head.matcher.line"])
    Path("a-file").touch()
    monkeypatch.setenv("SAYSO_CACHE_DIR", "a-file/cache")
    torch.testing.assert_close(matched(3), first)


def test_each_corpus_gives_as_many_replies_while_it_lasts():
    dialogues = [CorpusDialogue(("hi", name), name) for name in "a" * 50 + "b" * 50 + "c"]
    assert sorted(one.response for one in some_replies(dialogues, 7, Random(0))) == [*"aaabbbc"]


def test_a_wrong_reply_comes_from_the_right_ones_corpus():
    dialogues = [CorpusDialogue(("hi", f"{name}{at}"), name) for name in "ab" for at in range(20)]
    records = some_replies(dialogues, 40, Random(0))
    found = against_random(lambda record: record.response, records, Random(0))
    assert len(found) == 40
    assert all(one.right[0] == one.wrong[0] and one.right != one.wrong for one in found)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Sure\nAnd you", "Sure"),
        ("It is. We open at", "It is."),
        ("We open at", ""),
        ("No!", "No!"),
    ],
)
def test_a_generated_reply_is_never_broken_off(written, kept):
    assert machine_replies._first_reply(written) == kept


def test_the_losses_follow_their_definitions():
    right, wrong = torch.tensor([0.9, 0.5]), torch.tensor([0.2, 0.55])
    assert grade.ranking_loss(right.logit(), wrong.logit()) == pytest.approx((0 + 0.15) / 2)
    softmax = math.exp(0.9) / (math.exp(0.9) + math.exp(0.2))
    assert dialogrpt.pairwise_loss(right[:1], wrong[:1]) == pytest.approx(-math.log(softmax))


def test_valid_utterances_keep_their_order_and_garbled_ones_never_survive():
    text, random = "The cat's on a mat.", Random(0)
    valid = {usl_h.still_valid(text, random) for _ in range(200)}
    assert valid == {text, "The cat's on a mat", "cat on mat", "cat on mat."}
    assert text not in {usl_h.garbled(text, random) for _ in range(200)}


def test_ratings_are_compared_within_one_speaker_and_conversation():
    rated = [("x", 1, 5), ("x", 3, 4), ("x", 2, 1), ("y", 1, 1), ("y", 3, 3), ("z", 1, 2)]
    replies = [RatedReply(("hi",) * at, f"{c}{at}", rating, (), c) for c, at, rating in rated]
    pairs = [(a.response, b.response) for a, b in dialogrpt.by_rating(replies, Random(0))]
    assert pairs == [("y3", "y1"), ("x1", "x3")]


@pytest.mark.parametrize(("name", "task"), [("dialogrpt", "updown"), ("bleurt", "ratings")])
def test_a_users_ratings_teach_which_reply_is_better(name, task, cli, tiny):
    replies = {"yes yes yes": 5, "no no no": 1}
    rows = [
        {"context": one["context"][:4], "references": ["it is"], "response": reply, "mark": mark}
        for one in corpus_rows(30)
        for reply, mark in replies.items()
    ]
    spec = f"{name}:model={tiny.encoder}"
    spec += f":generator_model={tiny.causal_lm}" if name == "dialogrpt" else ""
    corpus = write_corpus(Path("rated.jsonl"), rows)
    cli(
        "train",
        spec,
        "--corpus",
        corpus,
        "--human",
        "mark",
        "--epochs",
        8,
        "--examples",
        48,
        "-o",
        "w",
    )
    found = json.loads(Path("w/card.json").read_text())["results"][-1]
    assert task in found["task"]
    assert found["value"] > 0.9
    good, bad = scored(f"{name}:weights=w", rows[:2])
    assert good.get("m.updown", good["m"]) > bad.get("m.updown", bad["m"])
