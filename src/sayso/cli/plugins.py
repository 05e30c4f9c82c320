"""`--plugin my.py`."""

import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from sayso.errors import InputError


def _run(path: Path) -> ModuleType:
    name = f"sayso_plugin_{len(sys.modules)}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path.resolve())
    # It may import the files beside it. Last, so that they cannot hide a package.
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    # From source: bytecode is trusted by size and second, so it can miss a quick edit.
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module


def _unregistered(module: ModuleType) -> Iterator[object]:
    """Find the file's data sets, and the metric classes that it did not register itself."""
    from sayso.datasets.base import Dataset
    from sayso.metrics.base import Metric
    from sayso.metrics.catalogue import METRICS

    registered = {type(metric) for metric in METRICS.all()}
    owners: dict[str, type] = {}
    for value in list(vars(module).values()):
        if isinstance(value, Dataset):
            yield value
        is_own = isinstance(value, type) and value.__module__ == module.__name__
        if is_own and issubclass(value, Metric) and value.name:
            if (first := owners.setdefault(value.name.lower(), value)) is not value:
                raise InputError(
                    f"{first.__name__} and {value.__name__} are both named {value.name!r}. "
                    "Give each its own `name`."
                )
            if value not in registered:
                yield value


def load_plugin(path: Path) -> None:
    """Run a file, and register the metrics and data sets that it defines."""
    from sayso.api.catalogue import register
    from sayso.datasets.catalogue import DATASETS
    from sayso.metrics.catalogue import METRICS

    if not path.is_file():
        raise InputError(f"--plugin {path}: no such file.")
    before = [*METRICS.all(), *DATASETS.all()]
    try:
        for value in _unregistered(_run(path)):
            register(value)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"--plugin {path}{''.join(lines[-1:])}: {cause}") from error
    after = [*METRICS.all(), *DATASETS.all()]
    if list(map(id, after)) == list(map(id, before)):
        raise InputError(
            f"--plugin {path} defines no Metric with a `name`, and no Dataset. Mark a plain "
            "function with @sayso.register."
        )
