import math

import numpy as np
import pytest
from scipy import stats

from sayso.stats.power import detectable_shift
from sayso.stats.resampling import Clusters, Resampling, estimate


def singles(count, **resampling):
    return Clusters(np.arange(count), Resampling(**resampling))


def normal(size, mean=0.0):
    return np.random.default_rng(0).normal(mean, size=size)


def sign_flip_p(values, resamples=np.inf):
    options = {"permutation_type": "samples", "n_resamples": resamples, "random_state": 0}
    return stats.permutation_test((values,), np.sum, **options).pvalue


def test_the_estimate_is_the_data_s_and_only_the_interval_follows_the_seed():
    values = normal(30)
    first, again, other = (singles(30, seed=seed).mean(values) for seed in (0, 0, 1))
    assert first == again
    assert first.value == other.value == pytest.approx(values.mean())
    assert first.low != other.low


@pytest.mark.parametrize("size", [15, 200, 6000])
def test_the_interval_of_a_normal_mean_is_students(size):
    values = normal(size)
    found = singles(size, resamples=4000).mean(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected, abs=0.2 * stats.sem(values))
    assert found.error == pytest.approx(stats.sem(values), rel=0.05)


def test_copies_of_a_row_within_its_cluster_add_no_evidence():
    values = normal(40, 0.2)
    copied = Clusters(np.arange(40).repeat(5), Resampling())
    assert copied.mean(values.repeat(5)) == pytest.approx(singles(40).mean(values))
    assert copied.mean_is_zero_p(values.repeat(5)) == singles(40).mean_is_zero_p(values)


def test_chunks_do_not_change_the_draws():
    whole, chunked = (singles(9).bootstrap(lambda w: w, height=h) for h in (0, 10**5))
    assert (whole == chunked).all()
    assert (whole.sum(axis=0) == 9).all()


def test_one_cluster_has_no_interval():
    found = Clusters(np.zeros(5, int), Resampling()).mean(np.arange(5.0))
    assert found == pytest.approx((2, math.nan, math.nan, math.nan), nan_ok=True)


def test_undefined_resamples_are_left_out():
    found = estimate(0.5, np.array([0.4, np.nan, 0.6] * 100), 50)
    assert (found.low, found.high) == (0.4, 0.6)


@pytest.mark.parametrize("size", [2, 6, 13])
@pytest.mark.parametrize("scale", [1, 1e-30])
def test_sign_flips_are_exact_for_few_clusters(size, scale):
    values = normal(size, 0.5).round(1)
    assert singles(size).mean_is_zero_p(values * scale) == pytest.approx(sign_flip_p(values))


def test_sampled_sign_flips_agree_with_scipy():
    values = normal(60, 0.1)
    found = singles(60, resamples=20_000).mean_is_zero_p(values)
    assert found == pytest.approx(sign_flip_p(values, 20_000), abs=0.015)


def test_unchanged_clusters_do_not_cost_exactness():
    assert singles(500).mean_is_zero_p(1.0 * (np.arange(500) < 6)) == 2 / 2**6
    assert singles(500).mean_is_zero_p(np.zeros(500)) == 1


def test_the_tail_beyond_the_draws_is_small_but_no_smaller_than_the_truth():
    assert 2 / 2**25 < singles(25).mean_is_zero_p(np.linspace(1, 1.1, 25)) < 1e-5


def test_the_detectable_difference_has_four_in_five_power():
    shift, critical = detectable_shift(1.0, 30), stats.t.ppf(0.975, 29)
    assert stats.nct.sf(critical, 29, shift) == pytest.approx(0.8, abs=0.005)
    # Five sign flips cannot go below p = 0.0625.
    assert math.isnan(detectable_shift(1.0, 5))
