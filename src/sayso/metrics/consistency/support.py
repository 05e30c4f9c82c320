"""From what is known of a claim to the chance that people would call it supported."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from statistics import fmean
from typing import TYPE_CHECKING

from sayso.metrics.consistency.checking import Check, Verdict

if TYPE_CHECKING:
    from sayso.models.nli import Judgement

WEIGHTS_FILE = "faithfulness_weights.json"
_LEAST_PROBABILITY = 1e-4
_MOST_LIFT = 3

Signals = dict[str, float]


@cache
def stored_weights() -> dict[str, dict[str, Signals]]:
    """For each preset, the `first` weights, and the `second` ones for a rechecked claim."""
    content = files("sayso.metrics.consistency").joinpath(WEIGHTS_FILE).read_bytes()
    return dict(json.loads(content)["weights"])


def _logit(probability: float) -> float:
    bounded = min(max(probability, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
    return math.log(bounded / (1 - bounded))


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def signals_of(check: Check, verdict: Verdict, second: "Judgement | None" = None) -> Signals:
    signals = {
        "bias": 1.0,
        "new_words": math.log1p(check.new_words),
        "shared_pairs": check.shared_pairs,
    }
    for prefix, judgement in (("", verdict.judgement), ("second_", second)):
        if judgement:
            margin = _logit(judgement.entailment) - _logit(judgement.contradiction)
            signals[f"{prefix}margin"] = margin
    return signals


def log_odds(signals: Signals, weights: Mapping[str, float]) -> float:
    return sum(weights[name] * value for name, value in signals.items())


def response_log_odds(claims: Sequence[float]) -> float:
    """Half the weakest claim and half the mean, but never on the other side of 0 than the weakest.

    The mean ranks responses better, and the bound keeps many true claims from hiding a false one.
    """
    weakest = min(claims)
    bound = max(weakest * _MOST_LIFT, weakest / _MOST_LIFT)
    return min((weakest + fmean(claims)) / 2, bound)
