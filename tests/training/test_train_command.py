import json
import shlex
import shutil
from pathlib import Path

import pytest
import transformers
from support.scoring import values
from support.tiny_training import corpus_rows, write_corpus

import sayso
from sayso.errors import InputError
from sayso.models.locate import locate
from sayso.models.weights import fingerprint
from sayso.training import run
from sayso.training.job import HeldOutResult, Trained

ROWS = corpus_rows(4)


@pytest.fixture
def train(cli, tiny):
    corpus = write_corpus(Path("chats.jsonl"))

    def command(*flags, metric=f"bert-ruber:model={tiny.encoder}", **expected):
        return cli("train", metric, "--corpus", corpus, "--epochs", 2, *flags, **expected)

    return command


def scores(folder):
    return values(f"bert-ruber:weights={folder}", ROWS)


def card(folder):
    return json.loads(Path(folder, "card.json").read_text())


@pytest.mark.parametrize(
    ("statistic", "value", "n", "expected"),
    [
        ("accuracy", 0.9, 100, []),
        ("accuracy", 0.9, 6, ["only 6 cases"]),
        ("accuracy", 0.5, 100, ["no better than chance at 'task'"]),
        ("perplexity", 0.4, 100, []),
        ("perplexity", 0.9, 100, ["no better than chance"]),
    ],
)
def test_a_useless_or_barely_checked_fit_is_pointed_out(
    train, monkeypatch, statistic, value, n, expected
):
    trained = Trained({}, [HeldOutResult("task", statistic, value, 0.5, n)])
    monkeypatch.setattr(run, "_recipe", lambda name: lambda metric, job: trained)
    notices = train("-o", "a", "--json").json["notices"]
    assert len(notices) == len(expected)
    assert all(part in notice for part, notice in zip(expected, notices, strict=True))


def test_the_cards_command_rebuilds_the_weights_and_the_seed_changes_them(train, cli):
    [result, *_] = train("-o", "a", "--seed", 3, "--json").results
    assert {"metric", "task", "statistic", "value", "chance", "n", "low", "high"} == result.keys()
    assert sorted(path.suffix for path in Path("a").iterdir()) == [".json", ".safetensors"]
    cli(*shlex.split(card("a")["command"])[1:])
    assert card("DIR")["files"] == card("a")["files"]
    train("-o", "b", "--seed", 4)
    assert scores("a") == scores("DIR") != scores("b")


def test_an_interrupted_run_goes_on_to_the_same_weights(train, monkeypatch):
    train("-o", "whole")
    with monkeypatch.context() as patch:
        patch.setattr(run, "save_weights", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        train("-o", "broken", status=130)
    with pytest.raises(InputError, match="finished writing"):
        scores("broken")
    monkeypatch.setattr("torch.Tensor.backward", lambda _: pytest.fail("trained again"))
    train("-o", "broken")
    assert card("broken")["files"] == card("whole")["files"]


def test_weights_are_replaced_only_when_asked_and_never_answered_from_the_cache(train):
    train("-o", "a")
    before = scores("a")
    assert "--overwrite" in train("-o", "a", "--seed", 1, status=2).err
    assert scores("a") == before
    train("-o", "a", "--seed", 1, "--overwrite")
    assert scores("a") != before


@pytest.mark.parametrize(
    ("metric", "flags", "said"),
    [
        ("rougeL", [], "nothing to train"),
        ("rubber", [], "Did you mean 'ruber'"),
        ("ruber:weights=old", [], "Leave those out"),
        ("ruber", ["--examples", 0], "--examples must be at least"),
        ("ruber", ["--corpus", "absent.csv"], "absent.csv"),
        ("quality", ["--human", "stars"], "no column 'stars'"),
    ],
)
def test_a_bad_request_leaves_nothing_behind(train, metric, flags, said):
    assert said in train("-o", "a", *flags, metric=metric, status=2).err
    assert not Path("a").exists()


@pytest.fixture
def folder(trained):
    return Path(shutil.copytree(trained("bert-ruber").partition("weights=")[2], "copy"))


def test_weights_refuse_another_model_but_not_a_copy_of_their_own(folder, tiny):
    shutil.copytree(tiny.encoder, "moved")
    assert values(f"bert-ruber:weights={folder}:model=moved", ROWS) == scores(folder)
    with pytest.raises(InputError, match="would give meaningless scores"):
        sayso.score(ROWS, f"bert-ruber:weights={folder}:model={tiny.masked_lm}")
    with pytest.raises(InputError, match="holds weights for bert-ruber, not pone"):
        sayso.score(ROWS, f"pone:weights={folder}")


@pytest.mark.parametrize(
    ("pattern", "change", "said"),
    [
        ("*.safetensors", lambda data: data[:-1] + bytes([data[-1] ^ 1]), "not the file"),
        ("card.json", lambda data: data[:40], "damaged"),
        ("card.json", lambda data: data.replace(b'"files"', b'"x"'), "no valid 'files'"),
        (
            "card.json",
            lambda data: data.replace(b'format_version": 1', b'format_version": 9'),
            "Upgrade",
        ),
    ],
)
def test_a_damaged_folder_is_refused(folder, pattern, change, said):
    path = next(folder.glob(pattern))
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(InputError, match=said):
        scores(folder)


def test_a_model_is_known_by_its_layers_and_not_by_its_head(tiny):
    model = transformers.AutoModel.from_pretrained(tiny.masked_lm)
    shutil.copytree(tiny.masked_lm, "again")
    model.save_pretrained("again")
    assert fingerprint(locate("again")) == fingerprint(locate(tiny.masked_lm))
    model.encoder.layer[-1].output.dense.weight.data += 0.01
    model.save_pretrained("again")
    assert fingerprint(locate("again")) != fingerprint(locate(tiny.masked_lm))


def test_other_files_in_the_folder_are_left_alone(train):
    Path("a/unfinished").mkdir(parents=True)
    Path("a/head.safetensors").write_text("mine")
    assert "--overwrite" in train("-o", "a", status=2).err
    Path("a/head.safetensors").rename("a/unfinished/notes")
    train("-o", "a")
    assert Path("a/unfinished/notes").read_text() == "mine"


def test_bench_says_when_the_corpus_was_not_checked(train, request):
    train("-o", "a")
    request.getfixturevalue("shared_data")
    result = sayso.bench("grade-empathetic", "bert-ruber:weights=a", sample=5, resamples=2)
    assert any("not checked for overlap" in one for one in result.to_dict()["notices"])
