"""The splits and the gold, against what DialoGLUE's own scripts produce."""

import hashlib
import json
from pathlib import Path

import pytest
from support.dialoglue import oracle, saved

from sayso.datasets.parsing import read_csv, read_json
from sayso.nlu.data import benchmark, splits
from sayso.nlu.data.own import read_examples
from sayso.nlu.examples import Dialogue, Exchange, IntentExample, SlotExample
from sayso.nlu.scoring.pieces import WordPieces
from sayso.nlu.tasks import TASKS


@pytest.fixture
def written(cli, shared_data):
    """Write a task's folder. Return it, its raw files' folder, and the reference row numbers."""

    def write(task):
        cli("nlu", "data", task, "-o", "out")
        folder = TASKS[task].folder
        rows = oracle(shared_data, "oracle/split_indices.json")[folder]
        return Path("out", folder), shared_data / "dialoglue" / folder / "raw", rows

    return write


def intent_source(task, raw):
    if task == "banking":
        return [(row["text"], row["category"]) for row in read_csv(raw / "train.csv")]
    if task == "clinc":
        return list(map(tuple, read_json(raw / "data_full.json")["train"]))
    files = sorted((raw / "trainset").iterdir())
    return [(r["answer_from_anno"], f.stem) for f in files for r in read_csv(f, delimiter=";")]


@pytest.mark.parametrize("task", ["banking", "clinc", "hwu"])
def test_intent_splits_and_gold_are_dialoglues(task, written, shared_data):
    folder, raw, rows = written(task)
    source, drawn = intent_source(task, raw), set(rows.get("val", ()))
    rows["train"] = [row for row in range(len(source)) if row not in drawn]
    for stem, numbers in rows.items():
        found = [(row["text"], row["category"]) for row in read_csv(folder / f"{stem}.csv")]
        assert found == [source[number] for number in numbers], stem
    gold = oracle(shared_data, "gt_test.json")[task]
    assert [row["category"] for row in read_csv(folder / "test.csv")] == gold
    assert sorted(read_json(folder / "categories.json")) == sorted(set(gold))


@pytest.mark.parametrize(("task", "tags"), [("restaurant8k", 11), ("dstc8", 27)])
def test_slot_splits_are_dialoglues(task, tags, written):
    folder, raw, rows = written(task)
    source = [record for path in sorted(raw.rglob("train_0.json")) for record in read_json(path)]
    removed = set(rows.pop("removed_from_train"))
    rows["train"] = [row for row in range(len(source)) if row not in removed]
    for stem, numbers in rows.items():
        assert read_json(folder / f"{stem}.json") == [source[number] for number in numbers], stem
    assert len(read_json(folder / "vocab.txt")) == tags
    assert read_examples(folder / "val.json") == ("slot", benchmark.load_split(task, "validation"))


def test_tops_files_are_dialoglues_to_the_byte(written):
    folder, raw, rows = written("top")
    found = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()}
    assert found == rows["sha256"]
    assert read_examples(folder / "eval.txt") == read_examples(raw / "eval.tsv")


@pytest.mark.real_models
def test_the_derived_slot_and_tree_gold_is_the_leaderboards(shared_data):
    gold, pieces = oracle(shared_data, "gt_test.json"), WordPieces()
    for task in ("restaurant8k", "dstc8"):
        assert list(map(pieces.slot_entry, benchmark.load_split(task, "test"))) == gold[task]
    top = benchmark.load_splits("top")
    tags = set(benchmark.top_labels(top)[1])
    assert json.loads(json.dumps([pieces.top_entry(e, tags) for e in top["test"]])) == gold["top"]


def test_the_pooled_text_has_a_line_for_each_example_or_user_turn(cli, monkeypatch):
    talk = Dialogue("a.json", (Exchange("", (), "Hi", {}), Exchange("Yes?", (), "A taxi", {})))
    train = {
        "hwu": [IntentExample("two\nlines", "x")],
        "dstc8": [SlotExample("at 5", (), ("date", "time"))],
        "multiwoz": [talk],
    }
    monkeypatch.setattr(benchmark, "load_split", lambda name, _: train.get(name, []))
    monkeypatch.setattr("sayso.nlu.data.layout.files_of", lambda _: [])
    [row] = cli("nlu", "data", "-o", "out", "--json").results
    lines = ["two lines", "time date at 5", "Hi", "Hi [SEP] Yes? [SEP] A taxi"]
    assert Path(row["file"]).read_text().splitlines() == lines


def test_a_file_that_holds_something_else_is_kept(cli, shared_data):
    mine = saved("out/clinc/test.csv", "mine")
    assert "--overwrite" in cli("nlu", "data", "clinc", "-o", "out", status=2).err
    assert [path.read_text() for path in mine.parent.iterdir()] == ['"mine"']
    cli("nlu", "data", "clinc", "-o", "out", "--overwrite")
    cli("nlu", "data", "clinc", "-o", "out")
    assert len(read_csv(mine)) == 4500


def test_a_wrong_task_or_missing_data_is_named(cli):
    assert "Did you mean 'banking'" in cli("nlu", "data", "banking77", "-o", "out", status=2).err
    assert "banking/raw/train.csv" in cli("nlu", "data", "banking", "-o", "out", status=3).err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("shots", "expected"), [(2, "aabb"), (5, "aaaaabbb"), (20, "a" * 12 + "bbb")]
)
def test_an_intent_with_too_few_examples_gives_all_it_has(shots, expected):
    examples = [IntentExample(str(index), intent) for index, intent in enumerate("bbb" + "a" * 12)]
    chosen = splits.k_shot(examples, shots)
    assert "".join(example.intent for example in chosen) == expected
    assert len(set(chosen)) == len(chosen)
