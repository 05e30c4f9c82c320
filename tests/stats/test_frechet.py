import numpy as np
import pytest
from scipy import linalg

from sayso.stats.frechet import frechet_distance


def test_it_equals_the_formula_with_a_matrix_root():
    drawer = np.random.default_rng(0)
    first, second = drawer.normal(size=(40, 5)), drawer.normal(1, 2, (25, 5)).cumsum(axis=1)
    covariance, other = np.cov(first.T), np.cov(second.T)
    spreads = np.trace(covariance + other - 2 * linalg.sqrtm(covariance @ other).real)
    expected = np.square(first.mean(0) - second.mean(0)).sum() + spreads
    assert frechet_distance(first, second) == pytest.approx(expected)


def test_it_is_exact_with_fewer_rows_than_dimensions():
    rows = np.random.default_rng(0).normal(size=(4, 50))
    centred = rows - rows.mean(0)
    assert frechet_distance(rows, rows[::-1]) == pytest.approx(0, abs=1e-9)
    assert frechet_distance(rows, rows + 2) == pytest.approx(50 * 2**2)
    assert frechet_distance(centred, 3 * centred) == pytest.approx(4 * np.trace(np.cov(rows.T)))
