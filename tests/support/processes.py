"""Processes that a test starts, watches and kills: sayso itself, and a Dask cluster."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

LOOPBACK_ONLY = """
import os, sys

def confine(event, arguments):
    if event in ("socket.connect", "socket.bind") and isinstance(arguments[1], tuple):
        if arguments[1][0] != "127.0.0.1":
            raise OSError(f"tests stay on loopback: {arguments[1]}")
    hidden = os.environ.get("HIDDEN_FOLDER")
    if hidden and event in ("open", "os.scandir") and str(arguments[0]).startswith(hidden):
        raise FileNotFoundError(arguments[0])

sys.addaudithook(confine)
"""
SAYSO = LOOPBACK_ONLY + "from sayso.cli.main import main; main()"
# A test run in the background inherits an ignored SIGINT.
HEEDS_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
_DASK = LOOPBACK_ONLY + "from dask.__main__ import main; main()"
_PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

GATED = """
import os, signal, time, sayso
from pathlib import Path

class Gated(sayso.Metric):
    '''Logs "PID ROW" lines. While the file `gate` exists, it waits at the row 150.'''
    name = "gated"
    folder: str = "."

    def score(self, records):
        numbers, folder = [int(record.response) for record in records], Path(self.folder)
        while 150 in numbers and (folder / "gate").exists():
            (folder / f"{os.getpid()}.waiting").touch()
            time.sleep(0.02)
        with (folder / "computed.txt").open("a") as log:
            log.write("".join(f"{os.getpid()} {number}\\n" for number in numbers))
        return numbers
"""
NUMBERS = list(range(100, 400))


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found


def waiting_process():
    """Return the id of the process that has reached the gate, once one has."""
    return int(wait_for(lambda: list(Path().glob("*.waiting")))[0].stem)


def wait_until_at_rest():
    """Wait until only the gate holds the run up.

    A Ctrl-C amid a run's bookkeeping can leave one of `concurrent.futures`' locks held, and the run
    then needs a second one.
    """

    def is_still():
        before = computed()
        time.sleep(0.5)
        return computed() == before

    waiting_process()
    wait_for(Path("computed.txt").exists)
    wait_for(is_still)


def computed():
    """List the process and the row for each time that `gated` scored one."""
    *lines, _unfinished = Path("computed.txt").read_text().split("\n")  # A worker may be writing.
    return [tuple(map(int, line.split())) for line in lines]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def started(code, *arguments, env=None, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    with subprocess.Popen(command, env=os.environ | (env or {}), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def closed_port():
    """Hold a port on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


class Cluster(ExitStack):
    """A scheduler on loopback. Its workers cannot read the folder `client_only`."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self.client_only, self.workers = folder, folder / "client", []
        self.client_only.mkdir()
        found = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", 0, "--scheduler-file", found)
        wait_for(lambda: found.exists() and found.read_text().rstrip().endswith("}"))
        self.address = json.loads(found.read_text())["address"]

    def _start(self, command, *arguments):
        environment = {
            "HIDDEN_FOLDER": str(self.client_only),
            "DASK_TEMPORARY_DIRECTORY": str(self._folder),
            "OMP_NUM_THREADS": "1",
            "SAYSO_OFFLINE": "1",
        }
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": self._folder}
        process = started(_DASK, command, *_PRIVATE, *arguments, env=environment, **quiet)
        return self.enter_context(process)

    def _client(self):
        from distributed import Client

        return Client(self.address, set_as_default=False)

    def with_workers(self, count):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) > count:
            self.workers.pop().kill()
        for _ in range(count - len(self.workers)):
            self.workers.append(self._start("worker", self.address, "--no-nanny", "--nthreads", 2))
        with self._client() as client:
            wait_for(lambda: len(client.nthreads()) == count)
        return self

    def uploads(self):
        """Name the files that the scheduler keeps for workers to come."""
        with self._client() as client:
            return client.run_on_scheduler(
                lambda dask_scheduler: set(dask_scheduler.worker_plugins)
            )
