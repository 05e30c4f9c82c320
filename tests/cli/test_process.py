"""What only a process of its own can show: imports, side effects, pipes and missing extras."""

import json
import os
from pathlib import Path

import pytest
from support.reading import save, save_rows
from support.running import REPLIES, python, replies

HEAVY = {"torch", "scipy", "matplotlib", "transformers", "pandas"}
EXTRAS = [
    "torch",
    "transformers",
    "huggingface_hub",
    "safetensors",
    "pandas",
    "pyarrow",
    "openpyxl",
]
WITHOUT_EXTRAS = f"""
import contextlib, io, json, sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {EXTRAS} else find(name, *rest)
from sayso.cli.main import main
for command in sys.argv[1:]:
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main(command.split())
        except SystemExit as stop:
            status = stop.code
    print(json.dumps([status, out.getvalue(), err.getvalue()]))
"""
WITHOUT_NETWORK = """
import os, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
from sayso.cli.main import main
main()
"""


@pytest.mark.parametrize("arguments", [["-c", "import sayso"], ["-m", "sayso", "--help"]], ids=str)
def test_starting_loads_nothing_heavy_and_writes_nothing(arguments, tmp_path):
    finished = python("-X", "importtime", *arguments, env={"HOME": str(tmp_path)})
    loaded = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert finished.returncode == 0
    assert "sayso.errors" in loaded
    assert not loaded & HEAVY
    assert not list(tmp_path.iterdir())


def test_overlap_metrics_need_no_network_no_home_and_no_utf8_locale(monkeypatch):
    for variable in ("SAYSO_CACHE_DIR", "SAYSO_OFFLINE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(variable, raising=False)
    # Not even the root user can make a folder below a file.
    env = {"HOME": str(save("home", "").resolve()), "LC_ALL": "C", "PYTHONUTF8": "0"}
    given = save("in.csv", REPLIES.replace(",b,", ",б,"))
    metrics = "bleu,rougeLsum:stem=true,meteor"
    finished = python(
        "-c", WITHOUT_NETWORK, "score", given, "-m", metrics, "-o", "out.csv", env=env
    )
    assert finished.returncode == 0, finished.stderr
    assert "Going on without the score cache" in finished.stderr
    assert ",б," in Path("out.csv").read_text("utf-8")


def test_without_the_extras():
    save_rows("in.jsonl", [{"response": "a b", "source": "a c"}])
    save("in.xlsx", b"PK\x03\x04")
    save("in.parquet", b"PAR1")
    replies()
    expected = {
        "score in.jsonl --json": (0, "sayso[models]"),
        "score in.jsonl -m faithfulness": (2, "sayso[models]"),
        "score in.xlsx": (2, "sayso[tables]"),
        "score in.parquet": (2, "sayso[tables]"),
        "score in.jsonl -m length -o out.xlsx": (2, "sayso[tables]"),
        "meta replies.csv --human rating -m rouge1": (0, ""),
        "metrics faithfulness": (0, ""),
    }
    finished = python("-c", WITHOUT_EXTRAS, *expected)
    runs = [json.loads(line) for line in finished.stdout.splitlines()]
    for (status, said), (actual, _, err) in zip(expected.values(), runs, strict=True):
        assert (actual, said in err) == (status, True), err
    fallback = json.loads(runs[0][1])["results"][0]
    assert fallback["metric"] == "token-f1:against=source"


def test_a_file_on_standard_input_is_not_replaced():
    with replies().open() as stream:
        finished = python("-m", "sayso", "score", "-", "-o", "replies.csv", stdin=stream)
    assert (finished.returncode, Path("replies.csv").read_text()) == (2, REPLIES)


@pytest.mark.parametrize("form", [[], ["--json"]], ids=str)
def test_a_closed_pipe_ends_the_run_quietly(form):
    reading, writing = os.pipe()
    os.close(reading)
    finished = python("-m", "sayso", "score", replies(), "-m", "length", *form, stdout=writing)
    os.close(writing)
    assert (finished.returncode, "error" in finished.stderr.lower()) == (141, False)
