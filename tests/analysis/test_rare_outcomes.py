"""Intervals and power where the sample has few exceptions, or none."""

import numpy as np
import pytest
from scipy import optimize, stats
from support.ratings import csv_of, rows_of, the

import sayso

IDS = np.arange(100)


def exact(hits, trials):
    return pytest.approx(tuple(stats.binomtest(hits, trials).proportion_ci()))


def unseen(items):
    return 1 - 0.025 ** (1 / items)


def bounds(row):
    return row["low"], row["high"]


def compare(old, new, **options):
    return sayso.compare(*(rows_of(id=IDS[: len(s)], m=s) for s in (old, new)), "m", **options)


@pytest.mark.parametrize("right", [0, 1, 25, 49, 50])
def test_a_pass_rate_gets_the_exact_interval(right):
    rows = rows_of(id=IDS[:50], response=np.where(IDS[:50] < right, "yes", "no"))
    [row] = sayso.score([row | {"reference": "yes"} for row in rows], "rouge1").results
    assert bounds(row) == exact(right, 50)


def test_a_constant_score_could_move_to_either_end_of_its_scale():
    [row] = sayso.score(rows_of(response=["a"] * 50), lambda response: 0.8).results
    assert bounds(row) == pytest.approx((0.8 - 0.8 * unseen(50), 0.8 + 0.2 * unseen(50)))


def test_scores_near_the_top_allow_for_a_failure_that_was_not_seen():
    rows = rows_of(response=np.linspace(0.96, 1, 50))
    [row] = sayso.score(rows, lambda response: float(response)).results
    assert row["low"] == pytest.approx(0.98 * (1 - unseen(50)), abs=0.002)


def test_so_does_a_perfect_corpus_score():
    texts = [f"the cat sat on mat {n}" for n in range(50)]
    [row] = sayso.score(rows_of(response=texts, reference=texts), "chrf").results
    assert bounds(row) == exact(50, 50)


def test_merged_items_keep_their_worth(monkeypatch):
    monkeypatch.setattr("sayso.analysis.summary._MOST_UNITS", 16)
    [row] = sayso.score(rows_of(response=["a"] * 800), lambda response: 1.0).results
    assert bounds(row) == pytest.approx((1 - unseen(800), 1), abs=2e-4)


def test_no_change_is_not_proof_of_none():
    [row] = compare(np.ones(100), np.ones(100)).results
    assert bounds(row) == pytest.approx((-unseen(100), unseen(100)))


@pytest.mark.parametrize("gains", [0, 1, 3, 8])
def test_the_interval_and_the_verdict_agree_with_mcnemars_test(gains):
    for losses in range(1, 22):
        [row] = compare(1.0 * (gains <= IDS), 1.0 * (100 - losses > IDS)).results
        assert row["p"] == pytest.approx(stats.binomtest(gains, gains + losses).pvalue)
        assert (row["verdict"] == "unclear") == (row["low"] <= 0 <= row["high"])


def test_they_agree_on_graded_scores_too():
    noise = np.random.default_rng(0).normal(size=(2, 15))
    rows = [compare(noise[0], noise.sum(axis=0) + gap).results[0] for gap in np.linspace(0, 1, 40)]
    assert {row["verdict"] for row in rows} == {"unclear", "better"}
    assert all((row["verdict"] == "unclear") == (row["low"] <= 0 <= row["high"]) for row in rows)


def test_where_the_correction_parts_them_the_output_says_so():
    sides = [rows_of(id=IDS, a=1 * (failed <= IDS), b=IDS % 2) for failed in (0, 6)]
    found = sayso.compare(*sides, "a,b")
    row = found.results[0]
    assert (row["verdict"], row["high"] < 0) == ("unclear", True)
    assert "among 2 comparisons" in row["warning"]
    assert "a: the interval leaves out 0" in repr(found)


@pytest.mark.parametrize(("names", "needed"), [("a", 6), ("a,b", 7)])
@pytest.mark.parametrize("failed", [0, 1, 5])
def test_detectable_is_the_failure_rate_that_gives_enough_failures(names, needed, failed):
    sides = [rows_of(id=IDS, a=1 * (count <= IDS), b=IDS) for count in (0, failed)]
    rate = optimize.brentq(lambda rate: stats.binom.sf(needed - 1, 100, rate) - 0.8, 0, 1)
    assert sayso.compare(*sides, names).results[0]["detectable"] == pytest.approx(rate, rel=1e-3)


def test_detectable_allows_for_rows_that_flip_by_chance():
    [row] = compare(1.0 * (IDS >= 5), 1.0 * (IDS < 95)).results
    rng = np.random.default_rng(0)
    old, new = (rng.random((4000, 100)) < rate for rate in (0.95, 0.95 - row["detectable"]))
    gains, losses = (new > old).sum(axis=1), (new < old).sum(axis=1)
    assert np.mean(2 * stats.binom.cdf(gains, gains + losses, 0.5) < 0.05) == pytest.approx(
        0.8, abs=0.04
    )


def test_a_cut_off_run_is_named_in_the_verdict():
    gate, verdict = repr(compare(np.ones(100), np.ones(10), fail_if_worse=True)).splitlines()[:2]
    assert gate == "The gate passed. It could not judge 90 missing rows."
    assert verdict.endswith("This covers only 10 pairs: new lacks 90 of the 100 rows of old.")


class TestMeta:
    def test_figures_at_a_threshold_get_exact_intervals(self):
        labels = 1 * (IDS >= 4)
        found = sayso.meta(rows_of(m=labels, label=labels), "m", human="label", thresholds=0.5)
        sizes = {"accuracy": 100, "recall": 96, "negative_recall": 4, "negative_precision": 4}
        for statistic, size in sizes.items():
            assert bounds(the(found.results, statistic=statistic)) == exact(size, size)
        assert all(row["low"] < row["value"] == 1 for row in found.results)

    def test_a_perfect_roc_auc_gets_newcombes_bound(self):
        def margin(area):
            variance = area * (1 - area) * (1 + 49 * ((1 - area) / (2 - area) + area / (1 + area)))
            return area + 1.96 * np.sqrt(variance / (4 * 96)) - 1

        found = sayso.meta(rows_of(m=IDS, label=1 * (IDS >= 4)), "m", human="label")
        low = the(found.results, statistic="roc_auc")["low"]
        assert low == pytest.approx(optimize.brentq(margin, 0.5, 0.99), abs=1e-3)

    def test_perfect_agreement_has_an_interval_at_every_level(self):
        ratings = np.add.outer(np.arange(4), np.arange(20) % 3)
        rows = rows_of(a=ratings, b=ratings, one=ratings, other=ratings)
        found = sayso.meta(rows, "a,b", raters="one,other").to_dict()
        assert {row["level"] for row in found["results"]} == {"row", "item", "system"}
        for row in (*found["results"], *found["comparisons"], *found["ceiling"]):
            assert row["high"] - row["low"] > 0.05


@pytest.mark.parametrize("shape", ["intent", "slot"])
def test_a_perfect_nlu_model_has_intervals(cli, shape):
    labels = ["a", "b"] if shape == "intent" else ['[{"slot": "a", "start": 0, "end": 1}]'] * 2
    path = csv_of("a.csv", gold=labels * 25, pred=labels * 25)
    found = cli("nlu", "evaluate", path, path, "--json")
    assert all(row["low"] < 0.97 for row in found.results)
    assert bounds(found.json["comparisons"][0]) == pytest.approx((-unseen(50), unseen(50)))
