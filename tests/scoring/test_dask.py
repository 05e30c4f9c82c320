"""`--scheduler`: a real Dask scheduler and two workers, on loopback."""

import os
import shutil
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client
from support.processes import (
    GATED,
    HEEDS_CTRL_C,
    NUMBERS,
    SAYSO,
    Cluster,
    closed_port,
    computed,
    started,
    wait_for,
    wait_until_at_rest,
    waiting_process,
)
from support.reading import save, save_rows
from support.running import column, forget_plugins, replies, saying

import sayso
from sayso import SaysoError
from sayso.cli.plugins import load_plugin

ROWS = [{"response": f"the cat sat {n}", "reference": f"a cat {n % 5} sat"} for n in range(60)]


@pytest.fixture(scope="module")
def running_cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(running_cluster, monkeypatch):
    forget_plugins(monkeypatch)
    monkeypatch.setattr("sayso.scoring.workers.dask_pool.SECONDS_BETWEEN_COUNTS", 0.2)
    return running_cluster


def gated_run(cluster):
    load_plugin(save(cluster.client_only / "gated.py", GATED))
    Path("gate").touch()
    rows, metric = saying(*map(str, NUMBERS)), f"gated:folder={Path.cwd()}:as=gated"
    return lambda: sayso.score(rows, metric, scheduler=cluster.address)


def test_a_run_waits_for_workers_and_equals_the_local_one(cluster, caplog):
    metrics = ["chrf", "rouge1", lambda response: len(response)]
    with ThreadPoolExecutor() as threads:
        run = threads.submit(sayso.score, ROWS, metrics, scheduler=cluster.address, cache=False)
        if not cluster.workers:
            wait_for(lambda: "Waiting for workers" in caplog.text or run.done())
        cluster.with_workers(2)
        there, here = run.result(), sayso.score(ROWS, metrics, cache=False)
    assert (there.rows, there.results) == (here.rows, here.results)


def test_a_plugin_travels_with_its_files_and_an_edit_takes_effect(cli, cluster, monkeypatch):
    code = "import sayso, its_helper\n@sayso.register\ndef fixed(response): return its_helper.N"
    flags = ["--plugin", save(cluster.with_workers(2).client_only / "mine.py", code), "-m", "fixed"]
    for value in (7, 700):
        save(cluster.client_only / "its_helper.py", f"N = {value}")
        monkeypatch.delitem(sys.modules, "its_helper", raising=False)
        finished = cli("score", replies(), *flags, "--scheduler", cluster.address, "--json")
        assert finished.results[0]["value"] == value


def test_a_worker_that_lacks_a_file_or_has_another_sayso_says_so(cli, cluster, monkeypatch):
    code = "import sayso\nopen(__file__ + '.txt').close()\n@sayso.register\ndef one(response): 1"
    save(cluster.client_only / "reads.py.txt", "")
    plugin = save(cluster.with_workers(2).client_only / "reads.py", code)
    command = ["score", replies(), "--plugin", plugin, "-m", "one", "--scheduler", cluster.address]
    assert "could not load the metric one (FileNotFoundError" in cli(*command, status=2).err
    monkeypatch.setattr("sayso.scoring.workers.dask_pool.__version__", "0.0.0")
    assert "Install sayso 0.0.0 on it" in cli(*command, status=2).err


def test_a_failed_run_ends_its_threads_before_dask_stops_their_event_loop(cluster, monkeypatch):
    """Otherwise one of them may wait for ever, and the run with it."""
    address, earlier, alive = cluster.with_workers(2).address, set(threading.enumerate()), []

    class Watched(Client):
        def close(self, **options):
            names = [thread.name for thread in set(threading.enumerate()) - earlier]
            alive.append([name for name in names if name.startswith("sayso")])
            super().close(**options)

    monkeypatch.setattr("distributed.Client", Watched)
    monkeypatch.setattr("sayso.scoring.workers.dask_pool.__version__", "0.0.0")
    with pytest.raises(SaysoError, match="Install sayso"):
        sayso.score(ROWS, "chrf", scheduler=address, cache=False)
    assert alive[0] == []


def test_ctrl_c_ends_a_run_whose_scheduler_no_longer_answers(cluster):
    rows = save_rows("in.jsonl", saying(*map(str, NUMBERS)))
    plugin = save(cluster.with_workers(2).client_only / "gated.py", GATED)
    gate = save("gate", "")
    flags = ["--plugin", plugin, "-m", f"gated:folder={Path.cwd()}", "--scheduler", cluster.address]
    with started(HEEDS_CTRL_C + SAYSO, "score", rows, *flags) as run:
        try:
            wait_until_at_rest()
            cluster.scheduler.send_signal(signal.SIGSTOP)
            run.send_signal(signal.SIGINT)
            said = run.communicate(timeout=60)[1]
        finally:
            cluster.scheduler.send_signal(signal.SIGCONT)
            gate.unlink()
    assert (run.returncode, "Traceback" in said) == (130, False)


def test_a_worker_killed_midway_changes_nothing(cluster):
    run = gated_run(cluster.with_workers(2))
    with ThreadPoolExecutor() as threads:
        result, victim = threads.submit(run), waiting_process()
        [worker] = [worker for worker in cluster.workers if worker.pid == victim]
        worker.kill()
        worker.wait()
        Path("gate").unlink()
        assert column(result.result(), "gated") == NUMBERS
    assert {process for process, _ in computed()} <= {worker.pid for worker in cluster.workers}
    assert (victim, 150) not in computed()


def test_a_model_folder_is_copied_to_a_worker_that_cannot_see_it(cli, cluster, tiny):
    model = shutil.copytree(tiny.encoder, cluster.with_workers(1).client_only / "encoder")
    command = ["score", replies(), "-m", f"bertscore:model={model}:idf=true", "--json"]
    earlier = cluster.uploads()  # A run cannot take its files back from a scheduler that is silent.
    first, again = (cli(*command, "--no-cache", "--scheduler", cluster.address) for _ in range(2))
    assert (first.err.count("Copying"), again.err.count("Copying")) == (1, 0)
    assert cluster.uploads() == earlier
    for there, here in zip(first.results, cli(*command).results, strict=True):
        assert there == pytest.approx(here, abs=1e-5)


def test_a_lost_scheduler_ends_the_run_and_finished_rows_are_kept(cluster, monkeypatch):
    """The last test that can use the cluster."""
    monkeypatch.setattr("sayso.scoring.workers.dask_pool.CONNECT_SECONDS", 2)
    run = gated_run(cluster.with_workers(1))
    with ThreadPoolExecutor() as threads:
        result = threads.submit(run)
        waiting_process()
        os.kill(cluster.scheduler.pid, signal.SIGKILL)
        with pytest.raises(SaysoError, match=f"scheduler at {cluster.address} was lost"):
            result.result()
    Path("gate").unlink()
    rows = saying(*map(str, NUMBERS))
    assert column(sayso.score(rows, f"gated:folder={Path.cwd()}:as=m"), "m") == NUMBERS
    assert 0 < sum(process == os.getpid() for process, _ in computed()) < len(NUMBERS)


def test_no_scheduler_at_the_address(cli, monkeypatch):
    monkeypatch.setattr("sayso.scoring.workers.dask_pool.CONNECT_SECONDS", 0.2)
    with closed_port() as port:
        said = cli("score", replies(), "--scheduler", f"127.0.0.1:{port}", status=3).err
        assert f"No Dask scheduler answered at 127.0.0.1:{port}" in said
        said = cli("score", replies(), "--scheduler", f"http://127.0.0.1:{port}", status=2).err
        assert "Write it as tcp://HOST:PORT" in said
