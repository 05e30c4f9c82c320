"""The statistics on small samples full of ties, against SciPy and their definitions."""

import warnings
from itertools import product

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import stats
from support.properties import for_all

from sayso.stats.classification import tune_threshold
from sayso.stats.correlation import CORRELATIONS, WeightedSample, correlate, correlate_rows
from sayso.stats.resampling import Clusters, Resampling
from sayso.stats.significance import holm

NUMBERS = st.integers(-3, 3).map(float) | st.integers(-(10**6), 10**6).map(lambda n: n / 1000)
SMALL = st.integers(0, 3)
ORACLES = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}


def columns(*kinds, most=20):
    rows = st.lists(st.tuples(*kinds), min_size=2, max_size=most)
    return rows.map(lambda drawn: [np.array(column) for column in zip(*drawn, strict=True)])


def close(value):
    return pytest.approx(value, abs=1e-8, nan_ok=True)


def by_definition(statistic, x, y):
    if statistic == "pairwise_accuracy":
        ordered = np.sign(x[:, None] - x)[y[:, None] > y]
        return (ordered.mean() + 1) / 2 if len(ordered) else np.nan
    with warnings.catch_warnings(action="ignore"):
        return ORACLES[statistic](x, y).statistic


@pytest.mark.parametrize("statistic", CORRELATIONS)
@for_all(columns(NUMBERS, NUMBERS), st.sampled_from([1, -1, 1e-150, 1e150]), examples=25)
def test_both_ways_to_correlate_equal_the_oracle_at_any_scale(statistic, sample, scale):
    x, y = sample
    expected = close(by_definition(statistic, x * np.sign(scale), y))
    assert correlate(statistic, x * scale, y) == expected
    assert correlate_rows(statistic, x[None] * scale, y[None])[0] == expected


@for_all(columns(NUMBERS, NUMBERS, SMALL).filter(lambda sample: sample[2].sum() > 1))
def test_a_weight_is_so_many_copies(sample):
    x, y, weights = sample
    found = WeightedSample(x, y).compute(CORRELATIONS, weights[:, None].astype(float))[:, 0]
    copies = x.repeat(weights), y.repeat(weights)
    assert list(found) == close([by_definition(name, *copies) for name in CORRELATIONS])


@for_all(columns(NUMBERS, SMALL), SMALL)
def test_a_means_interval_holds_it_and_stays_within_the_data(sample, seed):
    values, labels = sample
    found = Clusters(labels, Resampling(seed, 100)).mean(values)
    assert found.value == close(values.mean())
    if len(set(labels)) == 1:
        assert np.isnan([found.low, found.high]).all()
    else:
        assert values.min() - 1e-9 <= found.low <= found.value <= found.high <= values.max() + 1e-9


@for_all(columns(st.integers(-4, 4), st.integers(0, 7)))
def test_the_paired_p_counts_the_sign_flips_of_clusters(sample):
    differences, labels = sample
    sums = np.bincount(labels, differences)
    flipped = np.array(list(product((1, -1), repeat=len(sums)))) @ sums
    # Tenths, which floats cannot hold, so that equal sums have to survive rounding.
    found = Clusters(labels, Resampling()).mean_is_zero_p(differences / 10)
    assert found == close(np.mean(np.abs(flipped) >= abs(sums.sum())))


@for_all(st.lists(st.floats(0, 1) | st.just(0.01), max_size=8))
def test_holm_by_its_closed_form(p_values):
    expected = [
        min(1, max(q * sum(r >= q for r in p_values) for q in p_values if q <= p)) for p in p_values
    ]
    assert holm(p_values) == close(expected)


@for_all(columns(NUMBERS, st.booleans()).filter(lambda sample: len(set(sample[1])) == 2))
def test_no_threshold_beats_the_tuned_one(sample):
    scores, positive = sample

    def merit(threshold):
        return (scores[positive] > threshold).mean() * (scores[~positive] <= threshold).mean()

    assert merit(tune_threshold(scores, positive)) == close(max(map(merit, scores)))
