"""Scoring a row or two through the public API."""

import sayso


def scored(metric, rows, **options):
    """Score rows, and return the cells that were added: `m`, `m.PART`, `m.reason`."""
    return sayso.score(rows, f"{metric}:as=m", resamples=200, **options).rows


def values(metric, rows, **options):
    return [row["m"] for row in scored(metric, rows, **options)]


def value(metric, response, **fields):
    [found] = values(metric, [{"response": response, **fields}])
    return found
