"""Importing, on a worker, the Python files that came with a metric."""

import sys
from collections.abc import Mapping, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType

from sayso.scoring.workers.package import Source


class _SentModules(MetaPathFinder, Loader):
    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}
        self.client = ""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if source := self.sources.get(name):
            file = Path(source.path)
            inside = [str(file.parent)] if file.stem == "__init__" else None
            return spec_from_file_location(
                name, file, loader=self, submodule_search_locations=inside
            )
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources[module.__name__]
        exec(compile(source.code, source.path, "exec"), vars(module))


class _BarePackages(MetaPathFinder):
    """Stands in for a folder with no __init__.py, where the worker has no such folder."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        has_members = any(sent.startswith(f"{name}.") for sent in _sent.sources)
        return ModuleSpec(name, None, is_package=True) if has_members else None


_sent = _SentModules()


def adopt(sources: Mapping[str, Source], client: str) -> None:
    """Import from these from now on. A worker outlives edits, so older copies are forgotten."""
    if not sources:
        return
    if _sent not in sys.meta_path:
        sys.meta_path[:] = [_sent, *sys.meta_path, _BarePackages()]
    current = _sent.sources if client == _sent.client else {}
    for name in {*_sent.sources, *sources} - current.keys():
        sys.modules.pop(name, None)
    _sent.sources, _sent.client = {**current, **sources}, client
