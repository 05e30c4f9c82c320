"""`sayso.meta`."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Unpack

import numpy as np

from sayso.analysis.agreement import Agreement
from sayso.analysis.meta import (
    Question,
    Thresholds,
    assess_ratings,
    baseline_for,
    explain_if_nearly_binary,
    thresholds_by_label,
)
from sayso.analysis.slices import slices_of
from sayso.api.meta_pairs import holds_pairs, meta_of_pairs
from sayso.api.options import Metrics, Names, names_among, names_in
from sayso.api.result import Result
from sayso.api.session import running
from sayso.errors import InputError
from sayso.options import Options
from sayso.report.pages.agreement import meta_report
from sayso.scoring.requests import requests_or_defaults
from sayso.scoring.rows import sample_of
from sayso.scoring.selection import as_sequence, listed


def findings(agreements: Iterable[Agreement], **labels: str) -> dict[str, list[dict[str, Any]]]:
    """Flatten agreements into the lists of the JSON result."""
    found: dict[str, list[dict[str, Any]]] = {}
    for agreement in agreements:
        for key in ("results", "comparisons", "ceiling", "disagreements"):
            found.setdefault(key, []).extend(labels | row for row in getattr(agreement, key))
    return found


def meta(
    data: Any,
    metrics: Metrics = None,
    *,
    human: Names = None,
    labels: Any = None,
    on: Names = None,
    raters: Names = None,
    positive: object = None,
    thresholds: Thresholds = None,
    statistic: str = "spearman",
    lower_is_better: Names = None,
    slice: Names = None,
    **options: Unpack[Options],
) -> Result:
    """Measure how well metrics agree with the ratings or labels in the `human` columns.

    Each of `metrics` is a column if there is one, and otherwise a metric to compute. `labels` is a
    second table of ratings, or a list of them, joined `on` a column. `raters` are columns of single
    raters' scores. For two-valued labels, `positive` names the good one, and `thresholds` (one, one
    per metric, or a dict) replace tuned ones. `statistic` is the one that metrics are ranked and
    tested on. `slice` names columns for whose values the figures are given too. Where `human` holds
    a, b or tie, each row is a pair of responses, and a column among `metrics` holds verdicts.
    """
    with running(options) as run:
        metrics = as_sequence(metrics)
        expected = [*names_in(human), *names_in(raters), *names_in(on)]
        table, second = run.open_with_labels(
            data, labels, expected, [*listed(metrics), *names_in(slice)]
        )
        named = names_among(table, *second)
        if not second and positive is None and holds_pairs(table, named(human), metrics):
            return meta_of_pairs(run, table, metrics, named(human), named(slice))
        question = Question(
            humans=named(human),
            raters=named(raters),
            labels=second,
            on=named(on),
            positive=positive,
            statistic=statistic,
        )
        requests = requests_or_defaults(table, metrics, run.options["map"])
        cutoffs = thresholds_by_label(thresholds, [request.label for request in requests])
        mapping = run.mapping(table, requests, [*question.humans, *question.raters])
        requests += baseline_for(mapping, requests)
        workload = run.workload(table, requests, mapping=mapping)
        ratings = question.ratings_in(workload.rows)
        for rating in ratings:
            explain_if_nearly_binary(rating)
        if cutoffs and not any(rating.is_binary for rating in ratings):
            raise InputError(
                "--thresholds are for two-valued labels, and these ratings are graded."
            )

        sampled = sample_of(len(workload.rows), workload.sample)
        rated = sampled[~np.isnan([rating.values[sampled] for rating in ratings]).all(axis=0)]
        if not len(rated):
            raise InputError(f"{table.name}: none of the sampled rows is rated. Raise --sample.")
        workload, unrated = workload.select(rated), len(sampled) - len(rated)
        slices = slices_of(workload.rows, named(slice))
        scored = workload.score(named(lower_is_better))
        assessment = assess_ratings(
            scored,
            [rating.take(rated) for rating in ratings],
            run.resampling,
            statistic=statistic,
            thresholds=cutoffs,
            slices=slices,
        )
        found = findings(assessment.agreements)
        content = {
            **{key: rows + assessment.by_slice.get(key, []) for key, rows in found.items()},
            **scored.describe(),
            "unrated": unrated,
            "items": int(scored.layout.clusters.max()) + 1,
            "items_from": scored.layout.items_from,
        }
        return run.result("meta", content, partial(meta_report, assessment, unrated))
