from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import rankdata, spearmanr, zscore
from sklearn.linear_model import LogisticRegression, Ridge

from sayso.stats.linear import Linear, fit_labels, fit_ranks

GENERATOR = np.random.default_rng(0)
INPUTS = GENERATOR.normal(5, 3, (120, 4))
TRUTH = INPUTS @ [1, -2, 0, 0.5] + GENERATOR.normal(0, 2, 120)
ONE_GROUP = np.zeros(120, np.intp)


def test_ranks_are_fitted_as_scikit_learns_ridge_does():
    fitted = fit_ranks(INPUTS, TRUTH, ONE_GROUP, [7] * 4, Linear.blank(INPUTS))
    expected = Ridge(7).fit(zscore(INPUTS), zscore(rankdata(TRUTH)))
    assert fitted.weights == pytest.approx(expected.coef_)
    assert np.median(fitted(INPUTS)) == pytest.approx(0.5, abs=0.05)
    assert spearmanr(fitted(INPUTS), expected.predict(zscore(INPUTS)))[0] == pytest.approx(1)
    assert Linear.unpacked(fitted.packed())(INPUTS) == pytest.approx(fitted(INPUTS))


def test_a_groups_scale_does_not_matter():
    groups, start = np.arange(120) % 2, Linear.blank(INPUTS)
    plain = fit_ranks(INPUTS, TRUTH, groups, [1] * 4, start)
    rescaled = fit_ranks(INPUTS, np.where(groups, TRUTH * 100 + 900, TRUTH), groups, [1] * 4, start)
    assert rescaled.weights == pytest.approx(plain.weights)


def test_a_heavy_penalty_keeps_the_start():
    start = replace(Linear.blank(INPUTS), weights=np.array([0.0, 0, 1, 0]))
    fitted = fit_ranks(INPUTS, TRUTH, ONE_GROUP, [1e12] * 4, start)
    assert fitted.weights == pytest.approx(start.weights, abs=1e-6)


def test_labels_are_fitted_as_scikit_learns_logistic_regression_does():
    labels = (np.median(TRUTH) < TRUTH).astype(float)
    fitted = fit_labels(INPUTS, labels, 2, Linear.blank(INPUTS))
    expected = LogisticRegression(C=0.5, tol=1e-9).fit(zscore(INPUTS), labels)
    assert fitted(INPUTS) == pytest.approx(expected.predict_proba(zscore(INPUTS))[:, 1], abs=1e-3)
