"""Each fault is caused for real: files stay whole, finished work is kept, a message says why."""

import errno
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import pytest
from support.processes import (
    GATED,
    HEEDS_CTRL_C,
    NUMBERS,
    SAYSO,
    closed_port,
    computed,
    has_ended,
    started,
    wait_for,
    wait_until_at_rest,
)
from support.reading import load_rows, save, save_rows
from support.running import forget_plugins, python, replies, saying

import sayso
from sayso.io.atomic import atomic_writer, write_text
from sayso.models.locate import locate

GATED_RUN = ["score", "in.jsonl", "--plugin", "gated.py", "-m", "gated", "-o", "out.jsonl"]
KILLED_WHILE_WRITING = """
import os, pathlib, sayso.io.atomic
with sayso.io.atomic.atomic_writer(pathlib.Path("out.csv")) as stream:
    stream.write(b"half" * 10_000)
    os.kill(os.getpid(), 9)
"""
INTERRUPTED_BY_END_OF_INPUT = """
import _thread, os, threading
threading.Thread(target=lambda: (os.read(0, 1), _thread.interrupt_main()), daemon=True).start()
"""


@pytest.fixture
def gated(monkeypatch):
    forget_plugins(monkeypatch)
    save_rows("in.jsonl", saying(*map(str, NUMBERS)))
    save("gated.py", GATED)
    return save("gate", "")


def cached_scores():
    with closing(sqlite3.connect("cache/scores.sqlite")) as connection:
        return connection.execute("SELECT count(*) FROM scores").fetchone()[0]


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_kill_and_ctrl_c(cli, gated, workers, stop, status):
    save("out.jsonl", "earlier")
    command = [*GATED_RUN, "--workers", workers]
    with started(HEEDS_CTRL_C + SAYSO, *command, start_new_session=True) as run:
        wait_until_at_rest()
        wait_for(cached_scores)
        children = psutil.Process(run.pid).children()
        os.killpg(run.pid, stop)  # As a terminal does it.
        said = run.communicate(timeout=60)[1]
    assert (run.returncode, "Traceback" in said) == (status, False)
    assert len(children) >= workers if workers > 1 else not children  # loky has helpers too.
    wait_for(lambda: all(map(has_ended, children)))
    assert Path("out.jsonl").read_text() == "earlier"

    kept, before = cached_scores(), len(computed())
    gated.unlink()
    cli(*GATED_RUN)
    assert len(computed()) - before == len(NUMBERS) - kept
    assert [row["gated"] for row in load_rows("out.jsonl")] == NUMBERS


def test_a_ctrl_c_that_wakes_no_thread_still_ends_the_run(gated):
    """`interrupt_main` acts as a signal does that arrives just before the run starts to wait."""
    code = HEEDS_CTRL_C + INTERRUPTED_BY_END_OF_INPUT + SAYSO
    with started(code, *GATED_RUN, "--workers", 2, stdin=subprocess.PIPE) as run:
        wait_until_at_rest()
        said = run.communicate(timeout=60)[1]
    assert (run.returncode, "Interrupted." in said) == (130, True)


def test_a_kill_while_writing_leaves_the_old_file_and_the_next_run_tidies_up():
    path = save("out.csv", "earlier")
    assert python("-c", KILLED_WHILE_WRITING).returncode == -signal.SIGKILL
    assert (path.read_text(), len(list(Path().iterdir()))) == ("earlier", 2)
    with atomic_writer(path) as slower:
        slower.write(b"last" * 10_000)
        write_text(path, "first")
    assert (path.read_text()[:4], list(Path().iterdir())) == ("last", [path])


def test_two_processes_share_a_new_cache(gated):
    with ExitStack() as stack:
        runs = [stack.enter_context(started(SAYSO, *GATED_RUN[:-1], f"{n}.jsonl")) for n in "ab"]
        wait_for(lambda: len(list(Path().glob("*.waiting"))) == 2)
        gated.unlink()
        assert ["cache" in run.communicate(timeout=60)[1] for run in runs] == [False, False]
    assert [[row["gated"] for row in load_rows(f"{n}.jsonl")] for n in "ab"] == [NUMBERS] * 2
    assert cached_scores() == len(NUMBERS)


