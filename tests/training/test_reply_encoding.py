import json
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
import torch
from support.scoring import scored, values
from support.tiny_training import corpus_rows, write_corpus

import sayso
from sayso.errors import InputError
from sayso.metrics.dialogue.deb import Deb
from sayso.models.hardware import Hardware
from sayso.models.heads.reply_judge import ReplyKind
from sayso.models.weights import Weights
from sayso.training.corpus import read_corpus
from sayso.training.dialogues import CorpusDialogue
from sayso.training.job import Job
from sayso.training.passages import Stretch, batch_of, paired_by_topic, passages_of
from sayso.training.recipes import deb
from sayso.training.retold_facts import with_retold_facts

ROWS = corpus_rows(4)


@pytest.fixture
def train(cli, tiny):
    corpus = write_corpus(Path("chats.jsonl"))

    def command(metric, folder, **expected):
        return cli("train", metric, "--corpus", corpus, "--examples", 40, "-o", folder, **expected)

    return command


@pytest.fixture
def base(trained):
    return trained("deb").partition("weights=")[2]


def encoder_of(folder):
    return Weights.open(Path(folder)).tensors("encoder")


@pytest.mark.parametrize("replies", [("six", "yes"), ("yes", "six")])
def test_it_learns_which_reply_follows_and_no_echo(replies, tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("sayso.training.passages._ECHOED", 1)
    dialogues = [CorpusDialogue(one) for one in zip(("cat", "shop"), replies, strict=True)]
    job = Job(*[dialogues] * 3, Hardware("cpu"), 0, 60, None, work_folder=tmp_path, identity="")
    metric = Deb(model=tiny.encoder)
    trained = deb.train(metric, job)
    assert trained.findings[0].value == 1
    model = deb.ReplyEncoder.load(metric.files, job.hardware, trained.files["encoder"])
    logits = model.read([(["cat"], one) for one in (*replies, "cat")]).logits
    assert logits.softmax(1)[:, ReplyKind.REAL].argmax() == 0
    assert logits[2].argmax() == ReplyKind.ECHO


def test_adversarial_replies_are_trained_on_and_reported(tiny, tmp_path):
    plain = [CorpusDialogue(one) for one in (("cat", "six"), ("shop", "yes"))]
    hard = CorpusDialogue(
        ("rain", "yes"), alternatives=("no",), wrong_replies=("a rain", "rain is")
    )
    job = Job(*[[*plain, hard]] * 3, Hardware("cpu"), 0, 1, None, work_folder=tmp_path, identity="")
    trained = deb.train(Deb(model=tiny.encoder), job)
    assert [one.n for one in trained.findings if "adversarial" in one.task] == [2]
    job = replace(job, dialogues=[*plain, replace(hard, wrong_replies=())], identity="without")
    without = deb.train(Deb(model=tiny.encoder), job).files["encoder"]["head.kinds.bias"]
    kind = ReplyKind.ADVERSARIAL
    assert trained.files["encoder"]["head.kinds.bias"][kind] > without[kind]


def test_each_wrong_reply_is_of_its_kind_and_never_a_right_one():
    def turns(name):
        return tuple(f"{name} said a thing number {at}" for at in range(6))

    passages = [Stretch(0, (*turns(name), "yes"), (f"{name} too",)) for name in "abc"]
    seen = set()
    for seed in range(20):
        batch = batch_of(passages, lambda text: tuple(text.split()), Random(seed))
        words = dict(enumerate(batch.rows, 1))
        for context, reply, kind, real in batch.wrong:
            speaker, right = words[context[0]][0], words[batch.real[real].reply]
            seen.add(kind)
            assert words[reply] != right
            assert right not in (("yes",), (speaker, "too")) or words[reply] != ("yes",)
            if kind in (ReplyKind.UNRELATED, ReplyKind.SIMILAR):
                assert words[reply][0] != speaker
            if kind == ReplyKind.MISPLACED:
                assert words[reply][0] in (speaker, "yes")
                assert reply not in context
    assert seen == set(ReplyKind) - {ReplyKind.REAL, ReplyKind.ADVERSARIAL}


def test_passages_hold_every_exchange_and_are_paired_by_topic():
    turns = tuple(map(str, range(30)))
    found = passages_of([CorpusDialogue(turns)], 100)
    assert [turn for one in found for turn in one.turns[1:]] == list(turns[1:])
    texts = "my cat naps", "a train is late", "feed the cat now", "that train left early"
    pairs = paired_by_topic([Stretch(0, (text, "ok")) for text in texts])
    assert [[one.turns[0] for one in pair] for pair in pairs] == [[*texts[::2]], [*texts[1::2]]]


def test_deb_goes_on_from_its_start_and_other_metrics_keep_it(train, base, tiny):
    train(
        f"deb:model={tiny.encoder}:start={base}",
        "further",
    )
    train(f"grade:model={tiny.encoder}:start={base}", "grade")
    before, further = encoder_of(base), encoder_of("further")
    torch.testing.assert_close(encoder_of("grade"), before)
    assert 0 < max((further[key] - one).abs().max() for key, one in before.items()) < 0.002
    card = json.loads(Path("further/card.json").read_text())
    assert card["constants"]["started_from"]["corpora"] == Weights.open(Path(base)).card["corpora"]


def test_a_start_that_does_not_fit_is_refused(train, base, trained, tiny):
    other = trained("ruber").partition("weights=")[2]
    assert "no reply encoder" in train(f"deb:model={tiny.encoder}:start={other}", "a", status=2).err
    assert "was trained on" in train(f"deb:model={tiny.masked_lm}:start={base}", "a", status=2).err
    assert "card.json" in train(f"deb:model={tiny.encoder}:start=absent", "a", status=2).err
    with pytest.raises(InputError, match="weights=DIR"):
        sayso.score(ROWS, f"deb:start={base}")


def test_a_folder_that_lost_its_own_encoder_does_not_get_the_packaged_one(base):
    Path(shutil.copytree(base, "copy"), "encoder.safetensors").unlink()
    with pytest.raises(InputError, match=r"copy.encoder\.safetensors is missing"):
        sayso.score(ROWS, "deb:weights=copy")


def test_topical_chats_facts_are_taken_from_other_speakers():
    def chat(reply, source):
        said = (("Hi", "Personal Knowledge"), (reply, source))
        content = [{"message": m, "agent": "a", "knowledge_source": [k]} for m, k in said]
        return {"article_url": "", "content": content}

    pink, retold = "Iowa painted its locker room pink", "Iowa painted a locker room pink, I read"
    replies = {pink: "FS1", retold: "FS3", "Bats fly at night": "FS2", f"{pink}!": "AS1"}
    Path("chat.json").write_text(json.dumps({one: chat(one, k) for one, k in replies.items()}))
    dialogues = read_corpus("chat.json", {}).dialogues
    found = with_retold_facts(dialogues, dialogues, 9, Random(0))
    assert {one.response: one.source for one in found} == {pink: (retold,), retold: (pink,)}


@pytest.mark.real_models
@pytest.mark.parametrize("name", ["deb", "grade", "usr", "usl-h", "quality"])
def test_an_echo_scores_below_a_plain_reply(name):
    exchanges = {
        "I went hiking in the mountains last weekend.": "Nice. How was the weather?",
        "What kind of music do you like to listen to?": "Mostly jazz, and you?",
        "My dog has been sick all week, and I am worried.": "Oh no. Have you been to the vet?",
    }
    rows = [
        {"context": ["Hello!", turn], "response": reply}
        for turn, good in exchanges.items()
        for reply in (good, turn, f"Oh, {turn.lower()}")
    ]
    found = values(name, rows)
    assert min(found[::3]) > max(found[1::3] + found[2::3])


@pytest.mark.real_models
def test_a_users_deb_starts_from_the_packaged_encoder(train):
    train("deb", "mine")
    row = [{"context": "How was your trip?", "response": "Great, the weather was lovely."}]
    [mine], [packaged] = scored("deb:weights=mine", row), scored("deb", row)
    assert mine["m"] != packaged["m"]
    assert mine["m"] == pytest.approx(packaged["m"], abs=0.2)
