"""Two-valued labels, and TRUE's flags."""

import csv
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics
from support.ratings import csv_of, noticed, rows_of, the, tied_sample

import sayso

SCORES, RATINGS = tied_sample(120)
GOOD = RATINGS > 3
AUC = pytest.approx(metrics.roc_auc_score(GOOD, SCORES))


def meta(labels, scores=SCORES, **options):
    return sayso.meta(rows_of(m=scores, h=labels), "m", human="h", **options)


def figures(result):
    return {row["statistic"]: row["value"] for row in result.results if row["level"] == "row"}


@pytest.mark.parametrize(
    ("yes", "no", "positive"),
    [
        *[(1, 0, None), (True, False, None), ("TRUE", "false", None), ("Yes", " no", None)],
        *[("good", "bad", "Good"), (0, 1, "0"), (2, 1, np.int64(2)), ("None", "wrong", "none")],
    ],
)
def test_spellings_of_a_label(yes, no, positive):
    assert figures(meta(np.where(GOOD, yes, no), positive=positive))["roc_auc"] == AUC


def test_several_bad_labels_count_as_one():
    found = meta(np.where(GOOD, "fine", np.where(RATINGS > 2, "vague", "wrong")), positive="fine")
    assert figures(found)["roc_auc"] == AUC
    assert noticed(found, "count as negative")


def test_two_other_values_are_graded_until_one_is_named():
    found = meta(GOOD + 1)
    assert "spearman" in figures(found)
    assert noticed(found, "give --positive")


def test_figures_at_a_given_threshold_leave_out_blanks():
    scores, labels = SCORES.copy(), GOOD.astype(float)
    scores[:5], labels[5:9] = np.nan, np.nan
    found, actual, said = meta(labels, scores, thresholds=0.3), GOOD[9:], SCORES[9:] > 0.3
    assert 0.3 in SCORES[9:]
    expected = {
        "roc_auc": metrics.roc_auc_score(actual, SCORES[9:]),
        "average_precision": metrics.average_precision_score(actual, SCORES[9:]),
        "accuracy": metrics.accuracy_score(actual, said),
        "balanced_accuracy": metrics.balanced_accuracy_score(actual, said),
        "kappa": metrics.cohen_kappa_score(actual, said),
    }
    for name in ("precision", "recall", "f1"):
        score = getattr(metrics, f"{name}_score")
        expected |= {name: score(actual, said), f"negative_{name}": score(~actual, ~said)}
    assert figures(found) == pytest.approx(expected)
    assert all(row["low"] < row["value"] < row["high"] for row in found.results)
    assert {(row["n"], row["dropped"]) for row in found.results} == {(111, 5)}


def test_a_lower_is_better_threshold_is_on_the_metrics_own_scale():
    plain, flipped = meta(GOOD), meta(GOOD, -SCORES, lower_is_better="m")
    tuned = the(plain.results, statistic="f1")["threshold"]
    assert figures(flipped) == figures(plain)
    assert the(flipped.results, statistic="f1")["threshold"] == -tuned
    given = meta(GOOD, -SCORES, lower_is_better="m", thresholds={"m": -0.3})
    assert figures(given)["accuracy"] == pytest.approx(np.mean((SCORES > 0.3) == GOOD))


def test_tuning_does_not_flatter_a_useless_metric():
    rng, labels, honest, flattered = np.random.default_rng(0), np.arange(30) % 2, [], []
    for _ in range(30):
        scores = rng.random(30)
        row = the(meta(labels, scores, resamples=2).results, statistic="accuracy")
        honest.append(row["value"])
        flattered.append(np.mean((scores > row["threshold"]) == labels))
    assert row["threshold_origin"] == "tuned"
    assert np.mean(honest) == pytest.approx(0.5, abs=0.05)
    assert np.mean(flattered) > np.mean(honest) + 0.05


def test_a_tuned_interval_holds_the_one_at_the_reported_threshold():
    tuned = [row for row in meta(GOOD).results if "threshold" in row]
    given = meta(GOOD, thresholds=tuned[0]["threshold"]).results
    for row in tuned:
        fixed = the(given, statistic=row["statistic"])
        assert row["low"] <= fixed["low"] < fixed["high"] <= row["high"]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_threshold_at_the_edge_of_a_wide_gap_comes_with_its_middle(sign):
    scores = np.r_[np.linspace(0, 0.1, 10), np.linspace(0.7, 1, 10)]
    found = meta(scores > 0.5, sign * scores, lower_is_better=["m"] * (sign < 0))
    row = the(found.results, statistic="accuracy")
    assert (row["threshold"], row["threshold_gap_middle"]) == pytest.approx(
        (sign * 0.1, sign * 0.4)
    )
    assert f"The middle, {sign * 0.4}," in " ".join(str(found).split())


