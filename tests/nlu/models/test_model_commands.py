import errno
import json
import shutil
from pathlib import Path

import pytest
from support.nlu_tasks import (
    intents,
    read_rows,
    slots,
    tree_texts,
    trees,
    write_intents,
    write_rows,
    write_slots,
)

from sayso.nlu.data import benchmark
from sayso.nlu.examples import IntentExample, SlotExample, SlotSpan
from sayso.nlu.models.corpus import NluCorpus, Sources, gather
from sayso.nlu.models.options import NluOptions
from sayso.nlu.models.training import options_for, run_identity
from sayso.nlu.scoring import pieces
from sayso.training import trainer

FORMAT_1 = Path(__file__).parents[2] / "fixtures" / "format_1" / "nlu"
QUICK = ("--num_epochs", 12, "--learning_rate", 5e-3, "--train_batch_size", 6)


@pytest.fixture
def train(cli, tiny):
    def run(*arguments, output="model", status=0):
        encoder = ("--model_name_or_path", tiny.encoder)
        return cli("nlu", "train", *encoder, *arguments, "-o", output, status=status)

    return run


@pytest.fixture
def data():
    return write_intents("train.jsonl", intents(36))


def card(name="model"):
    return json.loads(Path(name, "nlu.json").read_text())


def predicted(cli, model, texts, *flags):
    new = write_rows("new.jsonl", [{"text": text} for text in texts])
    cli("nlu", "predict", model, new, "-o", "out.jsonl", *flags)
    return read_rows("out.jsonl")


def test_predict_keeps_every_row_and_column(cli, train, data):
    train(data)
    Path("new.csv").write_text("id,text\n007,a dog cat\n008,\n009,None\n010,it rain fell\n")
    assert "1 row with no text" in cli("nlu", "predict", "model", "new.csv", "-o", "out.jsonl").err
    first, blank, none, last = read_rows("out.jsonl")
    assert (first["id"], first["intent"], last["intent"]) == ("007", "1", "3")
    assert (blank["intent"], blank["confidence"], none["text"]) == (None, None, "None")
    assert (first["out_of_scope"], blank["out_of_scope"]) == (False, None)
    assert 0 <= none["confidence"] < first["confidence"] <= 1


def test_predictions_stand_beside_true_labels_for_evaluate(cli, train):
    train(write_slots("train.jsonl", slots(60)), *QUICK)
    cli("nlu", "predict", "model", write_slots("test.jsonl", slots(9, 1)), "-o", "out.jsonl")
    row = read_rows("out.jsonl")[1]
    [span] = row["slots"]
    assert row["predicted_slots"] == [span | {"text": row["text"][span["start"] : span["end"]]}]
    assert cli("nlu", "evaluate", "out.jsonl", "--json").results[0]["value"] == 1
    assert "Rename" in cli("nlu", "predict", "model", "out.jsonl", "-o", "2.csv", status=2).err
    refused = cli(
        "nlu", "predict", "model", "test.jsonl", "-o", "2.csv", "--examples", "x", status=2
    )
    assert "is for intents" in refused.err


def test_cut_texts_are_counted(cli, train, data):
    train(data, "--max_seq_length", 10)
    new = write_rows("new.jsonl", [{"text": "the cat " * count} for count in (4, 5, 9)])
    err = cli("nlu", "predict", "model", new, "-o", "out.csv").err
    assert "Cut 2 of 3 texts to the first 8 tokens" in err


def test_examples_add_an_intent_for_one_run(cli, train, data):
    train(data)
    more = write_intents("more.jsonl", intents(8, topics={"4": ("yes", "no")}))
    [after] = predicted(cli, "model", ["a yes no"], "--examples", more)
    [before] = predicted(cli, "model", ["a yes no"])
    assert (after["intent"], after["out_of_scope"]) == ("4", False)
    assert before["intent"] != "4"
    assert before["out_of_scope"]


def test_map_names_a_teams_own_columns(cli, train):
    rows = [
        {"said": example.text, "topic": example.intent, "label": "x"} for example in intents(36)
    ]
    data = write_rows("own.jsonl", rows)
    assert "--map text=COLUMN" in train(data, status=2).err
    flags = ("--map", "text=said", "--map", "intent=topic", "--test_data_path", data, "--json")
    assert train(data, *flags).results[0]["value"] == 1
    Path("new.csv").write_text("message,text\nit rain fell,a dog cat\na yes no,a dog cat\n")
    more = write_intents("more.jsonl", intents(8, topics={"4": ("yes", "no")}))
    flags = ("--map", "text=message", "--examples", more)
    cli("nlu", "predict", "model", "new.csv", "-o", "out.jsonl", *flags)
    assert [row["intent"] for row in read_rows("out.jsonl")] == ["3", "4"]


