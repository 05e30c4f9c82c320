import numpy as np
import pytest
from support.ratings import rows_of

import sayso
from sayso.stats.correlation import CORRELATIONS, WeightedSample
from sayso.stats.influence import influences

ROWS = 6000


@pytest.mark.parametrize(("score_digits", "rating_digits"), [(5, 0), (0, 5), (0, 0), (5, 5)])
def test_an_influence_is_the_slope_of_the_weighted_statistic(score_digits, rating_digits):
    quality, noise = np.random.default_rng(0).normal(size=(2, 40))
    scores, ratings = (quality + noise).round(score_digits), quality.round(rating_digits)
    step = 1e-5 * np.eye(40)
    up, down = (WeightedSample(scores, ratings).compute(CORRELATIONS, 1 + s) for s in (step, -step))
    expected = (up - down).T / 2e-5
    assert influences(CORRELATIONS, scores, ratings) == pytest.approx(expected, abs=1e-7)


def both_ways(monkeypatch, ratings, **scores):
    """Return `meta`'s row-level findings with every resample ranked, and as for a large table."""
    rows = rows_of(item=np.arange(ROWS) // 2, rating=ratings, **scores)
    for most in (ROWS, 0):
        monkeypatch.setattr("sayso.analysis.levels.row._MOST_ROWS_RESAMPLED", most)
        found = sayso.meta(rows, list(scores), human="rating", resamples=400).to_dict()
        yield [row for row in found["results"] + found["comparisons"] if row["level"] == "row"]


def test_a_large_table_gets_the_intervals_that_ranking_each_resample_gives(monkeypatch):
    quality, *noise = np.random.default_rng(1).normal(size=(4, ROWS))
    scores = {"a": quality + noise[1], "b": quality + 1.06 * noise[2]}
    ranked, linear = both_ways(monkeypatch, (quality + noise[0]).round(), **scores)
    assert ranked != linear
    for slow, fast in zip(ranked, linear, strict=True):
        ends = [slow["low"], slow["high"]]
        assert [fast["low"], fast["high"]] == pytest.approx(ends, abs=0.02 * (ends[1] - ends[0]))
    assert linear[-1]["p"] == pytest.approx(ranked[-1]["p"], abs=0.05)


def test_a_rare_class_is_still_resampled_in_full(monkeypatch):
    labels = (np.arange(ROWS) % 400 == 0).astype(int)
    first, second = labels + np.random.default_rng(2).normal(size=(2, ROWS))
    ranked, linear = both_ways(monkeypatch, labels, a=first, b=second)
    assert ranked == linear