@pytest.mark.parametrize("scores", [np.arange(40) / 40, np.arange(40) // 10])
def test_even_steps_are_no_gap(scores):
    row = the(meta(np.arange(40) >= 20, scores).results, statistic="accuracy")
    assert "threshold_gap_middle" not in row


def test_too_few_items_give_no_threshold_to_use():
    found = meta([1, 0], [0.9, 0.1])
    assert the(found.to_dict()["results"], statistic="accuracy")["threshold"] is None
    assert "to use next" not in str(found)


def test_item_level_auc_is_over_items_with_both_labels():
    scores, good = SCORES.reshape(4, 30), GOOD.reshape(4, 30)
    mixed = [(y, x) for y, x in zip(good.T, scores.T, strict=True) if 0 < y.sum() < 4]
    row = the(meta(good, scores).results, level="item")
    assert row["value"] == pytest.approx(np.mean([metrics.roc_auc_score(*item) for item in mixed]))
    assert (row["n"], row["dropped"]) == (len(mixed), 30 - len(mixed))


def test_one_class_has_no_auc_and_a_rare_one_a_warning():
    found = meta(np.ones(120), thresholds=0)
    assert the(found.results, statistic="roc_auc")["reason"] == "the ratings are all the same"
    assert figures(found)["recall"] == pytest.approx(np.mean(SCORES > 0))
    assert "one class" in the(meta(np.arange(120) < 4).results, statistic="roc_auc")["warning"]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (np.where(GOOD, "good", "bad"), {}, "Name the good one with --positive"),
        (np.where(GOOD, "good", "bad"), {"positive": "ok"}, "holds .*'good'"),
        (RATINGS, {"positive": 5}, "must be one of two labels"),
        (RATINGS, {"thresholds": 0.5}, "these ratings are graded"),
        (GOOD, {"thresholds": [0.1, 0.2]}, "2 values for 1 metrics"),
        (GOOD, {"thresholds": {"x": 0.1}}, "no such metrics"),
        (GOOD, {"thresholds": float("nan")}, "finite numbers"),
        (GOOD, {"thresholds": "0.5"}, "finite numbers"),
    ],
)
def test_bad_labels_and_thresholds(labels, options, message):
    with pytest.raises(sayso.SaysoError, match=message):
        meta(labels, **options)


class TestTruesFlags:
    COLUMNS = (
        "metric,accuracy,roc_auc,grounded_precision,grounded_recall,grounded_f1,"
        "ungrounded_precision,ungrounded_recall,ungrounded_f1"
    )
    FLAGS = ("meta", "--input_path", "in.csv", "--metrics_scores_columns", "nli,low")

    @pytest.fixture(autouse=True)
    def scores_file(self, isolated):
        texts = {"grounding": [f"fact {n}" for n in range(120)], "generated_text": ["a b"] * 120}
        csv_of("in.csv", **texts, label=GOOD.astype(int), nli=SCORES, low=SCORES - 9)

    @pytest.mark.parametrize("given", [None, (0.3, -9)])
    def test_the_report_has_trues_columns_and_figures(self, cli, given):
        more = ["--thresholds", "0.3,-9"] if given else []
        finished = cli(*self.FLAGS, "--output_path", "out.csv", *more)
        header, *lines = Path("out.csv").read_text().splitlines()
        assert header == self.COLUMNS
        assert ("each is 0.5" in finished.err) == (given is None)
        assert [line.split(",")[0] for line in lines] == ["nli", "low"]
        sides = zip(csv.reader(lines), (SCORES, SCORES - 9), given or (0.5, 0.5), strict=True)
        for cells, scores, threshold in sides:
            by_class = metrics.precision_recall_fscore_support(
                GOOD, scores > threshold, labels=[True, False], zero_division=0
            )
            accuracy = metrics.accuracy_score(GOOD, scores > threshold)
            expected = [accuracy, AUC.expected, *np.transpose(by_class[:3]).ravel()]
            assert list(map(float, cells[1:])) == pytest.approx(expected, abs=1e-12)

    @pytest.mark.parametrize(
        ("more", "message"),
        [
            (["--thresholds", "a,b"], "expected numbers"),
            (["--thresholds", "1,2,3"], "3 values for 2 metrics"),
            (["--output_path", "in.csv"], "in.csv"),
            (["in.csv"], "Give one FILE"),
            (["--output_path", "out.csv", "--human", "label,nli"], "Give one --human"),
        ],
    )
    def test_bad_flags_write_nothing(self, cli, more, message):
        before = Path("in.csv").read_bytes()
        assert message in cli(*self.FLAGS, *more, status=2).err
        assert Path("in.csv").read_bytes() == before
        assert not Path("out.csv").exists()


def test_a_metric_must_also_beat_shorter_is_better():
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 2
    lengths = rng.integers(5, 30, 200) + 12 * (1 - labels)
    rows = rows_of(response=["a " * n for n in lengths], label=labels, m=rng.normal(labels))
    found = sayso.meta(rows, "m", human="label")
    row = the(found.results, metric="length", statistic="roc_auc")
    assert (row["value"], row["negated"]) == (
        pytest.approx(metrics.roc_auc_score(labels, -lengths)),
        True,
    )
    assert "is clearly ahead" not in repr(found)
    assert "length alone reaches" in repr(found)
