"""Workers as child processes, spoken to through pipes.

multiprocessing would run the user's script again in each, and leave them behind after a kill -9.
"""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue

from sayso.errors import SaysoError
from sayso.notices import notice
from sayso.scoring.workers.remote import DEADLY_SLICE, RemotePool

_ATTEMPTS = 3
_THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "RAYON_NUM_THREADS",
)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _environment(workers: int) -> dict[str, str]:
    """Share the cores out, unless the user has asked for even fewer threads."""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    share = max(1, usable_cores() // workers)
    for name in _THREAD_SETTINGS:
        given = environment.get(name, "")
        environment[name] = str(min(share, int(given) or share) if given.isdecimal() else share)
    return environment


class _Worker:
    def __init__(self, environment: dict[str, str]) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "sayso.scoring.workers.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            process_group=0,  # Ctrl-C is for the client, which then stops them.
        )

    def answer(self, message: bytes) -> bytes | None:
        """Return None if the process has died."""
        assert self.process.stdin
        assert self.process.stdout
        try:
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()
            return bytes(pickle.load(self.process.stdout))
        except (EOFError, OSError, pickle.UnpicklingError):
            return None

    def stop(self) -> int:
        self.process.kill()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with suppress(OSError):
                pipe.close()
        return self.process.wait()


class LocalPool(RemotePool):
    def __init__(self, count: int) -> None:
        super().__init__(count)
        if count > (cores := usable_cores()):
            notice(f"--workers {count} is more than the {cores} cores that can be used here.")
        self._environment, self._closed, self._lock = _environment(count), False, threading.Lock()
        # Started now, so that they get ready while the input is being read.
        self._workers = [_Worker(self._environment) for _ in range(count)]
        self._idle: SimpleQueue[int] = SimpleQueue()
        for number in range(count):
            self._idle.put(number)

    def capacity(self) -> int:
        return 2 * len(self._workers)

    def _exchange(self, message: bytes, metric_name: str) -> tuple[str, bytes]:
        number = self._idle.get()
        try:
            for _ in range(_ATTEMPTS):
                if answer := self._workers[number].answer(message):
                    return str(number), answer
                status = self._replace(number)
        finally:
            self._idle.put(number)
        how = f" (signal {-status})" if status < 0 else f" (status {status})"
        raise SaysoError(DEADLY_SLICE.format(name=metric_name, how=how))

    def _replace(self, number: int) -> int:
        with self._lock:
            if self._closed:
                raise SaysoError("The run has ended.")
            status = self._workers[number].stop()
            self._workers[number] = _Worker(self._environment)
        notice("A worker died. Another has been started, and its rows are scored again.")
        return status

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers:
                worker.process.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.stop()
