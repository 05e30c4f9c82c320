import math

import numpy as np
import pytest
from nlpstats.correlations import williams_test
from scipy import stats
from support.ratings import SCIPY, oracle, tied_sample

from sayso.stats.significance import holm, independent_p, rank_groups, williams_p


@pytest.mark.parametrize("statistic", SCIPY)
@pytest.mark.parametrize("size", [9, 60])
def test_p_is_scipys_above_eight_rows(statistic, size):
    sample = tied_sample(size)
    assert independent_p(statistic, *sample) == pytest.approx(SCIPY[statistic](*sample).pvalue)


@pytest.mark.parametrize("statistic", SCIPY)
def test_p_is_exact_for_few_rows(statistic):
    scores, ratings = tied_sample(5, seed=3)
    exact = stats.permutation_test(
        (scores,),
        lambda shuffled: abs(oracle(statistic, shuffled, ratings)),
        permutation_type="pairings",
        alternative="greater",
    )
    assert independent_p(statistic, scores, ratings) == pytest.approx(exact.pvalue)


@pytest.mark.parametrize("statistic", ["spearman", "kendall", "pairwise_accuracy"])
@pytest.mark.parametrize("size", [3, 4, 8, 9, 12])
def test_a_perfect_ranking_can_happen_by_chance(statistic, size):
    ranks = np.arange(float(size))
    assert independent_p(statistic, ranks, ranks) == pytest.approx(2 / math.factorial(size))


def test_p_of_roc_auc_is_mann_whitneys():
    scores, ratings = tied_sample(50)
    expected = stats.mannwhitneyu(scores[ratings > 3], scores[ratings <= 3]).pvalue
    assert independent_p("roc_auc", scores, 1.0 * (ratings > 3)) == pytest.approx(expected)


def test_constant_scores_are_no_evidence_of_accuracy():
    assert independent_p("pairwise_accuracy", np.ones(20), np.arange(20.0)) == 1


def test_williams_equals_nlpstats():
    first, ratings = tied_sample(30)
    second = ratings + np.random.default_rng(1).normal(size=30)
    pairs = [(first, ratings), (second, ratings), (first, second)]
    expected = williams_test(first[:, None], second[:, None], ratings[:, None], "system", "pearson")
    found = williams_p(*(oracle("pearson", *pair) for pair in pairs), 30)
    assert found == pytest.approx(expected.pvalue)


def test_williams_at_the_edges():
    assert williams_p(0.5, 0.5 + 1e-16, 1.0, 30) == 1
    assert math.isnan(williams_p(0.9, 0.1, 0.2, 3))
    # nlpstats drops the signs, and would find these two alike.
    assert williams_p(0.6, -0.6, -0.4, 30) < 0.001


def test_holm_steps_down_and_skips_what_was_not_tested():
    found = holm([0.04, 0.01, math.nan, 0.03, 0.6, 0.9])
    assert found == pytest.approx([0.12, 0.05, math.nan, 0.12, 1, 1], nan_ok=True)


def test_no_member_of_a_rank_beats_another():
    wins = {("a", "c"), ("a", "d"), ("b", "d"), ("d", "e")}
    ranks = rank_groups("abcde", lambda *pair: pair in wins)
    assert ranks == {"a": 1, "b": 1, "c": 2, "d": 2, "e": 3}
