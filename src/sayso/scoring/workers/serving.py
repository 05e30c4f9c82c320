"""What a worker does with a request. Local processes and Dask workers run the same code."""

import pickle
import re
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sayso.errors import InputError, SaysoError
from sayso.metrics.base import Metric
from sayso.metrics.signature import signature_difference, signature_of
from sayso.models.locate import content_hash, files_in
from sayso.notices import collecting
from sayso.records import Record
from sayso.scoring.compute import compute, score_fields
from sayso.scoring.workers.package import Folder, Package, unpack
from sayso.scoring.workers.sent_modules import adopt

# After this long without a request, a client is taken to have been killed.
_IDLE_SECONDS = 1800


class Request(NamedTuple):
    client: str
    run: int
    key: str
    records: Sequence[tuple[Any, ...]]
    package: Package | None = None
    """Sent only to a worker that asks for it."""


class Scored(NamedTuple):
    scores: Sequence[tuple[Any, ...]]
    seconds: float
    notices: Sequence[str]


class Lacking(NamedTuple):
    """The worker needs these folders, or else the package."""

    folders: Sequence[Folder] = ()


Reply = Scored | Lacking | SaysoError


class _Run:
    def __init__(self, number: int) -> None:
        self.number, self.last_heard = number, time.monotonic()
        self.metrics: dict[str, Metric] = {}


_runs: dict[str, _Run] = {}
# Models are not safe to share between threads, and a Dask worker may have several.
_one_at_a_time = threading.Lock()


def _run_of(request: Request) -> _Run:
    """Keep each client's metrics, and so their models, for as long as its run lasts."""
    now = time.monotonic()
    for client, run in list(_runs.items()):
        is_own = client == request.client
        if run.number != request.run if is_own else now - run.last_heard > _IDLE_SECONDS:
            forget(client)
    run = _runs.setdefault(request.client, _Run(request.run))
    run.last_heard = now
    return run


def forget(client: str, scratch: str | None = None) -> None:
    _runs.pop(client, None)


def store(client: str, content: str, name: str, at: int, block: bytes, scratch: str) -> None:
    """Take one block of one of a folder's files."""
    path = Path(scratch, "sayso", f"{content}-{client}", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("r+b" if at else "wb") as stream:
        stream.seek(at)
        stream.write(block)


def _place_of(folder: Folder, scratch: str | None) -> Path | None:
    """Find the same files here: on a shared disk, or in a copy that any client completed."""
    copies = Path(scratch, "sayso").glob(f"{folder.content}-*") if scratch else ()
    for path in (Path(folder.path), *copies):
        try:
            if content_hash(files_in(path)) == folder.content:
                return path
        except OSError:
            continue
    return None


def _rebuilt(package: Package, places: dict[Folder, Path]) -> Metric:
    try:
        metric = unpack(package, places)
        signatures = [package.signature, str(signature_of(metric))]
    except SaysoError as error:
        raise type(error)(f"On a worker: {error}") from None
    except (Exception, SystemExit) as error:
        raise InputError(
            f"A worker could not load the metric {package.name} ({type(error).__name__}: {error}). "
            "Give the workers the packages and files that it needs."
        ) from None
    for folder, place in places.items():  # A model that is named but not used keeps its path.
        signatures = [one.replace(f"={place}|", f"={folder.as_typed}|") for one in signatures]
    if type(metric).__module__ in ("__main__", *package.modules):
        # The code came with the package, and the file that would be hashed is not here.
        signatures = [re.sub(r"\|code=\w+$", "", one) for one in signatures]
    if signatures[0] != signatures[1]:
        raise InputError(
            f"A worker would compute {package.name} differently: here against there, "
            f"{signature_difference(*signatures)}. Install the same versions on the workers, and "
            "pin a hub model as owner/model@revision."
        )
    return metric


def _reply(request: Request, scratch: str | None) -> Reply:
    metrics = _run_of(request).metrics
    if request.key not in metrics:
        if request.package is None:
            return Lacking()
        found = {folder: _place_of(folder, scratch) for folder in request.package.folders}
        places = {folder: place for folder, place in found.items() if place}
        if lacking := found.keys() - places.keys():
            return Lacking(sorted(lacking))
        adopt(request.package.modules, request.client)
        metrics[request.key] = _rebuilt(request.package, places)
    with collecting() as notices:
        scores, seconds = compute(metrics[request.key], [Record(*one) for one in request.records])
    return Scored(list(map(score_fields, scores)), seconds, notices)


def serve(message: bytes, scratch: str | None = None) -> bytes:
    """Answer a pickled `Request` with a pickled `Reply`."""
    with _one_at_a_time:
        try:
            return pickle.dumps(_reply(pickle.loads(message), scratch))
        except SaysoError as error:
            kind = InputError if isinstance(error, InputError) else SaysoError
            return pickle.dumps(kind(str(error)))
        except Exception as error:
            return pickle.dumps(SaysoError(f"A worker failed: {type(error).__name__}: {error}"))
