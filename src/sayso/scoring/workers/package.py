"""A metric, pickled, and the folders of code and models that a worker needs to rebuild it."""

import io
import secrets
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from sayso.errors import InputError
from sayso.metrics.base import Metric
from sayso.metrics.options import OptionRole, options_with_role
from sayso.metrics.signature import Signature, is_built_in
from sayso.models.locate import content_hash, files_in


class Folder(NamedTuple):
    """Some files under a path on the client's disk, and their hash."""

    path: Path
    files: tuple[Path, ...]
    content: str


class Package(NamedTuple):
    key: str
    signature: Signature
    pickled: bytes
    models: Mapping[Folder, set[str]]
    """Each folder, and the options that name it."""
    code: Mapping[Folder, Mapping[str, Path]]
    """Each folder of the user's own Python files, and the modules in it."""


def _folder(path: Path, files: Iterable[Path]) -> Folder:
    files = sorted(set(files))
    return Folder(path, tuple(file.relative_to(path) for file in files), content_hash(files))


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


def _own_code(used: set[str]) -> dict[Folder, dict[str, Path]]:
    """Find the user's modules among these, and the loaded ones beside them."""
    roots = set(map(_import_root, used)) - {None}
    found: defaultdict[Path, dict[str, Path]] = defaultdict(dict)
    for name, module in list(sys.modules.items()) if roots else ():
        root = _import_root(name)
        if root and root in roots and name not in ("__main__", "__mp_main__"):
            found[root][name] = Path(str(module.__file__)).resolve().relative_to(root)
    return {_folder(root, map(root.joinpath, own.values())): own for root, own in found.items()}


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.models: dict[Folder, set[str]] = {}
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
        for name, given in options_with_role(metric, OptionRole.MODEL_PATH).items():
            if (path := Path(given).expanduser().resolve()).is_dir():
                files = files_in(path) if is_built_in(metric) else path.rglob("*")
                state[name] = _folder(path, filter(Path.is_file, files))
                self.models.setdefault(state[name], set()).add(name)
        return state


def pack(metric: Metric, signature: Signature) -> Package:
    stream = io.BytesIO()
    packer = _Packer(stream)
    try:
        packer.dump(metric)
    except Exception as error:  # An object's own pickling may raise anything.
        raise InputError(
            f"The metric {metric.name} cannot be sent to workers ({error}). Create that object "
            "inside the metric, on first use, or run without --workers and --scheduler."
        ) from error
    code = _own_code(packer.used_modules)
    return Package(secrets.token_hex(8), signature, stream.getvalue(), packer.models, code)
