"""How right a team's own predictions are, where they go wrong, and which model is better."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sayso.nlu.scoring import measures
from sayso.nlu.scoring.predictions import Predictions
from sayso.nlu.scoring.tally import Tally, figures
from sayso.stats.arrays import Floats
from sayso.stats.bounds import agreeing_with, bounded_mean, mean_of_independent, stretched
from sayso.stats.classification import f1_from_overlap
from sayso.stats.paired import mean_difference
from sayso.stats.resampling import SIGNIFICANCE, Clusters, Estimate, Resampling
from sayso.stats.significance import corrected_away, holm

Row = dict[str, Any]


@dataclass(frozen=True)
class LabelAssessment:
    predictions: Predictions
    results: list[Row]
    """The figures of each system, overall (`label` is None) and for each intent or slot."""
    confusions: list[Row]
    comparisons: list[Row]


def _intent_tally(predicted: Sequence[str], true: Sequence[str], labels: Sequence[str]) -> Tally:
    """A blank prediction misses the true intent, but is no intent itself."""
    column, size = {label: index for index, label in enumerate(labels)}, len(labels)
    marks = [
        [
            *([column[wanted]] if found == wanted else []),
            *([size + column[found]] if found else []),
            2 * size + column[wanted],
        ]
        for found, wanted in zip(predicted, true, strict=True)
    ]
    return Tally.of(marks, 3 * size, measures.macro_f1)


def _share(hits: Floats, trials: Floats) -> Estimate:
    """Take each item's counts."""
    return bounded_mean(hits, trials, (0, 1))


def _detection(hits: Floats, predicted: Floats, true: Floats) -> dict[str, tuple[Estimate, float]]:
    """Give each figure with the number of cases behind it."""
    return {
        "precision": (_share(hits, predicted), predicted.sum()),
        "recall": (_share(hits, true), true.sum()),
        "f1": (f1_from_overlap(_share(hits, predicted + true - hits)), true.sum()),
    }


def _summed(counts: Any, columns: Any) -> Floats:
    return np.asarray(counts[:, columns].sum(axis=1))


def _right_share(predicted: Sequence[Any], found: Predictions, true: Sequence[Any]) -> Estimate:
    wrong, right = (
        measures.matches(predicted, true).by_item(np.array(found.clusters)).counts.toarray().T
    )
    return _share(right, right + wrong)


def _row(system: str, label: str | None, statistic: str, found: Estimate, n: float) -> Row:
    row = {"system": system, "label": label, "statistic": statistic, **figures(found), "n": int(n)}
    if np.isnan(found.value):
        row["reason"] = "never true" if statistic == "recall" else "never predicted"
    return row


def _label_rows(system: str, tally: Tally, labels: Sequence[str]) -> Iterator[Row]:
    counts = tally.counts.tocsc()
    for index, label in enumerate(labels):
        hits, predicted, true = (_summed(counts, [part * len(labels) + index]) for part in range(3))
        if predicted.any() or true.any():
            for name, figure in _detection(hits, predicted, true).items():
                yield _row(system, label, name, *figure)


def _macro_f1(tally: Tally, label_rows: Sequence[Row], resampling: Resampling) -> Estimate:
    """An intent with few rows counts as much as any, and a bootstrap misses its unseen errors."""
    each = [Estimate(r["value"], r["low"], r["high"]) for r in label_rows if r["statistic"] == "f1"]
    return stretched(tally.estimate(resampling), *mean_of_independent(each)[1:3])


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
        for (wanted, found), count in sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    ]


def _comparisons(
    found: Predictions, metric: str, tallies: dict[str, Tally], resampling: Resampling
) -> list[Row]:
    """Test each system against the first."""
    old, *others = found.by_system
    right = {
        name: np.array([label == other for label, other in zip(labels, found.true, strict=True)])
        for name, labels in found.by_system.items()
    }
    rows = []
    for new in others:
        fixed, broken = int(sum(right[new] > right[old])), int(sum(right[new] < right[old]))
        if found.shape == "slot":
            p = tallies[new].swap_p(tallies[old], resampling)
            change = agreeing_with(p, tallies[new].change_from(tallies[old], resampling))
        else:
            sides, units = (
                (1.0 * right[old], 1.0 * right[new]),
                Clusters(np.array(found.clusters), resampling),
            )
            change, p, _ = mean_difference(*sides, units, (0, 1), lopsided=True)
        row: Row = {"metric": metric, "old": old, "new": new, "difference": change.value}
        row |= {"low": change.low, "high": change.high, "p": p, "n": len(found.true)}
        rows.append(row | {"fixed": fixed, "broken": broken})
    for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True):
        direction = "better" if row["difference"] > 0 else "worse"
        row |= {"p_adjusted": p, "verdict": direction if p < SIGNIFICANCE else "unclear"}
        row |= {"warning": corrected_away(len(rows))} if row["p"] < SIGNIFICANCE <= p else {}
    return rows


def _intents(labels: Sequence[Any]) -> list[str]:
    """A tree's intent is its root."""
    return [getattr(label, "intent", label) for label in labels]


def assess(found: Predictions, resampling: Resampling) -> LabelAssessment:
    size, everyone = len(found.true), (found.true, *found.by_system.values())
    if found.shape == "slot":
        labels = sorted({span.slot for side in everyone for spans in side for span in spans})
    else:
        labels = sorted({intent for side in everyone for intent in _intents(side)} - {""})
    whole = "accuracy" if found.shape == "intent" else "exact_match"
    results, confusions, tested, items = [], [], {}, np.array(found.clusters)
    for system, predicted in found.by_system.items():
        overall: dict[str, tuple[Estimate, float]] = {
            whole: (_right_share(predicted, found, found.true), size)
        }
        if found.shape == "slot":
            tally = measures.span_tally(predicted, found.true, labels).by_item(items)
            tested[system], by_label = tally, list(_label_rows(system, tally, labels))
            parts = np.split(np.arange(3 * len(labels)), 3)
            pooled = _detection(*(_summed(tally.counts, part) for part in parts))
            overall = {"span_f1": (pooled.pop("f1")[0], size), **pooled, **overall}
        else:
            intents = _intents(predicted), _intents(found.true)
            tally = _intent_tally(*intents, labels).by_item(items)
            by_label = list(_label_rows(system, tally, labels))
            if found.shape == "top":
                overall["accuracy"] = _right_share(intents[0], found, intents[1]), size
            overall["macro_f1"] = _macro_f1(tally, by_label, resampling), size
            confusions += _confusions(system, *intents, found.texts)
        results += [_row(system, None, name, *figure) for name, figure in overall.items()]
        results += by_label
    metric = "span_f1" if found.shape == "slot" else whole
    comparisons = _comparisons(found, metric, tested, resampling)
    basis = {"items": len(set(found.clusters)), "items_from": found.items_from}
    for row in (*results, *comparisons):
        row |= {} if row.get("label") else basis
    return LabelAssessment(found, results, confusions, comparisons)
