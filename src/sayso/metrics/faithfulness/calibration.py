"""From what is known of the claims to the chance that people would call the response supported."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean

from sayso.metrics.faithfulness.findings import Finding
from sayso.metrics.faithfulness.presets import SHORT_RESPONSE_CLAIMS

_LEAST_PROBABILITY = 1e-3
_MOST_LOG_ODDS = 30

Signals = dict[str, float]


def _logit(probability: float) -> float:
    bounded = min(max(probability, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
    return math.log(bounded / (1 - bounded))


def support(risk: float) -> float:
    """Turn the log odds of a lack of support into a score."""
    return 1 / (1 + math.exp(min(risk, _MOST_LOG_ODDS)))


def signals_of(finding: Finding, claims: int) -> Signals:
    """A claim's risk is the weighted sum of these. `claims` is how many the response has."""
    signals = {"bias": 1.0, "claims": math.log(claims)}
    if not finding.first:
        return signals | {"tagged": finding.tagged}
    stage = "long" if claims > SHORT_RESPONSE_CLAIMS else "first"
    # Two models count alike, so that any second model works without weights of its own.
    judged = [judgement for judgement in (finding.first, finding.second) if judgement]
    return signals | {
        f"{stage}.bias": 1.0,
        f"{stage}.tagged": finding.tagged,
        f"{stage}.entailment": fmean(_logit(judgement.entailment) for judgement in judged),
        f"{stage}.contradiction": fmean(_logit(judgement.contradiction) for judgement in judged),
    }


def claim_risks(findings: Sequence[Finding], weights: Mapping[str, float]) -> list[float]:
    return [
        sum(
            weights.get(name, 0) * value
            for name, value in signals_of(finding, len(findings)).items()
        )
        if finding.reading.inputs
        else finding.tagged
        for finding in findings
    ]


def response_risk(claims: Sequence[float]) -> float:
    """Add up the claims' odds, so that true claims never hide a false one."""
    worst = max(claims)
    return worst + math.log(sum(math.exp(risk - worst) for risk in claims))
