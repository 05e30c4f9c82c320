"""Workers on Dask, whose scheduler runs a lost worker's tasks again."""

import asyncio
import logging
import tempfile
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any
from zipfile import ZipFile

from sayso.errors import InputError, SaysoError, install_line, is_installed
from sayso.notices import inform, notice
from sayso.scoring.workers.client import DEADLY_SLICE, WorkerPool
from sayso.scoring.workers.package import Folder
from sayso.scoring.workers.unpacking import archive_name
from sayso.version import __version__

CONNECT_SECONDS = 10.0
SECONDS_BETWEEN_COUNTS = 5.0
_SECONDS_TO_LEAVE = 2
_MOST_SLICES = 512
# Dask gives its client's logger a level of its own.
_DASK_LOGGERS = ("distributed", "distributed.client")


def _on_worker() -> Callable[..., Any]:
    """Make a function that pickles whole, so that the scheduler needs no sayso to pass it on."""
    version = __version__

    def call(action: str, *arguments: Any, dask_worker: Any = None) -> tuple[str, str, Any]:
        """Return the worker's address, its sayso if that is not ours, and the result."""
        from distributed import get_worker

        worker = dask_worker or get_worker()
        try:
            from sayso.version import __version__ as theirs

            if theirs != version:
                return worker.address, f"sayso {theirs}", None
            from sayso.scoring.workers import serving
        except ImportError as error:
            return worker.address, f"no working sayso ({error})", None
        return worker.address, "", getattr(serving, action)(*arguments, worker.local_directory)

    return call


class DaskPool(WorkerPool):
    def __init__(self, address: str) -> None:
        if not is_installed("distributed"):
            raise InputError(f"--scheduler needs Dask. Install it with: {install_line('cluster')}")
        from distributed import Client

        super().__init__(_MOST_SLICES)
        self._address, self._call = address, _on_worker()
        self._workers, self._counted_at = 1, -SECONDS_BETWEEN_COUNTS
        self._uploaded: set[str] = set()
        self._uploading = threading.Lock()
        self._closing: Future[None] = Future()
        with ExitStack() as undo:
            # Dask logs tracebacks for the failures that are reported here in a line.
            for log in map(logging.getLogger, _DASK_LOGGERS):
                undo.callback(log.setLevel, log.level)
                log.setLevel(logging.CRITICAL + 1)
            try:
                self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            except OSError:
                raise SaysoError(
                    f"No Dask scheduler answered at {address}. Check the address that `dask "
                    "scheduler` printed, and that its port can be reached from here."
                ) from None
            except (RuntimeError, TypeError, ValueError) as error:
                raise InputError(
                    f"--scheduler {address}: {error}. Write it as tcp://HOST:PORT."
                ) from None
            self._undo = undo.pop_all()

    def _lost(self) -> SaysoError:
        return SaysoError(
            f"The Dask scheduler at {self._address} was lost. Start it and run again: finished "
            "scores are in the cache, if that is on."
        )

    def _ask(
        self, call: Callable[[], Awaitable[Any]], meanwhile: Callable[[], None] = lambda: None
    ) -> Any:
        """Make a call of Dask's on its event loop, and wait until it ends or this pool closes.

        Dask's own blocking calls cannot be woken: they wait for ever once the loop has stopped.
        """

        async def awaited() -> Any:
            try:
                return await call()
            except CancelledError:  # asyncio may pass it on as its own, which is no Exception.
                raise self._lost() from None

        loop: Any = self._client.loop
        answer = asyncio.run_coroutine_threadsafe(awaited(), loop.asyncio_loop)
        try:
            while not wait([answer, self._closing], SECONDS_BETWEEN_COUNTS, FIRST_COMPLETED).done:
                if self._client.status != "running":
                    raise self._lost()
                meanwhile()
        finally:
            answer.cancel()  # If it is unfinished, `result` now raises and does not wait.
        return answer.result()

    def _count_workers(self) -> int:
        if time.monotonic() - self._counted_at >= SECONDS_BETWEEN_COUNTS:
            self._counted_at = time.monotonic()
            try:
                self._workers = len(self._ask(self._client.nthreads))
            except (AttributeError, CancelledError, OSError, RuntimeError):
                raise self._lost() from None
        return self._workers

    def capacity(self) -> int:
        return min(_MOST_SLICES, 2 * max(1, self._count_workers()))

    def _notice_no_workers(self) -> None:
        if not self._count_workers():
            notice(
                f"Waiting for workers: {self._address} has none. Start some with "
                f"`dask worker {self._address} --nthreads 1`."
            )

    def _exchange(self, message: bytes, metric_name: str) -> bytes:
        from distributed import KilledWorker

        try:
            task = self._client.submit(self._call, "serve", message, pure=False)
            worker, other_sayso, answer = self._ask(task.result, self._notice_no_workers)
        except KilledWorker:
            raise SaysoError(DEADLY_SLICE.format(name=metric_name, how="")) from None
        except SaysoError:
            raise
        except Exception as error:  # Dask has many errors for a closed connection.
            if self._client.status != "running" or isinstance(error, CancelledError | OSError):
                raise self._lost() from error
            raise SaysoError(
                f"Dask could not run a task ({type(error).__name__}: {error}). Give the scheduler "
                "and the workers the versions of Python and Dask that are installed here."
            ) from error
        if other_sayso:
            raise InputError(
                f"The worker {worker} has {other_sayso}. Install sayso {__version__} on it."
            )
        return bytes(answer)

    def _upload(self, folder: Folder) -> None:
        from distributed import UploadFile

        with self._uploading, tempfile.TemporaryDirectory(prefix="sayso-") as scratch:
            if (name := f"{self._name}-{folder.content}") in self._uploaded:
                return
            inform(f"Copying files from {folder.path} to the workers.")
            self._uploaded.add(name)
            path = f"{scratch}/{archive_name(folder)}"
            try:
                with ZipFile(path, "w", strict_timestamps=False) as archive:
                    for file in folder.files:
                        archive.write(folder.path / file, file)
                self._ask(partial(self._client.register_plugin, UploadFile(path, load=False), name))
            except SaysoError:
                raise
            except Exception as error:
                raise SaysoError(
                    f"{folder.path} could not be copied to the workers ({error}). Give them a "
                    "--local-directory with room, or put it at the same path on their disks."
                ) from error

    async def _tidy_workers(self) -> None:
        await asyncio.gather(
            self._client.run(self._call, "forget", self._name, on_error="ignore"),
            *map(self._client.unregister_worker_plugin, self._uploaded),
            return_exceptions=True,
        )

    def close(self) -> None:
        with self._undo:
            # The slices' threads end first, since they need the client's event loop.
            self._closing.set_result(None)
            super().close()
            if self._client.status == "running":
                with suppress(Exception):
                    self._client.sync(self._tidy_workers, callback_timeout=_SECONDS_TO_LEAVE)
            with suppress(Exception):
                self._client.close(timeout=_SECONDS_TO_LEAVE)
