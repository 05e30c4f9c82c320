import numpy as np
import pytest
from sklearn import metrics
from support.ratings import tied_sample

from sayso.stats.classification import (
    AveragePrecision,
    cross_fitted_predictions,
    outcomes,
    sweep,
    threshold_statistics,
    tune_threshold,
)
from sayso.stats.resampling import Clusters, Resampling


def labelled(size=120, seed=0):
    scores, ratings = tied_sample(size, seed)
    return scores, ratings > 3


def scikit_figures(positive, predicted):
    by_class = metrics.precision_recall_fscore_support(positive, predicted, zero_division=np.nan)
    figures = {
        "accuracy": metrics.accuracy_score(positive, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(positive, predicted),
    }
    for name, (no, yes) in zip(("precision", "recall", "f1"), by_class, strict=False):
        figures |= {name: yes, f"negative_{name}": no}
    return pytest.approx(figures, nan_ok=True)


def test_average_precision_equals_scikit_learn_under_weights():
    scores, positive = labelled()
    weights = np.random.default_rng(0).integers(3, size=(len(scores), 5)).astype(float)
    weights[:, 0], weights[scores == scores.max(), 1] = 1, 0
    expected = [
        metrics.average_precision_score(positive, scores, sample_weight=w) for w in weights.T
    ]
    assert AveragePrecision(scores, positive)(weights) == pytest.approx(expected)


@pytest.mark.parametrize("threshold", [-99, 0.3, 99])
def test_threshold_figures_equal_scikit_learn(threshold):
    scores, positive = labelled()
    found = threshold_statistics(outcomes(scores > threshold, positive).sum(axis=0))
    assert {k: float(v) for k, v in found.items()} == scikit_figures(positive, scores > threshold)


def test_the_sweep_holds_the_figures_at_every_threshold():
    scores, positive = labelled(15)
    thresholds, figures = sweep(scores, positive)
    assert list(thresholds) == [-np.inf, *sorted(set(scores))]
    for index, threshold in enumerate(thresholds):
        found = {name: values[index] for name, values in figures.items()}
        assert found == scikit_figures(positive, scores > threshold)


@pytest.mark.parametrize("seed", range(8))
def test_tuning_follows_trues_rule(seed):
    scores, positive = labelled(40, seed)
    false_rate, true_rate, cutoffs = metrics.roc_curve(~positive, -scores)
    best = np.argmax(np.sqrt(true_rate * (1 - false_rate)).round(12))
    assert tune_threshold(scores, positive) == -cutoffs[best]


def test_no_row_is_judged_at_a_threshold_tuned_on_its_own_item():
    # Only item 0 shows that 4 is negative. Tuned with it, the threshold would be 4.
    scores = np.array([4.0, 9] + [1, 9] * 9)
    positive, items = scores == 9, np.arange(20) // 2
    assert tune_threshold(scores, positive) == 4
    predicted = cross_fitted_predictions(scores, positive, Clusters(items, Resampling()))
    assert list(predicted) == [True, *positive[1:]]


def test_a_class_seen_in_one_item_cannot_be_cross_fitted():
    rows = np.arange(20)
    assert cross_fitted_predictions(rows * 1.0, rows < 2, Clusters(rows // 2, Resampling())) is None
