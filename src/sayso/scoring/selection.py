"""From what the user asked for to metrics that are ready to run."""

import copy
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sayso.errors import InputError, has_extra, install_line, require
from sayso.io.table import normal_name
from sayso.metrics.base import Metric
from sayso.metrics.catalogue import METRICS, as_metric
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.options import declared_options, validate_options
from sayso.metrics.spec import default_label, parse_spec, split_list
from sayso.notices import inform, notice

MetricLike = str | Metric | type[Metric] | Callable[..., Any]


@dataclass(frozen=True)
class Choice:
    label: str
    """The name of the metric's output: the text as typed, or its `as` option."""
    metric: Metric
    """This run's own copy."""
    part: str | None = None
    """The part to judge, where a name such as rougeL.recall asked for one."""

    def copy(self) -> "Choice":
        """Copy the metric too, which is configured for one table."""
        return replace(self, metric=copy.copy(self.metric))


def as_sequence(given: MetricLike | Iterable[MetricLike] | None) -> list[MetricLike]:
    if given is None:
        return []
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


def listed(
    given: MetricLike | Iterable[MetricLike] | None, *, whole: Collection[str] = ()
) -> list[MetricLike]:
    """Accept one metric or several, and split comma lists, except for the names in `whole`."""
    flat: list[MetricLike] = []
    for item in as_sequence(given):
        flat += split_list([item]) if isinstance(item, str) and item not in whole else [item]
    return [item for index, item in enumerate(flat) if item not in flat[:index]]


def _from_text(text: str) -> Choice:
    spec = parse_spec(text)
    metric, options = copy.copy(METRICS.get(spec.name)), spec.options
    label = options.pop("as", default_label(text, metric))
    if not label:
        raise InputError(f"The metric {metric.name} needs a name after as=.")
    if (wanted := options.pop("version", str(metric.version))) != str(metric.version):
        raise InputError(
            f"{metric.name} is at version {metric.version}, but version={wanted} was asked for. "
            "Scores from different versions do not compare: score the baseline again."
        )
    vars(metric).update(validate_options(metric.name, declared_options(metric), options))
    return Choice(label, metric)


def _part_of(text: str) -> Choice | None:
    head, _, part = text.rpartition(".")
    name = head.partition(":")[0]
    if name in METRICS and text not in METRICS and part in METRICS.get(name).parts:
        whole = _from_text(head)
        return Choice(f"{whole.label}.{part}", whole.metric, part)
    return None


def choose(given: MetricLike, *, allow_part: bool = False) -> Choice:
    if not isinstance(given, str):
        metric = copy.copy(as_metric(given))
        return Choice(metric.name, metric)
    choice = _part_of(given) or _from_text(given)
    if choice.part and not allow_part:
        raise InputError(
            f"{given} is a part. Ask for {choice.metric.name}, which writes its parts."
        )
    return choice


def check_choices(choices: Sequence[Choice]) -> None:
    labels = [choice.label for choice in choices]
    for choice in choices:
        if labels.count(choice.label) > 1:
            raise InputError(
                f"Two metrics are both called {choice.label!r}. Rename one, with :as=NAME or by "
                "setting its `name`."
            )
        if isinstance(choice.metric, NeuralMetric):
            require("torch", "transformers", purpose=f"The metric {choice.metric.name}")


def default_metrics(fields: Collection[str], columns: Collection[str] = ()) -> list[MetricLike]:
    """Pick metrics for the fields at hand, and say which."""
    return announced(general_metrics(fields, columns))


def announced(names: Sequence[str]) -> list[MetricLike]:
    inform(f"No metrics were named, so these were chosen: {', '.join(names)}.")
    return list(names)


def general_metrics(fields: Collection[str], columns: Collection[str]) -> list[str]:
    names = []
    if "source" in fields and has_extra("models"):
        names.append("faithfulness")
    elif "source" in fields:
        names.append("token-f1:against=source")
        notice(
            "faithfulness needs models, so word overlap with the source stands in. "
            f"Install them with: {install_line('models')}"
        )
    elif "context" in fields and has_extra("models"):
        # A file's own ratings often go by that name.
        is_taken = "quality" in map(normal_name, columns)
        names.append("quality:as=sayso_quality" if is_taken else "quality")
    elif "context" in fields:
        notice(
            "quality needs models, so only measures of the wording stand in. "
            f"Install them with: {install_line('models')}"
        )
    names += ["rougeL", "chrf"] if "references" in fields else []
    return [*names, "length"] if names else ["length", "distinct"]
