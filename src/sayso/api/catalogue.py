"""Listing, loading and registering metrics and data sets."""

from typing import Any, TypeVar

from sayso.api.result import Rows
from sayso.datasets import store
from sayso.datasets.base import Dataset
from sayso.datasets.catalogue import DATASETS, SUITES, one_set
from sayso.io import strict_json
from sayso.metrics.base import Metric
from sayso.metrics.catalogue import METRICS
from sayso.metrics.dialogue.learned import SHIPPED, LearnedMetric
from sayso.metrics.faithfulness.metric import Faithfulness
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import declared_options
from sayso.models.weights import CARD, Weights
from sayso.scoring.measure import describe_metric

T = TypeVar("T")


def register(value: T) -> T:
    """Make a `Metric`, a plain function or a `Dataset` available by its name. Also a decorator."""
    (DATASETS if isinstance(value, Dataset) else METRICS).add(value)
    return value


def metric_entry(metric: Metric) -> dict[str, Any]:
    options = {
        name: {
            "default": option.shown(getattr(metric, name)),
            "accepts": option.expected,
            "help": option.help,
        }
        for name, option in declared_options(metric).items()
    }
    entry = describe_metric(metric) | {
        "description": metric.description,
        "needs": metric.needs,
        "uses": metric.uses,
        "explains": metric.explains,
        "fitted_on": metric.fitted_on,
        "options": options,
        "citation": metric.citation,
        "licence": metric.licence,
        "needs_models": isinstance(metric, NeuralMetric),
    }
    if isinstance(metric, LearnedMetric) and (SHIPPED / metric.name / CARD).is_file():
        card = Weights.open(SHIPPED / metric.name).card
        entry["card"] = {key: card[key] for key in ("command", "corpora", "stages", "results")}
        entry["fitted_on"] = card["constants"].get("fitted_on", ())
    elif isinstance(metric, Faithfulness):
        card = Weights.open(metric.packaged_folder).card
        entry["card"] = {key: card[key] for key in ("command", "corpora", "stages", "results")}
    return dict(strict_json.plain(entry))


def list_metrics() -> Rows:
    """Describe every metric: what it needs, its scale, options, fidelity and licence."""
    return Rows(map(metric_entry, sorted(METRICS.all(), key=lambda metric: metric.name)))


def list_datasets() -> Rows:
    """Describe every data set, and say whether it is on disk."""
    entries = Rows()
    for dataset in sorted(DATASETS.all(), key=lambda dataset: dataset.name):
        edition = store.edition_in_use(dataset)
        declared = ("name", "description", "human", "licence", "citation", "excerpt")
        entries.append(
            {name: getattr(edition, name) for name in declared}
            | {
                "suites": [suite for suite, names in SUITES.items() if dataset.name in names],
                "on_disk": store.stored_edition(dataset) is not None,
                "checked": edition.checked,
                "fallbacks_checked": all(edition.checked for edition in dataset.editions()[1:]),
                "files": [vars(file).copy() for file in edition.files],
            }
        )
    return entries


def load_dataset(name: str) -> Rows:
    """Return a public data set as a list of dicts, downloading it if it is not on disk."""
    return Rows(dict(row.cells) for row in store.load(one_set(name)))
