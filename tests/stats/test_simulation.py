import numpy as np
import pytest
from scipy.stats import spearmanr

from sayso.stats.resampling import Resampling
from sayso.stats.simulation import simulated_means

ITEMS, CONSISTENT = np.repeat(np.arange(60), 2), np.tile([True, False], 60)
BAD_COUNTS = np.array([18, 35, 52, 70, 88])


def test_each_system_has_the_papers_number_of_inconsistent_replies():
    [means] = simulated_means(CONSISTENT[None] * 1.0, ITEMS, CONSISTENT, Resampling(0, 450))
    assert means == pytest.approx(np.tile(1 - BAD_COUNTS / 350, (450, 1)))


def test_the_systems_of_a_draw_answer_the_same_contexts():
    scores = np.random.default_rng(0).random(60)[ITEMS]
    [means] = simulated_means(scores[None], ITEMS, CONSISTENT, Resampling(0, 50))
    assert not np.ptp(means, axis=1).any()
    assert len(set(means[:, 0])) == 50


def test_one_of_several_replies_of_a_kind_is_drawn():
    scores, consistent = np.array([[0.0, 1, 0, 3]]), np.array([False, True, False, True])
    [means] = simulated_means(scores, np.zeros(4, int), consistent, Resampling(0, 400))
    assert means.mean(axis=0) == pytest.approx(2 * (1 - BAD_COUNTS / 350), abs=0.01)


def test_it_agrees_with_the_procedure_written_as_loops():
    generator = np.random.default_rng(1)
    scores = generator.normal(0.25 * CONSISTENT, 1)
    looped = []
    for _ in range(1000):
        contexts, means = generator.choice(60, 350), []
        for count in BAD_COUNTS:
            rows = 2 * contexts
            rows[generator.choice(350, count, replace=False)] += 1
            means.append(scores[rows].mean())
        looped.append(means)
    [ours] = simulated_means(scores[None], ITEMS, CONSISTENT, Resampling(0, 1000))
    expected, found = (
        np.mean([spearmanr(row, [5, 4, 3, 2, 1])[0] for row in means]) for means in (looped, ours)
    )
    assert 0.2 < expected < 0.9
    assert found == pytest.approx(expected, abs=0.05)
