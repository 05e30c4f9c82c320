"""Property tests that are the same on every run, and quick."""

from hypothesis import HealthCheck, given, settings


def for_all(*strategies, examples=40):
    """Like `given`. The examples share one working folder, so each must write its files anew."""
    fixed = settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: fixed(given(*strategies)(test))
