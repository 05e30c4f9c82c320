"""MultiWOZ's two formats, and the stand-in for its training split."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support.dialoglue import saved

from sayso.errors import InputError
from sayso.nlu.data import benchmark, multiwoz
from sayso.nlu.data.own import read_examples
from sayso.nlu.examples import Act, Exchange

FOLDER = Path("data/dialoglue/multiwoz")
ACTS = {"Hotel-Inform": [["Price", "cheap"]]}
FIRST, SECOND = ({"hotel": {"semi": {"area": area}}} for area in ("east", "west"))
EXCHANGES = (
    Exchange("", (), "East.", FIRST),
    Exchange("It is cheap.", (Act("Hotel-Inform", "Price", "cheap"),), "West.", SECOND),
)


def dialogue(**first_reply):
    texts = ("East.", "It is cheap.", "West.", "Bye.")
    log = [{"text": t, "metadata": m} for t, m in zip(texts, ({}, FIRST, {}, SECOND), strict=True)]
    log[1] |= first_reply
    return {"goal": {}, "log": log}


def archive(split, count):
    FOLDER.mkdir(parents=True, exist_ok=True)
    content = {f"{split}{index}": dialogue(dialog_act=ACTS) for index in range(count)}
    with zipfile.ZipFile(FOLDER / f"{split}.json.zip", "w") as opened:
        opened.writestr(f"{split}.json", json.dumps(content))


@pytest.fixture(autouse=True)
def small_archives(isolated, monkeypatch):
    monkeypatch.setattr("sayso.datasets.pinned._checksums", dict)
    monkeypatch.setattr(
        "sayso.nlu.data.sources.MULTIWOZ_FEW_IDS", multiwoz.sources.MULTIWOZ.file("ids")
    )
    archive("val", 130)
    archive("test", 2)


def ids(dialogues):
    return [dialogue.id for dialogue in dialogues]


def test_part_of_validation_stands_in_for_an_absent_train_split(caplog):
    splits = benchmark.load_splits("multiwoz")
    assert ids(splits["train"]) == [f"val{index}.json" for index in range(30)]
    assert ids(splits["validation"]) == [f"val{index}.json" for index in range(30, 130)]
    assert all(dialogue.exchanges == EXCHANGES for split in splits.values() for dialogue in split)
    assert "stand in" in caplog.text


def test_trippys_files_are_the_train_split_and_give_the_few_shot_draw(caplog):
    names = [f"T{index}" for index in range(50)]
    saved(FOLDER / "MULTIWOZ2.1/train_dials.json", {f"{name}.json": dialogue() for name in names})
    acts = {name: {"1": ACTS, "2": "No Annotation"} for name in names}
    saved(FOLDER / "MULTIWOZ2.1/dialogue_acts.json", acts)
    splits = benchmark.load_splits("multiwoz")
    assert [dialogue.exchanges for dialogue in splits["train"]] == [EXCHANGES] * 50
    drawn = np.random.RandomState(0).choice(names, 5)
    assert ids(splits["few-shot"]) == list(dict.fromkeys(f"{name}.json" for name in drawn))
    assert len(splits["validation"]) == 130
    assert "stand in" not in caplog.text


def test_convlabs_train_archive_takes_the_listed_few_shot_dialogues():
    archive("train", 20)
    saved(FOLDER / "ids", ["train7.json", "train3.json"])
    splits = benchmark.load_splits("multiwoz")
    assert (len(splits["train"]), len(splits["validation"])) == (20, 130)
    assert ids(splits["few-shot"]) == ["train7.json", "train3.json"]


def test_an_exported_stand_in_says_so_and_is_never_taken_for_the_real_split(cli):
    for _ in range(2):
        notices = cli("nlu", "data", "multiwoz", "-o", "data/dialoglue", "--json").json["notices"]
        assert any("stand in" in notice for notice in notices)
    assert "stand in" in (FOLDER / "MULTIWOZ2.1_fewshot/README.txt").read_text()
    kind, read = read_examples(FOLDER / "MULTIWOZ2.1/test_dials.json")
    assert (kind, [dialogue.exchanges for dialogue in read]) == ("state", [EXCHANGES] * 2)


def test_a_live_dialogue_ends_on_the_users_turn():
    [read] = multiwoz.dialogues({"a": {"log": [{"text": text} for text in "abc"]}})
    assert read.exchanges == (Exchange("", (), "a", {}), Exchange("b", (), "c", {}))


@pytest.mark.parametrize(
    "content",
    [[1], {"a": {}}, {"a": dialogue(text=None)}, {"a": dialogue(dialog_act={"A": [["Stay", 2]]})}],
)
def test_another_layout_is_an_error(content):
    with pytest.raises(InputError, match="not laid out as MultiWOZ"):
        read_examples(saved("my_dials.json", content))
