"""A metric with all that a worker needs to rebuild it, though they share no disk."""

import io
import pickle
import secrets
import sys
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from sayso.errors import InputError
from sayso.metrics.base import Metric
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import declared_options
from sayso.models.locate import content_hash, files_in

_FOLDER_MARKS = ("config.json", "card.json")


class Folder(NamedTuple):
    """A model or trained weights on the client's disk."""

    path: str
    content: str
    """A hash of its files."""
    as_typed: str


class Source(NamedTuple):
    path: str
    code: bytes


@dataclass(frozen=True)
class Package:
    key: str
    name: str
    signature: str
    pickled: bytes
    folders: frozenset[Folder]
    modules: Mapping[str, Source]
    """The user's own Python files, by module name."""


def _import_root(name: str) -> Path | None:
    """Find the folder that a module of the user's own was imported from."""
    file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
    if name == "__main__":
        return Path(file).resolve().parent if file else Path.cwd().resolve()
    if not isinstance(file, str) or not file.endswith(".py") or name.split(".")[0] == "sayso":
        return None
    if "site-packages" in file or "dist-packages" in file:
        return None
    path = Path(file).resolve()
    if path.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve()) or not path.is_file():
        return None
    return path.parents[min(name.count(".") + (path.stem == "__init__"), len(path.parents) - 1)]


def _own_modules(used: set[str]) -> dict[str, Source]:
    """Read the user's modules among these, and the loaded ones beside them."""
    roots = set(map(_import_root, used)) - {None}
    sources = {}
    for name, module in list(sys.modules.items()) if roots else ():
        if name not in ("__main__", "__mp_main__") and _import_root(name) in roots:
            path = Path(str(module.__file__)).resolve()
            sources[name] = Source(str(path), path.read_bytes())
    return sources


def _as_folder(value: object) -> Folder | None:
    if not isinstance(value, str):
        return None
    try:
        path = Path(value).expanduser().resolve()
        is_folder = any((path / mark).is_file() for mark in _FOLDER_MARKS)
    except (OSError, RuntimeError, ValueError):  # An option such as a prompt is no path at all.
        return None
    return Folder(str(path), content_hash(files_in(path)), value) if is_folder else None


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.folders: set[Folder] = set()
        self.used_modules: set[str] = set()

    def persistent_id(self, value: object) -> object:
        return tuple(value) if isinstance(value, Folder) else None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType):
            self.used_modules.add(str(value.__module__))
        elif isinstance(value, ModuleType):
            self.used_modules.add(value.__name__)
        elif isinstance(value, cached_property):  # It holds a lock before Python 3.12.
            return cached_property, (value.func,), {"attrname": value.attrname}
        elif isinstance(value, Metric) and type(value).__getstate__ is object.__getstate__:
            return object.__new__, (type(value),), self._state(value)
        return super().reducer_override(value)

    def _state(self, metric: Metric) -> dict[str, Any]:
        """Leave out what is loaded on first use, and mark the options that name a folder."""
        state = {
            name: value
            for name, value in vars(metric).items()
            if not isinstance(getattr(type(metric), name, None), cached_property)
        }
        for name in declared_options(metric) if isinstance(metric, NeuralMetric) else ():
            is_path = name.endswith(("model", "weights"))
            if is_path and (folder := _as_folder(getattr(metric, name))):
                self.folders.add(folder)
                state[name] = folder
        return state


def pack(metric: Metric, signature: str) -> Package:
    stream = io.BytesIO()
    packer = _Packer(stream)
    try:
        packer.dump(metric)
    except Exception as error:  # An object's own pickling may raise anything.
        raise InputError(
            f"The metric {metric.name} cannot be sent to workers ({error}). Create that object "
            "inside the metric, on first use, or run without --workers and --scheduler."
        ) from error
    key, modules = secrets.token_hex(8), _own_modules(packer.used_modules)
    folders = frozenset(packer.folders)
    return Package(key, metric.name, signature, stream.getvalue(), folders, modules)


def unpack(package: Package, places: Mapping[Folder, Path]) -> Metric:
    """Rebuild the metric, with each folder at its place on this machine."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, folder: Any) -> str:
            return str(places[Folder(*folder)])

    metric: Metric = Unpacker(io.BytesIO(package.pickled)).load()
    return metric
