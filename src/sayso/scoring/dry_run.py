"""What a remote metric would send and cost, worked out without a call."""

from collections.abc import Iterable
from contextlib import closing
from itertools import islice
from typing import Any

from sayso.errors import InputError
from sayso.io.entries import Entry
from sayso.metrics.remote import RemoteMetric
from sayso.scoring.cache import ScoreCache
from sayso.scoring.column import Spending
from sayso.scoring.runner import Execution
from sayso.scoring.scorer import Round, Scorer, View
from sayso.scoring.selection import Choice

_CHUNK_RECORDS = 2048
_TOKENS = ("input_tokens", "output_tokens")


def planned_calls(
    choices: Iterable[Choice], entries: Iterable[Entry], execution: Execution
) -> list[dict[str, Any]]:
    """Leave out what is cached, repeated, or decided by a cascade's local metric, which runs."""
    plans = [
        {"metric": choice.label, **_plan(choice.metric, entries, execution)}
        for choice in choices
        if isinstance(choice.metric, RemoteMetric)
    ]
    if not plans:
        raise InputError("--dry-run is for metrics that call a service, such as llm-judge.")
    return plans


def _plan(metric: RemoteMetric, entries: Iterable[Entry], execution: Execution) -> dict[str, Any]:
    execution.equip(metric)
    by_turn = metric.level != "dialogue"
    records = (r for entry in entries for r in (by_turn and entry.replies) or [entry.record])
    planned, spending = set[bytes](), Spending()
    with closing(ScoreCache(execution.cache_folder)) as cache:
        scorer = Scorer(metric, cache, execution.pool)
        while chunk := list(islice(records, _CHUNK_RECORDS)):
            view = View(chunk, scorer.fields)
            waiting = Round(scorer, view, lambda share: None).waiting
            new = [index for index in waiting if view.keys[index] not in planned]
            planned.update(view.keys[index] for index in new)
            spending.add(metric.estimate_call(view.distinct[index]) for index in new)
    tokens = {name: spending.usage.get(name, None if planned else 0) for name in _TOKENS}
    cost = spending.cost if planned else 0.0
    return {"requests": len(planned), **tokens, "cost": cost, "signature": scorer.signature}
