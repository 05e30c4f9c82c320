"""`sayso data`: listing, fetching from a server on loopback, and exporting."""

import csv
import hashlib
import json
import re
from pathlib import Path

import pytest
from support.public_data import declare, forget_datasets_afterwards, put
from support.served import serving

import sayso
from sayso import DataFile, Dataset
from sayso.datasets.catalogue import DATASETS, SUITES
from sayso.io import download

CONTENT = b'[{"response": "hello", "label": 1}]'
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()
UNSEEN = {"dstc6", "true-mnbm", "true-fever", "true-vitaminc"}


def read(paths):
    return json.loads(paths[0].read_bytes())


@pytest.fixture
def served(monkeypatch):
    """The address of the server, and what it was asked for."""
    monkeypatch.delenv("SAYSO_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "RETRIES", 0)
    with serving({"/rows": CONTENT, "/changed": b"[]"}) as server:
        yield server


def offer(monkeypatch, url, name="mine", **declared):
    files = [DataFile(f"{name}/rows.json", url, CHECKSUM)]
    return declare(monkeypatch, name, files=files, load=read, **declared)


def stored():
    return [path.as_posix() for path in Path("data").rglob("*") if path.is_file()]


def test_a_plugins_set_is_fetched_once(cli, served, monkeypatch):
    address, asked = served
    forget_datasets_afterwards(monkeypatch)
    Path("mine.py").write_text(
        "import json, sayso\n"
        f"file = sayso.DataFile('mine/rows.json', '{address}/rows', '{CHECKSUM}')\n"
        "load = lambda paths: json.loads(paths[0].read_text())\n"
        "sayso.register(sayso.Dataset(name='mine', files=[file], load=load, human='label'))\n"
    )
    [fetched] = cli("data", "fetch", "mine", "--plugin", "mine.py", "--json").results
    assert Path(fetched["files"][0]).read_bytes() == CONTENT
    assert sayso.load_dataset("mine") == json.loads(CONTENT)
    assert (asked, stored()) == (["/rows"], ["data/mine/rows.json"])


@pytest.mark.parametrize(("path", "cause"), [("/changed", "checksum"), ("/gone", "404")])
def test_a_failed_download_leaves_nothing(cli, served, monkeypatch, path, cause):
    offer(monkeypatch, served[0] + path)
    assert cause in cli("data", "fetch", "mine", status=3).err
    assert stored() == []


def test_one_failure_does_not_stop_the_other_downloads(cli, served, monkeypatch):
    offer(monkeypatch, served[0] + "/gone", "lost")
    offer(monkeypatch, served[0] + "/rows")
    assert "Could not get lost." in cli("data", "fetch", "lost", "mine", status=3).err
    assert stored() == ["data/mine/rows.json"]


def test_a_fallback_is_fetched_when_the_first_copy_is_gone(served, monkeypatch):
    raw = offer(monkeypatch, served[0] + "/rows", "raw")
    offer(monkeypatch, served[0] + "/gone", fallback=raw)
    assert sayso.load_dataset("mine") == json.loads(CONTENT)
    assert served[1] == ["/gone", "/rows"]


def test_offline_asks_for_nothing(cli, served, monkeypatch):
    offer(monkeypatch, served[0] + "/rows")
    monkeypatch.setenv("SAYSO_OFFLINE", "1")
    assert "SAYSO_OFFLINE is set" in cli("data", "fetch", "mine", status=3).err
    assert served[1] == []


def test_a_damaged_file_is_refused_and_kept(cli):
    path = put("usr/tc_usr_data.json", "[]")
    assert "checksum" in cli("data", "fetch", "usr-topicalchat", status=2).err
    assert path.read_text() == "[]"


def test_a_file_to_get_by_hand_comes_with_instructions(cli):
    error = cli("data", "fetch", "dstc6", status=2).err
    assert "dstc6/human_rating_scores.txt" in error
    assert "dstc6_t2_evaluation.tgz" in error


def test_a_file_without_rows_is_an_error():
    put("true/fever.csv", ",grounding,generated_text,label\n")
    with pytest.raises(sayso.SaysoError, match="no rows"):
        sayso.load_dataset("true-fever")


@pytest.mark.parametrize(
    ("name", "path", "cause"),
    [("true", "a", "suite"), ("dstc9", "a", "built-in"), ("mine", "../a", "data folder")],
)
def test_bad_declarations_are_refused(name, path, cause):
    with pytest.raises(sayso.SaysoError, match=cause):
        sayso.register(Dataset(name=name, files=[DataFile(path)], load=read, human="label"))


def test_the_list_marks_what_has_not_been_seen(cli):
    put("true/fever.csv", "")
    lines = {line.split(" ")[0]: line for line in cli("data", "list").out.splitlines()}
    assert {name for name in lines if "Not yet checked on the real file" in lines[name]} == UNSEEN
    assert {name for name in lines if "No checksum" in lines[name]} == UNSEEN
    raw_unseen = {name for name in lines if "raw sources is unchecked" in lines[name]}
    assert raw_unseen == {"true-frank", "true-summeval", "true-dialfact"}
    assert [name for name in lines if "on disk" in lines[name]] == ["true-fever"]
    excerpts = {"summeval", "aggrefact-sample", "ragtruth-qa", "ragtruth-summary"}
    assert {name for name in lines if "Excerpt" in lines[name]} == excerpts


def test_every_seen_file_is_pinned_and_every_set_credited(cli):
    entries = cli("data", "list", "--json").results
    assert {name for suite in SUITES.values() for name in suite} <= {
        entry["name"] for entry in entries
    }
    for entry in entries:
        assert all(entry[key] for key in ("citation", "licence", "description"))
        for file in entry["files"] if entry["name"] not in UNSEEN else []:
            assert re.match(r"https://.*/[0-9a-f]{40}/", file["url"])
            assert re.fullmatch(r"[0-9a-f]{64}", file["sha256"])


def test_the_manual_lists_every_set():
    manual = (Path(__file__).parents[2] / "docs/reference.md").read_text("utf-8")
    assert [dataset.name for dataset in DATASETS.all() if f"`{dataset.name}`" not in manual] == []


def test_a_true_set_exports_both_names_and_scores_without_a_map(cli):
    put("true/fever.csv", ",grounding,generated_text,label\n0,a b,a b,1\n1,a b,c,0\n")
    cli("data", "export", "true-fever", "-o", "out.csv")
    first = next(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert first == dict.fromkeys(["source", "response", "grounding", "generated_text"], "a b") | {
        "label": "1"
    }
    assert cli("score", "out.csv", "-m", "token-f1", "--json").results[0]["value"] == 0.5


@pytest.mark.parametrize(
    ("name", "output", "cause"),
    [
        ("true-fever", "data/true/fever.csv", "input"),
        ("true-fever", "out.doc", "extension"),
        ("true", "out.csv", "is a suite"),
        ("true-fevr", "out.csv", "true-fever"),
    ],
)
def test_bad_exports(cli, name, output, cause):
    content = ",grounding,generated_text,label\n0,a,b,1\n"
    path = put("true/fever.csv", content)
    assert cause in cli("data", "export", name, "-o", output, status=2).err
    assert path.read_text() == content
