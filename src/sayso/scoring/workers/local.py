"""Workers as child processes, through loky."""

import os
import re
import threading
from queue import SimpleQueue

from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from sayso.errors import SaysoError
from sayso.notices import notice
from sayso.scoring.workers import child, serving
from sayso.scoring.workers.client import DEADLY_SLICE, WorkerPool

_ATTEMPTS = 3
_THREADED_LIBRARIES = ("OMP_NUM", "MKL_NUM", "OPENBLAS_NUM", "VECLIB_MAXIMUM", "RAYON_NUM")


def _environment(workers: int) -> dict[str, str]:
    """Share the cores out, unless the user has asked for even fewer threads."""
    # loky would take a second model for a memory leak, and restart the worker.
    environment = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18", "PYTHONUNBUFFERED": "1"}
    share = max(1, cpu_count() // workers)
    for name in (f"{library}_THREADS" for library in _THREADED_LIBRARIES):
        given = os.environ.get(name, "")
        environment[name] = str(min(share, int(given) or share) if given.isdecimal() else share)
    return environment


class LocalPool(WorkerPool):
    """Each worker is an executor of its own, so that its death costs the others nothing."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        if count > (cores := cpu_count()):
            notice(f"--workers {count} is more than the {cores} cores that can be used here.")
        self._environment, self._lock = _environment(count), threading.Lock()
        self._workers = {number: self._started() for number in range(count)}
        self._idle: SimpleQueue[int] = SimpleQueue()
        for number in self._workers:
            self._idle.put(number)

    def _started(self) -> ProcessPoolExecutor:
        worker = ProcessPoolExecutor(
            1, initializer=child.set_up, initargs=(os.getpid(),), env=self._environment
        )
        worker.submit(serving.forget, self._name)  # It gets ready while the input is read.
        return worker

    def capacity(self) -> int:
        return 2 * len(self._workers)

    def _exchange(self, message: bytes, metric_name: str) -> bytes:
        number = self._idle.get()
        try:
            for _ in range(_ATTEMPTS):
                try:
                    return bytes(self._workers[number].submit(serving.serve, message).result())
                except BrokenProcessPool as error:
                    status = re.search(r"\((-?)(\d+)\)}", str(error))
                with self._lock:
                    if number in self._workers:
                        self._workers[number] = self._started()
                notice("A worker died. Another has been started, and its rows are scored again.")
        finally:
            self._idle.put(number)
        how = f" ({'signal' if status[1] else 'status'} {status[2]})" if status else ""
        raise SaysoError(DEADLY_SLICE.format(name=metric_name, how=how))

    def close(self) -> None:
        with self._lock:
            while self._workers:
                self._workers.popitem()[1].shutdown(kill_workers=True)
        super().close()
