"""The small logistic regressions whose weights are packaged beside this file."""

import math
from collections.abc import Mapping
from pathlib import Path

WEIGHTS = Path(__file__).parent / "weights"


def probability(signals: Mapping[str, float], weights: Mapping[str, float]) -> float:
    log_odds = weights["bias"] + sum(weights[name] * value for name, value in signals.items())
    return (1 + math.tanh(log_odds / 2)) / 2
