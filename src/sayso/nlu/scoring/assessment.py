"""How right a team's own predictions are, where they go wrong, and which model is better."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sayso.nlu.scoring import measures
from sayso.nlu.scoring.predictions import Predictions
from sayso.nlu.scoring.tally import Tally, figures, proportion
from sayso.stats.resampling import SIGNIFICANCE, Estimate, Resampling
from sayso.stats.significance import holm

Row = dict[str, Any]


@dataclass(frozen=True)
class Assessment:
    predictions: Predictions
    results: list[Row]
    """The figures of each system, overall (`label` is None) and for each intent or slot."""
    confusions: list[Row]
    comparisons: list[Row]


def _intent_tally(predicted: Sequence[str], true: Sequence[str], labels: Sequence[str]) -> Tally:
    """A blank prediction misses the true intent, but is no intent itself."""
    column, size = {label: at for at, label in enumerate(labels)}, len(labels)
    marks = [
        [
            *([column[wanted]] if found == wanted else []),
            *([size + column[found]] if found else []),
            2 * size + column[wanted],
        ]
        for found, wanted in zip(predicted, true, strict=True)
    ]
    return Tally.of(marks, 3 * size, measures.macro_f1)


def _f1(hits: float, predicted: float, true: float) -> Estimate:
    """F1 rises with the hits' share of all that is predicted or true, which is a proportion."""
    overlap = proportion(hits, predicted + true - hits)
    return Estimate(*(2 * share / (1 + share) for share in overlap[:3]))


def _row(system: str, label: str | None, statistic: str, found: Estimate, n: float) -> Row:
    row = {"system": system, "label": label, "statistic": statistic, **figures(found), "n": int(n)}
    if np.isnan(found.value):
        row["reason"] = "never true" if statistic == "recall" else "never predicted"
    return row


def _label_rows(system: str, tally: Tally, labels: Sequence[str]) -> Iterator[Row]:
    for label, hits, predicted, true in zip(labels, *np.split(tally.sums, 3), strict=True):
        if predicted or true:
            yield _row(system, label, "precision", proportion(hits, predicted), predicted)
            yield _row(system, label, "recall", proportion(hits, true), true)
            yield _row(system, label, "f1", _f1(hits, predicted, true), true)


def _confusions(
    system: str, predicted: Sequence[str], true: Sequence[str], texts: Sequence[str]
) -> list[Row]:
    pairs = list(zip(true, predicted, strict=True))
    examples = dict(zip(reversed(pairs), reversed(texts), strict=True))
    counts = Counter(pair for pair in pairs if pair[0] != pair[1])
    sizes = Counter(true)
    return [
        {
            "system": system,
            "true": wanted,
            "predicted": found or None,
            "count": count,
            "share": count / sizes[wanted],
            "example": examples[wanted, found] or None,
        }
        for (wanted, found), count in sorted(counts.items(), key=lambda one: (-one[1], one[0]))
    ]


def _mcnemar_p(fixed: int, broken: int) -> float:
    from scipy.special import bdtr

    return (
        min(1.0, 2 * float(bdtr(min(fixed, broken), fixed + broken, 0.5)))
        if fixed + broken
        else 1.0
    )


def _comparisons(
    found: Predictions, metric: str, tallies: dict[str, Tally], resampling: Resampling
) -> list[Row]:
    """Test each system against the first."""
    old, *others = found.by_system
    right = {
        name: np.array([one == other for one, other in zip(labels, found.true, strict=True)])
        for name, labels in found.by_system.items()
    }
    rows = []
    for new in others:
        fixed, broken = int(sum(right[new] > right[old])), int(sum(right[new] < right[old]))
        change = tallies[new].change_from(tallies[old], resampling)
        by_span = found.shape == "slot"
        p = tallies[new].swap_p(tallies[old], resampling) if by_span else _mcnemar_p(fixed, broken)
        row: Row = {"metric": metric, "old": old, "new": new, "difference": change.value}
        row |= {"low": change.low, "high": change.high, "p": p, "n": len(found.true)}
        rows.append(row | {"fixed": fixed, "broken": broken})
    for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True):
        direction = "better" if row["difference"] > 0 else "worse"
        row |= {"p_adjusted": p, "verdict": direction if p < SIGNIFICANCE else "unclear"}
    return rows


def _intents(labels: Sequence[Any]) -> list[str]:
    """A tree's intent is its root."""
    return [getattr(label, "intent", label) for label in labels]


def assess(found: Predictions, resampling: Resampling) -> Assessment:
    size, everyone = len(found.true), (found.true, *found.by_system.values())
    if found.shape == "slot":
        labels = sorted({span.slot for side in everyone for spans in side for span in spans})
    else:
        labels = sorted({intent for side in everyone for intent in _intents(side)} - {""})
    whole = "accuracy" if found.shape == "intent" else "exact_match"
    results, confusions, tested = [], [], {}
    for system, predicted in found.by_system.items():
        tested[system] = measures.matches(predicted, found.true)
        overall = {whole: (proportion(tested[system].sums[1], size), size)}
        if found.shape == "slot":
            tally = tested[system] = measures.span_tally(predicted, found.true, labels)
            hits, given, true = (part.sum() for part in np.split(tally.sums, 3))
            overall = {
                "span_f1": (tally.estimate(resampling), size),
                "precision": (proportion(hits, given), given),
                "recall": (proportion(hits, true), true),
            } | overall
        else:
            intents = _intents(predicted), _intents(found.true)
            tally = _intent_tally(*intents, labels)
            if found.shape == "top":
                overall["accuracy"] = proportion(measures.matches(*intents).sums[1], size), size
            overall["macro_f1"] = tally.estimate(resampling), size
            confusions += _confusions(system, *intents, found.texts)
        results += [_row(system, None, name, *figure) for name, figure in overall.items()]
        results += _label_rows(system, tally, labels)
    metric = "span_f1" if found.shape == "slot" else whole
    return Assessment(found, results, confusions, _comparisons(found, metric, tested, resampling))
