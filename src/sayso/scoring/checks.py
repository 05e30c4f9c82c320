"""The rules that hold for every metric's scores, whoever wrote the metric."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sayso.errors import SaysoError, excerpt
from sayso.metrics.base import Metric, Score, has_corpus_score, takes_no_source, worst_score
from sayso.records import Record, is_given, value_of

_ROUNDING = 1e-6
_NO_COUNTS = Score(None).statistics


def _lacks(metric: Metric, record: Record, field: str) -> bool:
    """Whether an empty field is missing, and not stated to be empty."""
    value = value_of(record, field)
    if field != "source":
        return not is_given(value)
    has_evidence = is_given(value) or record.instructions or record.tool_calls
    return not (has_evidence and takes_no_source(metric))


def settled_score(metric: Metric, record: Record) -> Score | None:
    """Score a record that the metric is not asked about: one with a needed field empty."""
    for field in metric.needs:
        if field != "response" and not value_of(record, field) and _lacks(metric, record, field):
            return Score(None, reason=f"no {field}")
    if record.response or metric.scores_empty or "response" not in metric.needs:
        return None
    worst = worst_score(metric)
    # A corpus score needs each scored row's counts, which only the metric can give.
    if worst is None or has_corpus_score(metric):
        return Score(None, reason="empty response")
    return Score(worst, dict.fromkeys(metric.parts, worst))


def _finite(metric: Metric, value: Any) -> float | None:
    if value is None:
        return None
    if not isinstance(value, float) and (not hasattr(value, "__float__") or np.ndim(value)):
        raise SaysoError(f"The metric {metric.name} returned {excerpt(value)}, not a number.")
    return float(value) if math.isfinite(value) else None


def _is_in_order(metric: Metric, score: Score) -> bool:
    """Whether there is nothing to convert or to correct, as in nearly every row."""
    for part, figure in score.parts.items():
        if type(figure) is not float or not math.isfinite(figure) or part not in metric.parts:
            return False
    value, (low, high) = score.value, metric.range
    if type(value) is not float or score.reason is not None or score.statistics is not _NO_COUNTS:
        return False
    return math.isfinite(value) and low <= value <= high and not score.failed


def checked_score(metric: Metric, returned: Score | float | None) -> Score:
    if type(returned) is int:
        returned = float(returned)
    score = returned if isinstance(returned, Score) else Score(returned)
    if _is_in_order(metric, score):
        return score
    value = None if score.failed else _finite(metric, score.value)
    if value is None:
        usual = "the call failed" if score.failed else "the metric gave no finite number"
        score = replace(score, parts={}, warning=None, statistics=(), explanation=())
        return replace(score, value=None, reason=score.reason or usual)
    low, high = metric.range
    if not low - _ROUNDING <= value <= high + _ROUNDING:
        raise SaysoError(
            f"The metric {metric.name} returned {value}, outside its range of {low} to {high}."
        )
    if undeclared := score.parts.keys() - set(metric.parts):
        raise SaysoError(f"The metric {metric.name} must declare {undeclared} in its `parts`.")
    parts = {part: _finite(metric, figure) for part, figure in score.parts.items()}
    statistics, bounded = list(map(float, score.statistics)), min(max(value, low), high)
    return replace(score, value=bounded, parts=parts, reason=None, statistics=statistics)


def _mean(values: Sequence[float | None]) -> float | None:
    present = [value for value in values if value is not None]
    return sum(present) / len(present) if present else None


def dialogue_score(turns: Sequence[Score]) -> Score:
    """Average over the turns that could be scored."""
    if len(turns) == 1:
        return turns[0]
    # A mean of the other turns would change when the failed one is asked again.
    if failed := next((turn for turn in turns if turn.failed), None):
        return failed
    if not (scored := [turn for turn in turns if turn.value is not None]):
        return turns[-1]
    warning = next((turn.warning for turn in scored if turn.warning), None)
    if len(scored) < len(turns):
        warning = (
            warning or "some turns could not be scored, and are left out of the dialogue's mean"
        )
    return Score(
        _mean([turn.value for turn in scored]),
        {part: _mean([turn.parts.get(part) for turn in scored]) for part in scored[0].parts},
        cut=any(turn.cut for turn in scored),
        warning=warning,
        statistics=[sum(counts) for counts in zip(*(t.statistics for t in scored), strict=True)],
        note="\n".join(turn.note for turn in scored if turn.note) or None,
    )
