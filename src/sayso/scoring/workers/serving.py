"""What a worker does with a request. Local processes and Dask workers run the same code."""

import pickle
import threading
import time
from collections.abc import Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any, NamedTuple

from sayso.errors import InputError, SaysoError
from sayso.metrics.base import Metric, Score
from sayso.notices import collecting
from sayso.records import Record
from sayso.scoring.compute import compute
from sayso.scoring.workers.package import Folder, Package
from sayso.scoring.workers.unpacking import place_of, unpack

# After this long without a request, a client is taken to have been killed.
_IDLE_SECONDS = 1800
# Plain tuples pickle several times as fast as classes.
_score_fields = attrgetter(*(field.name for field in fields(Score)))


class WorkerRequest(NamedTuple):
    client: str
    run: int
    key: str
    records: Sequence[tuple[Any, ...]]
    package: Package | None = None
    """Sent only to a worker that asks for it."""


class SliceScores(NamedTuple):
    scores: Sequence[tuple[Any, ...]]
    seconds: float
    notices: Sequence[str]


_runs: dict[str, tuple[int, float, dict[str, Metric]]] = {}
"""Each client's run, when it was last heard from, and its metrics with their loaded models."""
# Models are not safe to share between threads, and a Dask worker may have several.
_one_at_a_time = threading.Lock()


def forget(client: str, scratch: str | None = None) -> None:
    _runs.pop(client, None)


def _metrics_of(request: WorkerRequest) -> dict[str, Metric]:
    now = time.monotonic()
    for client, (run, heard, _) in list(_runs.items()):
        if run != request.run if client == request.client else now - heard > _IDLE_SECONDS:
            forget(client)
    metrics = _runs[request.client][2] if request.client in _runs else {}
    _runs[request.client] = request.run, now, metrics
    return metrics


def _reply(request: WorkerRequest, scratch: str | None) -> SliceScores | list[Folder]:
    """Score, or list the folders that are missing here. An empty list asks for the package."""
    metrics = _metrics_of(request)
    if request.key not in metrics:
        if (package := request.package) is None:
            return []
        folders = [*package.models, *package.code]
        places = {folder: place for folder in folders if (place := place_of(folder, scratch))}
        if missing := [folder for folder in folders if folder not in places]:
            return missing
        metrics[request.key] = unpack(package, places, request.client)
    with collecting() as notices:
        records = [Record(*values) for values in request.records]
        scores, seconds = compute(metrics[request.key], records)
    return SliceScores(list(map(_score_fields, scores)), seconds, notices)


def serve(message: bytes, scratch: str | None = None) -> bytes:
    """Answer a pickled `WorkerRequest` with a pickled reply or error."""
    with _one_at_a_time:
        try:
            return pickle.dumps(_reply(pickle.loads(message), scratch))
        except SaysoError as error:
            kind = InputError if isinstance(error, InputError) else SaysoError
            return pickle.dumps(kind(str(error)))
        except Exception as error:
            return pickle.dumps(SaysoError(f"A worker failed: {type(error).__name__}: {error}"))