@pytest.mark.parametrize(
    ("source", "mapping", "message"),
    [
        ("train.jsonl", "txt=text", "no field 'txt'"),
        ("train.jsonl", "intent=topic", "no column 'topic' for --map intent"),
        ("train.jsonl", "text", "FIELD=COLUMN"),
        ("hwu", "text=said", "not for hwu"),
        ("a_dials.json", "text=said", "not for dialogues"),
    ],
)
def test_a_bad_map_is_refused(train, data, source, mapping, message):
    assert message in train(source, "--map", mapping, status=2).err


def test_a_map_of_another_tasks_labels_is_refused(train, data):
    flags = ("--task", "slot", "--map", "intent=text")
    assert "--map intent does not apply" in train(data, *flags, status=2).err


@pytest.mark.parametrize("column", ["said", "text"])
def test_mlm_text_has_the_mapped_column_or_the_standard_one(column):
    data = write_rows(
        "own.jsonl", [{"said": example.text, "intent": example.intent} for example in intents(8)]
    )
    more = write_rows("more.jsonl", [{column: "it rained"}])
    corpus = gather(Sources(train=str(data), mlm=str(more), columns={"text": "said"}))
    assert corpus.mlm_texts == ["it rained"]


def test_repeating_a_frozen_recipe_is_said_to_change_nothing(train, data):
    assert "every seed gives the same" in train(data, "--repeat", 2).err


def test_run_pys_flags_and_a_checkpoint_without_its_vocabulary(cli, tiny, data):
    shutil.copytree(tiny.encoder, "convbert-dg", ignore=shutil.ignore_patterns("tok*", "vocab*"))
    words = json.loads(Path(tiny.encoder, "tokenizer.json").read_text())["model"]["vocab"]
    Path("vocab.txt").write_text("\n".join(words) + "\n")
    bare = cli("nlu", "train", data, "--model_name_or_path", "convbert-dg", "-o", "out", status=2)
    assert "--token_vocab_path" in bare.err
    test = intents(6, seed=1)
    flags = f"""--train_data_path {data} --val_data_path {data} --mlm_data_path {data}
        --test_data_path {write_intents("test.jsonl", test)} --token_vocab_path vocab.txt
        --train_batch_size 6 --grad_accum 1 --dropout 0.01 --num_epochs 8 --learning_rate 6e-3
        --model_name_or_path convbert-dg --task intent --do_lowercase --max_seq_length 50
        --mlm_pre --mlm_during --dump_outputs --adam_epsilon 1e-8 --max_grad_norm -1 --patience 5
        --weight_decay 0 --logging_steps 100 --device 0 --seed 33 --output_dir out --json"""
    found = cli("nlu", "train", *flags.split()).results
    assert [row["split"] for row in found] == ["validation", "test"]
    outputs = json.loads(Path("out/outputs.json").read_text())
    right = [intent == example.intent for intent, example in zip(outputs, test, strict=True)]
    assert found[1]["value"] == sum(right) / 6 > 0.8
    before = card("out")
    assert (before["options"]["seed"], before["options"]["max_grad_norm"]) == (33, -1)
    assert cli("nlu", "train", *flags.split(), "--num_epochs", 0).results == found
    assert card("out") == before


def test_a_model_is_replaced_only_on_request(train, data):
    train(data)
    before = card()
    assert "already holds this model" in train(data).err
    assert "--overwrite" in train(data, "--shots", 2, status=2).err
    assert card() == before
    train(data, "--shots", 2, "--overwrite")
    assert card()["training"]["examples"] == 6


def test_a_folder_may_refer_to_its_encoder(cli, train, data, tiny, monkeypatch):
    texts, flags = ["a cat", "yes no"], ("--model_name_or_path", "base", "--refer_to_encoder")
    shutil.copytree(tiny.encoder, "base")
    train(data)
    copied = predicted(cli, "model", texts)
    train(data, *flags, "--overwrite")
    assert {path.name for path in Path("model").iterdir()} == {"heads.safetensors", "nlu.json"}
    train(data, "--model_name_or_path", "model", output="second")
    monkeypatch.chdir("second")
    assert predicted(cli, "../model", texts) == predicted(cli, ".", texts) == copied
    arguments = ("nlu", "predict", "../model", "new.jsonl", "-o", "out.csv")
    shutil.rmtree("../base")
    assert "refers to the encoder" in cli(*arguments, status=2).err
    shutil.copytree(tiny.nli, "../base")
    assert "is not the encoder that" in cli(*arguments, status=2).err


def test_a_folder_cannot_refer_to_the_encoder_that_it_would_lose(train, data):
    train(data)
    flags = ("--model_name_or_path", "model", "--refer_to_encoder", "--overwrite")
    assert "outside the output folder" in train(data, *flags, status=2).err
    assert Path("model/encoder/config.json").exists()


