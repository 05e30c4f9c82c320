import numpy as np
import pytest
from scipy import optimize, stats

from sayso.stats.corrected import blended, corrected_difference, corrected_mean


def hidden(labels, rows):
    shown = np.full(len(labels), np.nan)
    shown[rows] = labels[rows]
    return shown


def judged(generator, size, passing=0.7, wrong=0.1):
    labels = 1.0 * (generator.random(size) < passing)
    return labels, np.abs(labels - (generator.random(size) < wrong))


def coverage(found, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in found])


def width(found):
    return np.mean([estimate.high - estimate.low for estimate in found])


@pytest.mark.parametrize(("passes", "size"), [(70, 100), (95, 100), (25, 50), (180, 200)])
def test_labels_alone_give_the_skewness_corrected_score_interval(passes, size):
    """Gart and Nam's interval for a proportion, solved from its definition."""

    def statistic(p):
        error = np.sqrt(p * (1 - p) / size)
        return (passes / size - p) / error - (1.96**2 - 1) * (1 - 2 * p) / (6 * size * error)

    ends = [optimize.brentq(lambda p, z=z: statistic(p) - z, 1e-6, 0.995) for z in (1.96, -1.96)]
    found = corrected_mean(1.0 * (np.arange(size) < passes), None, np.arange(size)).estimate()
    assert found[:3] == pytest.approx((passes / size, *ends), abs=0.002)


def test_normal_labels_alone_give_about_students_interval():
    labels = stats.norm.ppf((np.arange(30) + 0.5) / 30)
    found = corrected_mean(labels, None, np.arange(30), scale=(-2.2, 2.2)).estimate()
    expected = stats.ttest_1samp(labels, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("scores", [None, np.linspace(0, 1, 500)])
def test_a_sample_with_no_failure_leaves_room_for_some(scores):
    found = corrected_mean(hidden(np.ones(500), np.arange(0, 500, 10)), scores, np.arange(500))
    wilson = stats.binomtest(50, 50).proportion_ci(method="wilson")
    assert found.estimate()[:3] == pytest.approx((1, wilson.low, 1))


def test_a_metric_that_made_no_mistake_may_still_make_some():
    labels = 1.0 * (np.arange(100_000) % 3 > 0)
    found = corrected_mean(hidden(labels, np.arange(100)), labels, np.arange(100_000)).estimate()
    assert found.value == pytest.approx(2 / 3, abs=0.002)
    assert found.low < found.value - 0.03 < found.value + 0.03 < found.high < found.value + 0.05


def test_with_every_row_labelled_the_metric_changes_nothing():
    labels, scores = judged(np.random.default_rng(0), 300)
    alone, helped = (corrected_mean(labels, s, np.arange(300)).estimate() for s in (None, scores))
    assert helped.value == pytest.approx(labels.mean())
    assert helped[1:3] == pytest.approx(alone[1:3], abs=0.002)


@pytest.mark.parametrize("change", [np.negative, lambda s: 1e200 * s, lambda s: 1e6 + s / 1000])
def test_the_metrics_units_and_direction_do_not_matter(change):
    generator = np.random.default_rng(0)
    labels, scores = judged(generator, 400)
    scores, shown = scores + generator.random(400), hidden(labels, np.arange(60))
    first, other = (corrected_mean(shown, s, np.arange(400)) for s in (scores, change(scores)))
    assert other.estimate() == pytest.approx(first.estimate(), rel=1e-4)


def simulate(make, truth, repeats=250):
    generator = np.random.default_rng(0)
    runs = [make(generator) for _ in range(repeats)]
    helped = [corrected_mean(*run).estimate() for run in runs]
    alone = [corrected_mean(run[0], None, *run[2:]).estimate() for run in runs]
    assert coverage(helped, truth) >= 0.91
    assert np.mean([estimate.value for estimate in helped]) == pytest.approx(
        truth, abs=width(helped) / 15
    )
    return width(helped) / width(alone)


@pytest.mark.parametrize(
    ("passing", "wrong", "size", "most"),
    [(0.7, 0.1, 100, 0.75), (0.7, 0.5, 50, 1.05), (0.98, 0.02, 100, 1.05), (0.7, 0.1, 12, 1.05)],
)
def test_intervals_cover_and_a_useless_metric_costs_little(passing, wrong, size, most):
    def make(generator):
        labels, scores = judged(generator, 1000, passing, wrong)
        return hidden(labels, np.arange(size)), scores, np.arange(1000)

    assert simulate(make, passing) < most


def test_a_score_that_ranks_well_is_not_wasted_on_its_scale():
    def make(generator):
        quality = generator.normal(size=1000)
        scores = np.exp(4 * quality + generator.normal(size=1000))
        return hidden(1.0 * (quality > 0), np.arange(100)), scores, np.arange(1000)

    assert simulate(make, 0.5, 100) < 0.65


def test_unscored_rows_count_like_any_others():
    def make(generator):
        labels, scores = judged(generator, 1000)
        scores[(labels == 0) & (generator.random(1000) < 0.8)] = np.nan
        return hidden(labels, np.arange(80)), scores, np.arange(1000)

    assert simulate(make, 0.7) < 0.7


def test_ten_copies_of_a_row_are_worth_one():
    def make(generator):
        labels, scores = (np.repeat(values, 10) for values in judged(generator, 100))
        return hidden(labels, np.arange(200)), scores, np.arange(1000) // 10

    assert simulate(make, 0.7) < 1


def test_rows_that_were_likelier_to_be_chosen_weigh_less():
    def make(generator):
        labels, scores = judged(generator, 1000)
        # The choice goes by something that the score does not show.
        chances = np.where((labels == 0) ^ (generator.random(1000) < 0.2), 0.2, 0.07)
        rows = np.flatnonzero(generator.random(1000) < chances)
        return hidden(labels, rows), scores, np.arange(1000), chances

    assert simulate(make, 0.7) < 1


def difference(old, new):
    sides = [[corrected_mean(*side, np.arange(400)) for side in both] for both in (old, new)]
    return blended(*map(corrected_difference, *sides))


def test_a_judge_that_favours_one_side_raises_no_alarm_and_p_agrees_with_the_interval():
    generator, alarms = np.random.default_rng(0), []
    for _ in range(200):
        (old, before), (new, after) = judged(generator, 400), judged(generator, 400)
        after[generator.random(400) < 0.6] = 1
        old, new = hidden(old, np.arange(50)), hidden(new, np.arange(30, 80))
        gap = difference([(old, None), (old, before)], [(new, None), (new, after)])
        found = gap.estimate()
        assert (gap.p() < 0.05) == (not found.low <= 0 <= found.high)
        alarms.append(gap.p() < 0.05)
    assert np.mean(alarms) <= 0.08


def test_a_noisy_judge_does_not_blur_sides_that_people_find_alike():
    generator = np.random.default_rng(0)
    labels, before = judged(generator, 400)
    after = np.abs(labels - (generator.random(400) < 0.1))
    shown = hidden(labels, np.arange(100))
    found = difference([(shown, None), (shown, before)], [(shown, None), (shown, after)]).estimate()
    assert found.value == 0
    assert -0.04 < found.low < -0.02 < 0.02 < found.high < 0.04
