"""Rebuilding a metric on a worker."""

import io
import pickle
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from sayso.errors import InputError, SaysoError
from sayso.metrics.base import Metric
from sayso.metrics.signature import signature_of
from sayso.models.locate import content_hash
from sayso.scoring.workers.package import Folder, Package


def archive_name(folder: Folder) -> str:
    return f"sayso-{folder.content}.zip"


def _holds(place: Path, folder: Folder) -> bool:
    with suppress(OSError):
        return content_hash([place / file for file in folder.files]) == folder.content
    return False


def place_of(folder: Folder, scratch: str | None) -> Path | None:
    """Find the same files here: on a shared disk, or in an archive that was uploaded."""
    if _holds(folder.path, folder):
        return folder.path
    if scratch is None:
        return None
    archive = Path(scratch, archive_name(folder))
    place = archive.with_suffix("")
    if not _holds(place, folder):
        with suppress(OSError, BadZipFile), ZipFile(archive) as files:  # It may be under way.
            files.extractall(place)
    if not _holds(place, folder):
        return None
    archive.unlink(missing_ok=True)
    return place


class _SourceLoader(SourceFileLoader):
    def path_stats(self, path: str) -> Any:
        raise OSError("Bytecode is trusted by size and second, so it can miss a quick edit.")


class _UserModules:
    """Imports the client's modules from their files, whatever else has those names here."""

    def __init__(self) -> None:
        self.files: dict[str, tuple[str, str]] = {}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        file = self.files.get(name, [""])[0]
        return spec_from_file_location(name, loader=_SourceLoader(name, file)) if file else None

    def adopt(self, place: Path, modules: Mapping[str, Path], client: str) -> None:
        """A worker outlives edits, so it imports afresh for each client."""
        sys.meta_path[:] = dict.fromkeys([self, *sys.meta_path])
        sys.path[:] = dict.fromkeys([*sys.path, str(place)])  # For folders with no __init__.py.
        for name, file in modules.items():
            if self.files.get(name) != (found := (str(place / file), client)):
                self.files[name] = found
                sys.modules.pop(name, None)


_user_modules = _UserModules()


def unpack(package: Package, places: Mapping[Folder, Path], client: str) -> Metric:
    """Rebuild the metric with each folder at its place here, and check that it is the same."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, folder: Any) -> str:
            return str(places[Folder(*folder)])

    for folder, modules in package.code.items():
        _user_modules.adopt(places[folder], modules, client)
    # The folders' hashes have been checked already, and their paths may differ.
    name, checked = package.signature.name, {"code"}.union(*package.models.values())
    try:
        metric: Metric = Unpacker(io.BytesIO(package.pickled)).load()
        here, there = (side.without(*checked) for side in (package.signature, signature_of(metric)))
    except SaysoError as error:
        raise type(error)(f"On a worker: {error}") from None
    except (Exception, SystemExit) as error:
        raise InputError(
            f"A worker could not load the metric {name} ({type(error).__name__}: {error}). "
            "Give the workers the packages and files that it needs."
        ) from None
    if here != there:
        raise InputError(
            f"A worker would compute {name} differently: here against there, "
            f"{here.difference(there)}. Install the same versions on the workers, and pin a hub "
            "model as owner/model@revision."
        )
    return metric
