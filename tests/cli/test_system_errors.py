"""Failures of the disk, the file system and the cluster end in one clear line."""

import resource
import subprocess
from pathlib import Path

import pytest
from support.processes import GATED, NUMBERS, SAYSO, Cluster, started, waiting_process
from support.reading import save, save_rows
from support.running import python, replies, saying


def with_room_for(size, *arguments, **options):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return python("-B", "-m", "sayso", *arguments, preexec_fn=limit, **options)


def only_error(text):
    assert "Traceback" not in text
    assert "Exception" not in text
    [line] = [line for line in text.splitlines() if line.startswith("error:")]
    assert text.endswith(line + "\n")
    return line


@pytest.mark.parametrize("lxml", ["True", "False"])
@pytest.mark.parametrize(("rows", "room"), [(1000, 50_000), (10, 1000)], ids=["midway", "at last"])
def test_a_full_disk_while_a_workbook_is_built(rows, room, lxml):
    save_rows("in.jsonl", saying(*["a reply"] * rows))
    earlier = save("out.xlsx", "earlier")
    command = ("score", "in.jsonl", "-m", "length", "--no-cache", "-o", "out.xlsx")
    finished = with_room_for(room, *command, env={"OPENPYXL_LXML": lxml})
    assert finished.returncode == 3
    assert "the workbook could not be written" in only_error(finished.stderr)
    assert earlier.read_text() == "earlier"


def test_a_full_disk_while_standard_input_is_copied():
    finished = with_room_for(1000, "score", "-", "-m", "length", input="response\n" + "a\n" * 999)
    assert finished.returncode == 3
    assert "standard input could not be written" in only_error(finished.stderr)
    assert "TMPDIR" in finished.stderr


@pytest.mark.parametrize(
    "option", [("-o", "loop.csv"), ("--html", "loop.csv/page.html"), ("--plots", "loop.csv")]
)
def test_an_output_behind_a_loop_of_links(cli, option):
    Path("loop.csv").symlink_to("loop.csv")
    said = only_error(cli("score", replies(), "-m", "length", *option, status=2).err)
    assert "symbolic links form a loop" in said


def test_a_lost_scheduler(tmp_path):
    save("gated.py", GATED)
    save("gate", "")
    save_rows("in.jsonl", saying(*map(str, NUMBERS)))
    with Cluster(tmp_path) as cluster:
        command = ["score", "in.jsonl", "--plugin", "gated.py", "-m", f"gated:folder={tmp_path}"]
        command += ["--scheduler", cluster.with_workers(1).address]
        with started(SAYSO, *command, stdout=subprocess.DEVNULL) as run:
            waiting_process()
            cluster.scheduler.kill()
            said = run.communicate(timeout=100)[1]
    assert run.returncode == 3
    assert f"scheduler at {cluster.address} was lost" in only_error(said)