def test_a_tuned_model_takes_its_threshold_from_validation_examples(cli, train, data):
    assert "--val_data_path" in train(data, *QUICK).err
    assert "out_of_scope" not in predicted(cli, "model", ["a cat"])[0]
    held_out = [*intents(60, seed=1), IntentExample("yes no", "unknown")]
    train(data, *QUICK, "--val_data_path", write_intents("val.jsonl", held_out), "--overwrite")
    assert card()["labels"]["held_out"] == 60
    marks = [
        row["out_of_scope"]
        for row in predicted(cli, "model", [example.text for example in held_out])
    ]
    assert sum(marks[:-1]) <= 3
    assert marks[-1]


def test_a_full_disk_leaves_the_old_model(cli, train, data, monkeypatch):
    def fill(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    train(data)
    before = predicted(cli, "model", ["a cat"])
    monkeypatch.setattr("safetensors.torch.save", fill)
    assert "No space" in train(data, "--shots", 2, "--overwrite", status=3).err
    assert predicted(cli, "model", ["a cat"]) == before


def test_mlm_during_gets_a_second_epoch_to_come_before():
    corpus = NluCorpus("slot", slots(2) * 20_000, [], [], [])
    assert [options_for(corpus, given).num_epochs for given in ({}, {"mlm_during": True})] == [1, 2]


def test_someone_elses_encoder_folder_is_left_alone(train, data):
    Path("model/encoder").mkdir(parents=True)
    assert "would be replaced" in train(data, status=2).err


def test_an_interrupted_command_goes_on(train, data, monkeypatch):
    monkeypatch.setattr(trainer, "_SECONDS_BETWEEN_SNAPSHOTS", 0)
    flags = (data, "--num_epochs", 1, "--val_data_path", data)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(trainer._Loop, "judge", interrupt)
        train(*flags, status=130)
    assert "going on from batch" in train(*flags).err
    assert {path.name for path in Path("model").iterdir()} == {
        "encoder",
        "heads.safetensors",
        "nlu.json",
    }


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("bankin", "Did you mean 'banking'"),
        ("absent.csv", "no such file"),
        ("", "Give one task or file"),
        ("train.jsonl --task verbs", "--task must be"),
        ("train.jsonl --shots 0", "--shots must be"),
        ("train.jsonl --repeat 0", "--repeat must be"),
        ("train.jsonl --learning_rate nan", "finite"),
        ("train.jsonl --dropout 1", "below 1"),
        ("train.jsonl --num_epochs 0", "there is none"),
        ("train.jsonl --dump_outputs", "needs --test_data_path"),
        ("train.jsonl --mlm_data_path train.jsonl", "needs --mlm_pre"),
        ("train.jsonl --mlm_pre --top_layers 0", "nothing to train"),
        ("train.jsonl --use_observers --max_seq_length 20", "no room"),
        ("train.jsonl --mlm_during --num_epochs 1", "between epochs"),
        ("train.jsonl --refer_to_encoder --num_epochs 1", "is for a frozen encoder"),
        ("train.jsonl --leak_labels", "is for the task 'state'"),
        ("slots.jsonl --example", "is for the task 'intent'"),
        ("slots.jsonl --shots 3", "not of intents"),
        ("one.jsonl", "two or more"),
    ],
)
def test_bad_requests_name_their_cause(train, data, flags, cause):
    write_slots("slots.jsonl", slots(3))
    write_intents("one.jsonl", [IntentExample("a cat", "pets")])
    assert cause in train(*flags.split(), status=2).err
    assert not Path("model/nlu.json").exists()


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("nlu.json", lambda text: text[:40], "damaged"),
        ("nlu.json", lambda text: text.replace(b'on": 1', b'on": 2'), "Upgrade sayso"),
        ("nlu.json", lambda text: text.replace(b'"1",', b""), "does not fit"),
        ("heads.safetensors", lambda content: content[:-1] + b"!", "not the file"),
    ],
)
def test_a_damaged_folder_is_refused(cli, train, data, name, damage, cause):
    train(data)
    path = Path("model", name)
    path.write_bytes(damage(path.read_bytes()))
    assert cause in cli("nlu", "predict", "model", data, "-o", "out.csv", status=2).err


@pytest.mark.parametrize("name", ["frozen", "tuned", "example", "slot", "top"])
def test_a_folder_of_format_1_still_predicts_as_it_did(cli, name):
    """Never regenerate these: add a folder for a new format."""
    expected = read_rows(FORMAT_1 / name / "predictions.jsonl")
    found = predicted(cli, FORMAT_1 / name, [row["text"] for row in expected])
    for row, before in zip(found, expected, strict=True):
        assert row.pop("confidence", 0) == pytest.approx(before.pop("confidence", 0), abs=1e-3)
        assert row == before


