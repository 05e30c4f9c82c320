"""Fitting the few weights that combine the tagger and the NLI models, on whole responses."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from sayso.metrics.faithfulness.calibration import signals_of
from sayso.metrics.faithfulness.findings import Finding
from sayso.metrics.faithfulness.presets import SHORT_RESPONSE_CLAIMS
from sayso.stats.arrays import Floats
from sayso.training.faithfulness.rows import LabelledRow

UNFITTED = {"tagged": 1.0, "first.tagged": 1.0, "long.tagged": 1.0}
"""Weights that trust the tagger alone."""
_FALSE_ALARM_COST = 1.5
"""How much more a good long answer counts than a bad one, since most that teams check are good."""
_PULL = 2.0
"""How many rows' worth of evidence holds each weight at its start."""


def importance(rows: Sequence[LabelledRow], findings: Sequence[Sequence[Finding]]) -> Floats:
    """Weigh each corpus's two classes alike, so that no corpus's share of errors is learned."""
    sides = Counter((row.corpus, row.is_supported) for row in rows)
    sizes = Counter(row.corpus for row in rows)
    return np.array(
        [
            sizes[row.corpus]
            / (2 * sides[row.corpus, row.is_supported])
            * (_FALSE_ALARM_COST if row.is_supported and len(own) > SHORT_RESPONSE_CLAIMS else 1)
            for row, own in zip(rows, findings, strict=True)
        ]
    )


def fitted_weights(
    rows: Sequence[LabelledRow],
    findings: Sequence[Sequence[Finding]],
    start: Mapping[str, float],
) -> dict[str, float]:
    """Logistic regression through `response_risk`."""
    weighed = importance(rows, findings)
    signals = [signals_of(finding, len(own)) for own in findings for finding in own]
    names = sorted({name for claim in signals for name in claim} | set(start))
    table = np.array([[claim.get(name, 0) for name in names] for claim in signals])
    owners = np.repeat(np.arange(len(rows)), [len(own) for own in findings])
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    labels = np.array([not row.is_supported for row in rows], float)
    initial = np.array([start.get(name, 0) for name in names])
    pull = _PULL * np.maximum(np.abs(table).max(0) / 2, 1) ** 2

    def loss(weights: Floats) -> tuple[float, Floats]:
        claims = table @ weights
        risks = np.logaddexp.reduceat(claims, firsts)
        value = weighed @ (np.logaddexp(0, risks) - labels * risks)
        shares = np.exp(claims - risks[owners]) * (weighed * (expit(risks) - labels))[owners]
        moved = weights - initial
        return value + pull @ moved**2 / 2, shares @ table + pull * moved

    found = minimize(loss, initial, jac=True, method="L-BFGS-B").x
    return dict(zip(names, found.round(4).tolist(), strict=True))
