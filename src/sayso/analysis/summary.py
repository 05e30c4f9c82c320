"""Each system's score, with its interval and its coverage."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from sayso.analysis.measures import Measure, corpus_scores
from sayso.notices import notice
from sayso.scoring.runner import Layout
from sayso.stats.arrays import Codes
from sayso.stats.resampling import Clusters, Estimate, Resampling

FEW_ITEMS = 10

Result = dict[str, Any]


def figures(found: Estimate) -> Result:
    return {"value": found.value, "low": found.low, "high": found.high}


def warn_if_few_items(clusters: Clusters) -> None:
    remedy = "If the rows are independent, name a column that tells them apart: --map item=COLUMN."
    if clusters.count == 1 and len(clusters.of_row) > 1:
        notice(f"All the rows answer one item, so there is nothing to resample. {remedy}")
    elif 1 < clusters.count < FEW_ITEMS:
        notice(
            f"With fewer than {FEW_ITEMS} independent items, intervals are too narrow to rely on."
        )
    elif clusters.count > 1 and clusters.effective_count < FEW_ITEMS / 2:
        notice(f"A few items hold most of the rows, so intervals are unreliable. {remedy}")


def summarise(measures: Sequence[Measure], layout: Layout, resampling: Resampling) -> list[Result]:
    order = np.argsort(layout.systems, kind="stable")
    members = np.split(order, np.bincount(layout.systems).cumsum()[:-1])
    results = []
    for measure in measures:
        corpus = measure.corpus_statistics()
        cut = np.zeros(len(layout), bool)
        cut[list(measure.computed.cut if measure.computed else ())] = True
        for system, rows in zip(layout.system_names, members, strict=True):
            scored = rows[~np.isnan(measure.values[rows])]
            results.append(
                {
                    "metric": measure.label,
                    "system": system,
                    **_aggregate(measure, corpus, scored, layout, resampling),
                    "n": len(scored),
                    "unscored": len(rows) - len(scored),
                    "cut": int(cut[rows].sum()),
                    "signature": measure.signature,
                }
            )
    return results


def _aggregate(
    measure: Measure, corpus: Any, rows: Codes, layout: Layout, resampling: Resampling
) -> Result:
    if not len(rows):
        reason = "no row was scored: " + "; ".join(measure.reasons)
        return {**figures(Estimate(np.nan)), "aggregate": None, "reason": reason}
    if measure.per_system:
        reason = "a system-level score has no interval"
        return {
            **figures(Estimate(measure.values[rows[0]])),
            "aggregate": "system",
            "reason": reason,
        }
    clusters = Clusters(layout.clusters[rows], resampling)
    warn_if_few_items(clusters)
    few = {"reason": "one item gives no interval"} if clusters.count < 2 else {}
    if corpus is None:
        return {**figures(clusters.mean(measure.values[rows])), "aggregate": "mean", **few}
    metric, counts = corpus
    found = clusters.estimate_from_sums(counts[rows], partial(corpus_scores, metric))
    return {**figures(found), "aggregate": "corpus", "mean": measure.values[rows].mean(), **few}
