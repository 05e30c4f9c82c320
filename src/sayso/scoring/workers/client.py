"""The client's side of the exchange with a worker, however the messages travel."""

import pickle
import secrets
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context

from sayso.errors import SaysoError
from sayso.metrics.base import Metric, Score
from sayso.metrics.signature import Signature
from sayso.notices import notice
from sayso.records import Record, record_fields
from sayso.scoring.compute import Computed
from sayso.scoring.workers.package import Folder, Package, pack
from sayso.scoring.workers.pool import Pool, Submit
from sayso.scoring.workers.serving import SliceScores, WorkerRequest

DEADLY_SLICE = (
    "Workers kept dying on the same rows of {name}{how}. If memory ran out, use fewer workers or "
    "lower --batch-tokens."
)


class WorkerPool(Pool):
    """Each slice under way has a thread here, which waits for its worker."""

    def __init__(self, threads: int) -> None:
        super().__init__()
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="sayso")
        self._name, self._run = secrets.token_hex(8), 0

    def _exchange(self, message: bytes, metric_name: str) -> bytes:
        """Get any worker to answer, and another if that one is lost."""
        raise NotImplementedError

    def _upload(self, folder: Folder) -> None:
        """Give the workers a folder that one of them cannot see."""

    def begin_run(self) -> None:
        self._run += 1

    def enlist(self, metric: Metric, signature: Signature) -> Submit:
        package = pack(metric, signature)

        def submit(records: Sequence[Record]) -> Future[Computed]:
            request = WorkerRequest(
                self._name, self._run, package.key, list(map(record_fields, records))
            )
            # In this context, so that notices reach the result.
            return self._threads.submit(copy_context().run, self._scored, request, package)

        return submit

    def _scored(self, request: WorkerRequest, package: Package) -> Computed:
        uploaded: set[Folder] = set()
        while True:
            reply = pickle.loads(self._exchange(pickle.dumps(request), package.signature.name))
            if isinstance(reply, SaysoError):
                raise reply
            if isinstance(reply, SliceScores):
                for message in reply.notices:
                    notice(message)
                return Computed([Score(*fields) for fields in reply.scores], reply.seconds)
            for folder in reply:
                if folder in uploaded:
                    raise SaysoError(f"{folder.path} changed while it was in use. Run again.")
                self._upload(folder)
                uploaded.add(folder)
            request = request._replace(package=package)

    def close(self) -> None:
        super().close()
        self._threads.shutdown(cancel_futures=True)
