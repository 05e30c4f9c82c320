import numpy as np
import pytest

from sayso.stats.sampling import (
    draw,
    draw_whole_items,
    guessed_labels,
    inclusion_probabilities,
    priorities,
    topped_up,
    with_small_slices_raised,
)

REPEATS = 2000


def assert_as_often_as(counts, probabilities):
    errors = np.sqrt(probabilities * (1 - probabilities) / REPEATS)
    assert (np.abs(counts / REPEATS - probabilities) <= 4 * errors + 1e-9).all()


@pytest.mark.parametrize("size", [1, 6, 25])
def test_each_row_is_drawn_as_often_as_its_recorded_probability_says(size):
    generator = np.random.default_rng(0)
    scores, clusters = generator.random(40), generator.integers(12, size=40)
    scores[:3], strata = np.nan, generator.integers(2, size=40)
    chances, counts = inclusion_probabilities(generator.random(40) ** 2 + 0.1, size), np.zeros(40)
    for _ in range(REPEATS):
        rows = draw(chances, scores, clusters, strata, generator)
        assert len(set(rows)) == len(rows) == size
        counts[rows] += 1
    assert_as_often_as(counts, chances)


def test_whole_items_are_drawn_as_often_as_recorded():
    generator = np.random.default_rng(0)
    items, priority = generator.integers(10, size=30), generator.random(30) + 0.2
    counts, recorded = np.zeros(30), np.zeros(30)
    for _ in range(REPEATS):
        rows, chances = draw_whole_items(priority, 9, priority, items, generator)
        assert set(rows) == set(np.flatnonzero(np.isin(items, items[rows])))
        counts[rows], recorded[rows] = counts[rows] + 1, chances
    assert_as_often_as(counts, recorded)


def test_rows_are_spread_over_items_and_scores():
    generator = np.random.default_rng(0)
    scores, alone, chances = generator.random(600), np.arange(600), np.full(600, 0.1)
    assert len(set(draw(chances, scores, alone // 6, 0 * alone, generator) // 6)) == 60
    rows = draw(chances, scores, alone, 0 * alone, generator)
    assert sorted(scores.argsort().argsort()[rows] // 10) == list(range(60))


def test_rare_flags_are_favoured_but_never_at_a_great_cost():
    scores = 1.0 * (np.arange(1000) >= 50)
    chances = inclusion_probabilities(priorities(guessed_labels(scores), 0.05), 100)
    assert chances[0] > 2 * chances[-1]
    assert np.mean(chances) * np.mean(1 / chances) <= 1.05


def test_a_small_slice_gets_half_an_equal_share_or_all_its_rows():
    codes = np.repeat([0, 1, 2], [960, 35, 5])
    chances = inclusion_probabilities(with_small_slices_raised(np.ones(1000), [codes], 90), 90)
    assert np.bincount(codes, chances) == pytest.approx([70, 15, 5])


def test_two_simple_random_samples_are_one():
    earlier, added = topped_up(np.full(10, 0.1), np.full(30, 30 / 90), 100)
    assert [*earlier, *added] == pytest.approx([0.4] * 40)


def test_a_top_up_that_the_first_labels_guided_stays_unbiased():
    generator, alone, totals = np.random.default_rng(0), np.arange(20), []
    values, first = alone**2.0, inclusion_probabilities(alone + 5.0, 4)
    for _ in range(REPEATS):
        rows = draw(first, generator.random(20), alone, 0 * alone, generator)
        left = np.delete(alone, rows)
        second = inclusion_probabilities(
            left + 3.0 if values[rows].mean() > 160 else 25.0 - left, 5
        )
        more = draw(second, generator.random(16), left, 0 * left, generator)
        earlier, added = topped_up(first[rows], second[more], 20)
        totals.append(values[rows] @ (1 / earlier) + values[left[more]] @ (1 / added))
    assert abs(np.mean(totals) - values.sum()) < 4 * np.std(totals) / np.sqrt(REPEATS)
