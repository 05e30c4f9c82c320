"""The client's side of the exchange with a worker, however the messages travel."""

import pickle
import secrets
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context

from sayso.errors import SaysoError
from sayso.metrics.base import Metric, Score
from sayso.notices import notice
from sayso.records import Record
from sayso.scoring.compute import Computed, record_fields
from sayso.scoring.workers.inline import Pool, Submit
from sayso.scoring.workers.package import Folder, Package, pack
from sayso.scoring.workers.serving import Reply, Request, Scored

DEADLY_SLICE = (
    "Workers kept dying on the same rows of {name}{how}. If memory ran out, use fewer workers or "
    "lower --batch-tokens."
)


class RemotePool(Pool):
    """Each slice under way has a thread here, which waits for its worker."""

    def __init__(self, threads: int) -> None:
        super().__init__()
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="sayso")
        self._name, self._run = secrets.token_hex(8), 0

    def _exchange(self, message: bytes, metric_name: str) -> tuple[str, bytes]:
        """Get any worker to answer, and another if that one is lost. Say which did."""
        raise NotImplementedError

    def _deliver(self, folder: Folder, worker: str) -> None:
        raise SaysoError(f"{folder.path} changed while it was in use. Run again.")

    def begin_run(self) -> None:
        self._run += 1

    def enlist(self, metric: Metric, signature: object) -> Submit:
        package = pack(metric, str(signature))

        def submit(records: Sequence[Record]) -> Future[Computed]:
            request = Request(self._name, self._run, package.key, list(map(record_fields, records)))
            # In this context, so that notices reach the result.
            return self._threads.submit(copy_context().run, self._scored, request, package)

        return submit

    def _scored(self, request: Request, package: Package) -> Computed:
        while True:
            worker, answer = self._exchange(pickle.dumps(request), package.name)
            reply: Reply = pickle.loads(answer)
            if isinstance(reply, SaysoError):
                raise reply
            if isinstance(reply, Scored):
                for message in reply.notices:
                    notice(message)
                return Computed([Score(*one) for one in reply.scores], reply.seconds)
            for folder in reply.folders:
                self._deliver(folder, worker)
            request = request._replace(package=package)
