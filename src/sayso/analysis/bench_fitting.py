"""Keeping `bench` from flattering a metric that was fitted on the rows at hand."""

from collections.abc import Sequence

from sayso.datasets.base import Dataset
from sayso.datasets.catalogue import RATED_DIALOGUE_SETS
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.notices import notice
from sayso.scoring.rows import HELD_OUT_ROWS
from sayso.scoring.selection import Choice

_ROWS_SHARED_WITH = {"q2-responses": "true-q2", "q2-cross": "true-q2", "summeval": "true-summeval"}


def fitted_here(dataset: Dataset, choices: Sequence[Choice], rows: int) -> list[str]:
    """Set aside a set's ratings where a metric can, and name the metrics that cannot."""
    fitted = []
    for choice in choices:
        fitted_on = choice.metric.fitted_on
        if isinstance(choice.metric, LearnedMetric):
            fitted += [choice.label] * _stays_fitted(dataset, choice.label, choice.metric)
            continue
        if dataset.name in fitted_on and rows > HELD_OUT_ROWS:
            notice(
                f"{choice.label}: some of these rows of {dataset.name} were used for fitting it, "
                f"which flatters its figure. --sample {HELD_OUT_ROWS} has none of them."
            )
        elif (other := _ROWS_SHARED_WITH.get(dataset.name)) in fitted_on:
            notice(
                f"{choice.label}: {dataset.name} shares rows with {other}, some of which were "
                "used for fitting it. That flatters its figure."
            )
        else:
            continue
        fitted.append(choice.label)
    return fitted


def _stays_fitted(dataset: Dataset, label: str, metric: LearnedMetric) -> bool:
    if not metric.uses_weights():
        return False
    is_dialogue = dataset.name in RATED_DIALOGUE_SETS
    if is_dialogue and dataset.name not in metric.stored.card.get("checked_against", ()):
        notice(
            f"{label}: {dataset.name} was not on disk when its weights were trained, so their "
            "corpus was not checked for overlap with it."
        )
    if unseen := metric.set_aside(dataset.name):
        notice(
            f"{dataset.name}: {label} uses weights fitted without the ratings of "
            f"{', '.join(unseen)}."
        )
    elif dataset.name in metric.stored.constants.get("fitted_on", ()):
        notice(
            f"{label} was fitted on {dataset.name} or its sister sets, with too little else to be "
            "fitted without them. That flatters its figure."
        )
        return True
    return False
