"""`--plugin my.py`."""

import importlib.util
import sys
import traceback
from importlib.machinery import SourceFileLoader
from pathlib import Path

from sayso.errors import InputError


def load_plugin(path: Path) -> None:
    """Run a file, and register the metrics and data sets that it defines."""
    from sayso.api.catalogue import register
    from sayso.datasets.base import Dataset
    from sayso.datasets.catalogue import DATASETS
    from sayso.metrics.base import Metric
    from sayso.metrics.catalogue import METRICS

    if not path.is_file():
        raise InputError(f"--plugin {path}: no such file.")
    name = f"sayso_plugin_{len(sys.modules)}"
    loader = SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    if spec is None:
        raise InputError(f"--plugin {path}: not a Python file.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    before = [*METRICS.all(), *DATASETS.all()]
    try:
        # From source: bytecode is trusted by size and second, so it can miss a quick edit.
        exec(loader.source_to_code(path.read_bytes(), str(path)), vars(module))
        registered = {type(one) for one in METRICS.all()}
        for value in list(vars(module).values()):
            is_own = (
                isinstance(value, type) and value.__module__ == name and value not in registered
            )
            if isinstance(value, Dataset) or (is_own and issubclass(value, Metric) and value.name):
                register(value)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        raise InputError(
            f"--plugin {path}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
        ) from error
    if [*METRICS.all(), *DATASETS.all()] == before:
        raise InputError(
            f"--plugin {path} defines no Metric or Dataset. Mark a plain function with "
            "@sayso.register."
        )
