"""Score dialogue, RAG and summarisation outputs, and check the metrics against people.

What `__all__` names is public. Everything else is private, and may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

from sayso.errors import SaysoError
from sayso.records import Record
from sayso.version import __version__

if TYPE_CHECKING:
    from sayso.api.bench import bench
    from sayso.api.catalogue import list_datasets, list_metrics, load_dataset, register
    from sayso.api.check import check
    from sayso.api.compare import compare
    from sayso.api.estimate import estimate
    from sayso.api.meta import meta
    from sayso.api.prefer import prefer
    from sayso.api.sample import sample
    from sayso.api.score import score
    from sayso.datasets.base import DataFile, Dataset
    from sayso.metrics.base import Metric, Score
    from sayso.metrics.options import ModelPath, Secret, Setting
    from sayso.metrics.remote import RemoteMetric

__all__ = [
    "DataFile",
    "Dataset",
    "Metric",
    "ModelPath",
    "Record",
    "RemoteMetric",
    "SaysoError",
    "Score",
    "Secret",
    "Setting",
    "__version__",
    "bench",
    "check",
    "compare",
    "estimate",
    "list_datasets",
    "list_metrics",
    "load_dataset",
    "meta",
    "prefer",
    "register",
    "sample",
    "score",
]

# Imported on first use, so that `import sayso` and `sayso --help` are quick.
_HOMES = {
    **{name: f"api.{name}" for name in ("check", "estimate", "sample")},
    **{name: f"api.{name}" for name in ("bench", "compare", "meta", "prefer", "score")},
    **dict.fromkeys(("list_datasets", "list_metrics", "load_dataset", "register"), "api.catalogue"),
    **dict.fromkeys(("DataFile", "Dataset"), "datasets.base"),
    **dict.fromkeys(("Metric", "Score"), "metrics.base"),
    **dict.fromkeys(("ModelPath", "Secret", "Setting"), "metrics.options"),
    "RemoteMetric": "metrics.remote",
}

if not TYPE_CHECKING:  # A type checker would take this as leave to use any name.

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'sayso' has no attribute {name!r}")
        return getattr(importlib.import_module(f"sayso.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