def test_a_cache_that_stays_locked_is_passed_over(cli, monkeypatch):
    monkeypatch.setattr("sayso.scoring.cache.LOCK_SECONDS", 0.05)
    cli("score", replies(), "-m", "length")
    with closing(sqlite3.connect("cache/scores.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "Another program holds it" in cli("score", replies(), "-m", "length").err


def with_room_for(size, *arguments):
    """Run with the system refusing to let any file grow beyond a size."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return python("-B", "-m", "sayso", *arguments, preexec_fn=limit)


@pytest.mark.parametrize(
    ("rows", "room", "said"),
    [
        (100, 1000, "out.csv could not be written (File too large). It was left as it was. Free"),
        (2, 300, "out.csv.sayso.json could not be written"),
        (12_000, 30_000, "set TMPDIR"),
    ],
    ids=["output", "sidecar", "scores"],
)
def test_a_full_disk_leaves_the_output_and_its_sidecar_as_they_were(rows, room, said):
    save_rows("in.jsonl", saying(*(f"reply number {n}" for n in range(rows))))
    earlier = [save(name, "earlier") for name in ("out.csv", "out.csv.sayso.json")]
    finished = with_room_for(room, "score", "in.jsonl", "-m", "length", "-o", "out.csv")
    assert (finished.returncode, said in finished.stderr) == (3, True), finished.stderr
    assert [path.read_text() for path in earlier] == ["earlier"] * 2
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("name", ["out.jsonl.gz", "out.parquet", "out.xlsx"])
def test_a_full_disk_in_the_other_formats_keeps_the_scores(cli, name, monkeypatch):
    opened = Path.open

    def full(path, *arguments, **options):
        return opened(
            *((Path("/dev/full"), "wb") if path.suffix == ".part" else (path, *arguments))
        )

    if not Path("/dev/full").exists():
        pytest.skip("needs Linux")
    given = save_rows("in.jsonl", saying(*(os.urandom(200).hex() for _ in range(100))))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", full)
        said = cli("score", given, "-m", "length", "-o", name, status=3).err
    assert "No space left on device" in said
    assert (Path(name).exists(), cached_scores()) == (False, 100)


def test_a_cache_that_fills_the_disk_stays_usable(cli):
    cli("score", replies(), "-m", "length")
    save_rows("in.jsonl", saying(*map(str, range(2000))))
    finished = with_room_for(40_000, "score", "in.jsonl", "-m", "length")
    assert (finished.returncode, "space, or set SAYSO_CACHE_DIR" in finished.stderr) == (0, True)
    assert 4 <= cached_scores() < 2000
    assert "cache" not in cli("score", "in.jsonl", "-m", "length").err


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("model.safetensors", lambda data: data[:-1]),
        ("model.safetensors", lambda data: b""),
        ("model.safetensors", lambda data: b"version https://git-lfs.github.com/spec/v1"),
        ("config.json", lambda data: data[:20]),
        ("tokenizer.json", lambda data: data[:20]),
        ("model.safetensors.index.json", lambda data: b"{"),
    ],
)
def test_a_damaged_model_file_is_named(cli, tiny, name, damage):
    path = shutil.copytree(tiny.encoder, Path("encoder")) / name
    path.write_bytes(damage(path.read_bytes() if path.exists() else b""))
    said = cli("score", replies(), "-m", "bertscore:model=encoder", status=2).err
    assert f"{name} is damaged" in said


def test_a_damaged_download_of_a_model_says_what_to_delete(tiny, monkeypatch):
    stored = Path("hub/models--owner--model").resolve()
    weights = shutil.copytree(tiny.encoder, stored / "snapshots" / ("a" * 40)) / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:5000])
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(stored.parent))
    with pytest.raises(sayso.SaysoError, match=f"damaged. Delete the folder {stored},"):
        locate(f"owner/model@{'a' * 40}")


def test_an_unreachable_hub():
    with closed_port() as port:
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HUB_CACHE": "hub", "HF_HOME": "hub"}
        env |= {"SAYSO_OFFLINE": "", "HF_HUB_OFFLINE": "0", "no_proxy": "*", "NO_PROXY": "*"}
        finished = python("-c", SAYSO, "score", replies(), "-m", "bertscore:model=a/b", env=env)
    assert finished.returncode == 3
    assert "the hub could not be reached" in finished.stderr.splitlines()[-1]
    assert "hf download a/b" in finished.stderr


def test_a_disk_that_fills_during_a_models_download_is_not_blamed_on_the_hub(monkeypatch):
    def download(*arguments, **options):
        raise OSError(errno.ENOSPC, "Full")

    monkeypatch.delenv("SAYSO_OFFLINE")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    with pytest.raises(sayso.SaysoError, match="disk filled up"):
        locate("example/not-on-disk")


@pytest.mark.parametrize("failure", ["1 / 0", "exit(1)"])
def test_a_plugin_that_breaks_midway_costs_no_other_metric_its_work(cli, failure, monkeypatch):
    forget_plugins(monkeypatch)
    code = f"import sayso\nfrom sys import exit\n@sayso.register\ndef broken(response): {failure}"
    flags = ["--plugin", save("my.py", code), "-m", "length,broken", "-o", save("out.csv", "old")]
    given = save_rows("in.jsonl", saying(*map(str, range(1000))))
    assert "The metric broken failed" in cli("score", given, *flags, status=3).err
    assert (Path("out.csv").read_text(), cached_scores()) == ("old", 1000)
