"""Every metric that can be named."""

import importlib
import inspect
import pkgutil
from collections.abc import Iterable, Iterator
from typing import get_args

import sayso.metrics
from sayso.errors import InputError, excerpt
from sayso.metrics.base import Fidelity, Metric
from sayso.metrics.function import metric_from_function
from sayso.records import ALL_FIELDS
from sayso.registry import Registry

_ALLOWED = {
    "level": ("turn", "dialogue", "system"),
    "fidelity": get_args(Fidelity),
}
_RESERVED = """
    adem bartscore bert-ruber bertscore bleu bleurt chrf coco-bleu coco-rougel deb deep-am-fm
    dialogrpt distinct dynaeval e2e-nli faithfulness fbd fed flowscore grade holistic length maude
    meteor overlap pone predictive-engage q2 quality questeval rouge1 rouge155 rouge2 rougel
    rougelsum ruber summac ter token-f1 true-nli usl-h usr
"""


def _built_in() -> Iterator[Metric]:
    """Find the named classes in the families' packages, so that a new metric is one new file.

    In a package with a metric.py, the other modules are its parts, and may import torch.
    """
    modules = list(pkgutil.walk_packages(sayso.metrics.__path__, "sayso.metrics."))
    names = {found.name for found in modules}
    for found in modules:
        if f"{found.name.rpartition('.')[0]}.metric" in names - {found.name}:
            continue
        for value in vars(importlib.import_module(found.name)).values():
            is_metric = isinstance(value, type) and issubclass(value, Metric)
            if is_metric and value.__module__ == found.name and value.name:
                yield value()


def is_packaged(metric: Metric) -> bool:
    """Tell one of ours from a user's class or function that has its name."""
    return type(metric).__module__.startswith("sayso.") and type(metric).name == metric.name


def _are_names(names: Iterable[object]) -> bool:
    return not (names and isinstance(names, str)) and all(isinstance(name, str) for name in names)


def as_metric(value: object) -> Metric:
    """Accept a metric, its class, or a plain function, and check its declarations."""
    if isinstance(value, type) and issubclass(value, Metric):
        value = value()
    if not isinstance(value, Metric):
        if not callable(value) or isinstance(value, type):
            raise InputError(f"Expected a metric's name, a Metric or a function: {excerpt(value)}.")
        value = metric_from_function(value)
    owner = type(value).__name__
    if not value.name or set(value.name) & set(":,"):
        raise InputError(f"The metric {owner} needs a `name`, with no colon or comma in it.")
    if not all(map(_are_names, (value.needs, value.uses))):
        raise InputError(
            f"{owner}: `needs` and `uses` must be tuples of {', '.join(ALL_FIELDS)}, or of other "
            "columns' names."
        )
    if inspect.iscoroutinefunction(value.score):
        raise InputError(
            f"{owner}: `score` cannot be async. Subclass sayso.RemoteMetric, and write "
            "`async def score_record(self, record)`."
        )
    for declaration, allowed in _ALLOWED.items():
        if getattr(value, declaration) not in allowed:
            raise InputError(f"{owner}: `{declaration}` must be one of {', '.join(allowed)}.")
    return value


METRICS: Registry[Metric] = Registry(
    kind="metric",
    listing_command="sayso metrics",
    entry_point_group="sayso.metrics",
    built_in=_built_in,
    convert=as_metric,
    reserved=_RESERVED.split(),
)