def test_a_folder_of_format_1_takes_more_examples_as_it_did(cli):
    """The confidences are those of the release that wrote the folder."""
    more = [{"text": text, "intent": "4"} for text in ("yes no yes", "no we yes")]
    flags = ("--examples", write_rows("more.jsonl", more))
    found = predicted(cli, FORMAT_1 / "frozen", ["yes no", "rain on the cat"], *flags)
    assert [row["intent"] for row in found] == ["4", "3"]
    assert [row["confidence"] for row in found] == pytest.approx([0.97367, 0.45003], abs=1e-3)


def test_a_run_has_the_identity_that_its_folder_of_format_1_stores():
    corpus = NluCorpus("slot", [SlotExample("at 6", (SlotSpan("time", 3, 4),), ())], [], [], [])
    options = NluOptions(model_name_or_path="m", num_epochs=1, learning_rate=0.1)
    assert run_identity(corpus, "folder@0", options) == "6d25b38f1ef52daf"


@pytest.fixture
def small_benchmark(monkeypatch, tiny):
    makers = {"hwu": intents, "dstc8": slots, "top": trees}

    def raw_splits(name):
        make = makers[name]
        return {"train": make(60), "few-shot": make(30), "validation": [], "test": make(3, seed=1)}

    monkeypatch.setattr(benchmark, "raw_splits", raw_splits)
    monkeypatch.setattr(benchmark.spans, "from_record", lambda example: example)
    words = json.loads(Path(tiny.encoder, "tokenizer.json").read_text())["model"]["vocab"]
    Path("vocab.txt").write_text("\n".join(words) + "\n")
    monkeypatch.setattr(pieces, "_vocabulary", lambda: Path("vocab.txt"))


def test_submit_writes_the_leaderboards_forms(cli, train, small_benchmark):
    train("hwu", output="models/a")
    train("dstc8", *QUICK, output="models/b")
    train(write_rows("t.jsonl", [{"tree": text} for text in tree_texts(40)]), *QUICK, output="own")
    assert "TASK=own" in cli("nlu", "submit", "own", "-o", "all.json", status=2).err
    assert "which hwu is not" in cli("nlu", "submit", "hwu=own", "-o", "all.json", status=2).err
    assert "lacks 'banking'" in cli("nlu", "submit", "models", "top=own", "-o", "all.json").err
    found = json.loads(Path("all.json").read_text())
    assert found["hwu"] == ["1", "2", "3"]
    # The leaderboard loses a word that a full stop follows, so of "six days." it keeps "six".
    six = len(slots(3, seed=1)[1].text.split()) - 2
    assert found["dstc8"] == [[], [f"stay:{six}-{six + 1}"], []]
    assert found["top"] == [[example.intent, list(example.tags)] for example in trees(3, seed=1)]


def test_a_few_shot_submission_takes_five_few_shot_runs(cli, train, small_benchmark):
    train("hwu", "--shots", 10, "--repeat", 5, output="few")
    assert [card(f"few/seed-{seed}")["options"]["seed"] for seed in range(5)] == [*range(5)]
    cli("nlu", "submit", "few", "--few", "-o", "few.json")
    assert json.loads(Path("few.json").read_text()) == {"hwu": [["1", "2", "3"]] * 5}
    train("hwu", output="full")
    train(write_intents("own.jsonl", intents(4, topics={"x": "ab", "y": "cd"})), output="own")
    for arguments, cause in (
        ("few", "5 models"),
        ("hwu=own", "knows none of that task's intents"),
        ("few/seed-0 --few", "1 model"),
        ("few few/seed-0 --few", "twice"),
        ("full --few", "more than the few-shot split"),
    ):
        assert cause in cli("nlu", "submit", *arguments.split(), "-o", "x.json", status=2).err


@pytest.mark.parametrize("shots", [5, 10])
def test_shots_are_dialoglues_own_splits(shared_data, shots):
    lines = (shared_data / f"dialoglue/clinc/splits/train_{shots}/seq.in").read_text().splitlines()
    found = gather(Sources(train="clinc", shots=shots)).train
    assert [parse.text.lower().split() for parse in found] == [line.split() for line in lines]


def test_mlm_text_comes_from_lines_tables_or_the_pool(data, monkeypatch):
    monkeypatch.setattr(benchmark, "pooled_texts", lambda: ["a", "b"])
    Path("lines.txt").write_text("a\n\nb\n")
    Path("table.csv").write_text("text\na\nb\n")
    for name in ("lines.txt", "table.csv", "pooled"):
        assert gather(Sources(train=data, mlm=name)).mlm_texts == ["a", "b"]
