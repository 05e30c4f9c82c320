import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support.ratings import oracle, tied_sample

from sayso.stats.correlation import (
    CORRELATIONS,
    WeightedSample,
    correlate,
    correlate_groups,
    correlate_rows,
)

each_statistic = pytest.mark.parametrize("statistic", CORRELATIONS)


@each_statistic
@pytest.mark.parametrize("size", [3, 4, 17, 200])
def test_equals_the_oracle_with_ties_on_either_side(statistic, size):
    scores, ratings = tied_sample(size, seed=size)
    untied = np.random.default_rng(1).normal(size=size)
    for x, y in [(scores, ratings), (ratings, scores), (untied, scores), (untied, -untied)]:
        expected = pytest.approx(oracle(statistic, x, y), abs=1e-12, nan_ok=True)
        assert correlate(statistic, x, y) == expected
        assert correlate_rows(statistic, x[None], y)[0] == expected


@each_statistic
def test_a_weight_acts_as_copies_of_its_row(statistic):
    scores, ratings = tied_sample(40)
    weights = np.random.default_rng(0).integers(4, size=(40, 6))
    found = WeightedSample(scores, ratings).compute([statistic], weights.astype(float))[0]
    expected = [oracle(statistic, scores.repeat(w), ratings.repeat(w)) for w in weights.T]
    assert found == pytest.approx(expected, abs=1e-12)


def test_roc_auc_equals_scikit_learn():
    scores, ratings = tied_sample(300)
    labels = (ratings > 3).astype(float)
    assert correlate("roc_auc", scores, labels) == pytest.approx(roc_auc_score(labels, scores))


@each_statistic
def test_constant_sides(statistic):
    # Three tenths do not add up exactly, so their mean is not quite a tenth.
    flat, varied = np.full(3, 0.1), np.array([1.0, 2, 3])
    of_flat_scores = 0.5 if statistic == "pairwise_accuracy" else np.nan
    for x, y, expected in [(flat, varied, of_flat_scores), (varied, flat, np.nan)]:
        found = [correlate(statistic, x, y), correlate_rows(statistic, x[None], y)[0]]
        assert found == pytest.approx([expected] * 2, nan_ok=True)


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_pearson_is_free_of_scale(scale, shift):
    scores, ratings = tied_sample(50)
    moved, expected = scores * scale + shift, pytest.approx(oracle("pearson", scores, ratings))
    assert correlate("pearson", moved, ratings) == expected
    assert correlate_rows("pearson", moved[None], ratings)[0] == expected


@each_statistic
def test_groups_that_are_ragged_gappy_constant_empty_or_long(statistic):
    scores, ratings = tied_sample(500)
    rng = np.random.default_rng(2)
    groups = rng.permutation(np.concatenate([rng.integers(40, size=150), np.full(350, 41)]))
    scores[::11], ratings[::13] = np.nan, np.nan
    ratings[groups == 0], scores[groups == 1] = 3, 0.5
    members = [(groups == group) & ~np.isnan(scores + ratings) for group in range(42)]
    expected = [oracle(statistic, scores[rows], ratings[rows]) for rows in members]
    found = correlate_groups(statistic, scores, ratings, groups, 42)
    assert found == pytest.approx(expected, abs=1e-12, nan_ok=True)
