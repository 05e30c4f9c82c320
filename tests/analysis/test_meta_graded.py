"""Graded ratings: every level against nlpstats and SciPy."""

import warnings

import numpy as np
import pytest
from nlpstats.correlations import correlate, williams_test
from scipy import stats
from support.ratings import (
    SCIPY,
    csv_of,
    noticed,
    oracle,
    pairwise_accuracy,
    rows_of,
    the,
    tied_sample,
)

import sayso

NLPSTATS_LEVELS = {"row": "global", "item": "input", "system": "system"}


def grid(systems=6, items=30, seed=0):
    return [side.reshape(systems, items) for side in tied_sample(systems * items, seed)]


def meta(metrics="m", options=(), **columns):
    return sayso.meta(rows_of(**columns), metrics, human="h", **dict(options))


@pytest.fixture(scope="module")
def awkward():
    """Ties, gaps on both sides, an item rated all alike, and one scored all alike."""
    scores, ratings = grid()
    ratings[:, 0], scores[:, 1] = 3, 0.5
    scores[0, 5:9], ratings[2, 10:13] = np.nan, np.nan
    found = meta(m=scores, h=ratings).to_dict()
    gone = np.isnan(scores + ratings)
    return found, np.where(gone, np.nan, scores), np.where(gone, np.nan, ratings)


@pytest.mark.parametrize("level", NLPSTATS_LEVELS)
@pytest.mark.parametrize("statistic", [*SCIPY, "pairwise_accuracy"])
def test_every_figure_equals_nlpstats(awkward, level, statistic):
    found, scores, ratings = awkward
    coefficient = statistic if statistic in SCIPY else pairwise_accuracy
    with warnings.catch_warnings(action="ignore"):
        expected = correlate(scores, ratings, NLPSTATS_LEVELS[level], coefficient)
    row = the(found["results"], level=level, statistic=statistic)
    assert row["value"] == pytest.approx(expected, abs=1e-10)
    assert row["low"] <= row["value"] <= row["high"]
    assert 0 < row["p"] <= 1


def test_every_figure_states_its_n_and_what_was_dropped(awkward):
    found = awkward[0]
    counts = {(r["level"], r["statistic"]): (r["n"], r["dropped"]) for r in found["results"]}
    assert found["unrated"] == 3
    assert counts["row", "kendall"] == (173, 4)
    assert counts["item", "kendall"] == (28, 2)
    assert counts["item", "pairwise_accuracy"] == (29, 1)
    assert counts["system", "kendall"] == (6, 0)


def test_the_command_prints_what_python_returns(cli):
    scores, ratings = grid()
    arguments = ["meta", csv_of("a.csv", m=scores, h=ratings), "--human", "h", "-m", "m"]
    assert cli(*arguments, "--json").results == meta(m=scores, h=ratings).results
    shown = cli(*arguments).out
    assert all(words in shown for words in ("row level", "item level", "Spearman", "180"))


def test_metrics_share_their_items_unless_one_has_none():
    scores, ratings = grid()
    patchy = scores.copy()
    patchy[:, :4] = 1
    found = meta("m,patchy,flat", m=scores, patchy=patchy, flat=scores * 0, h=ratings).results
    rows = [row for row in found if (row["level"], row["statistic"]) == ("item", "spearman")]
    expected = correlate(scores[:, 4:], ratings[:, 4:], "input", "spearman")
    assert [row["n"] for row in rows] == [26, 26, 0]
    assert [row["value"] for row in rows] == [pytest.approx(expected)] * 2 + [None]
    assert rows[2]["reason"]


def test_independent_rows_get_scipys_p_and_interval():
    scores, ratings = tied_sample(150)
    row = the(meta(m=scores, h=ratings).results, statistic="pearson")
    expected = stats.pearsonr(scores, ratings)
    resampled = expected.confidence_interval(method=stats.BootstrapMethod(random_state=0))
    assert row["p"] == row["p_independent"] == pytest.approx(expected.pvalue, abs=0)
    assert (row["low"], row["high"]) == pytest.approx(resampled, abs=0.02)


def test_copies_within_an_item_do_not_narrow_the_interval_or_shrink_p():
    scores, ratings = tied_sample(40)[0], tied_sample(40, seed=5)[1]
    scores = scores + ratings / 4
    once, often = (
        the(meta(**columns).results, level="row", statistic="pearson")
        for columns in (
            {"m": scores, "h": ratings},
            {"m": scores.repeat(30), "h": ratings.repeat(30), "item": np.arange(40).repeat(30)},
        )
    )
    assert (often["low"], often["high"]) == pytest.approx((once["low"], once["high"]))
    assert often["p_independent"] < 0.01
    assert often["p"] > 0.1


@pytest.mark.parametrize(("systems", "warned"), [(3, True), (9, True), (10, False)])
def test_few_systems_carry_a_warning(systems, warned):
    scores, ratings = grid(systems, 12)
    found = meta(m=scores, h=ratings)
    rows = [row for row in found.results if row["level"] == "system"]
    assert ["warning" in row for row in rows] == [warned] * 4
    assert noticed(found, "fewer than 10 systems") == warned


def test_two_systems_have_no_system_level():
    scores, ratings = grid(2)
    found = meta(m=scores, h=ratings)
    assert {row["level"] for row in found.results} == {"row", "item"}
    assert noticed(found, "needs 3 systems")


def test_a_table_of_system_means_gets_a_system_level_interval():
    scores, ratings = tied_sample(40)
    found = meta(m=scores, h=ratings, system=np.arange(40)).results
    rows, systems = (the(found, level=level, statistic="pearson") for level in ("row", "system"))
    assert (systems["low"], systems["high"]) == pytest.approx((rows["low"], rows["high"]), abs=0.05)


def test_equal_system_means_tie_whatever_the_order_of_their_rows():
    scores = np.array([[0.1, 0.2, 0.3], [0.3, 0.2, 0.1], [0.5, 0.6, 0.7]])
    found = meta(m=scores, h=np.array([[1, 1, 2], [2, 2, 3], [5, 5, 4]])).results
    expected = oracle("kendall", [0.2, 0.2, 0.6], [1, 2, 3])
    assert the(found, level="system", statistic="kendall")["value"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scores", "ratings", "reason"),
    [
        ([1, 1, 1], [2, 3, 4], "scores are all the same"),
        ([1, 2, 3], [3, 3, 3], "ratings are all the same"),
        ([1, 2, np.nan], [2, 3, 4], "too few rows"),
        ([np.nan] * 3, [2, 3, 4], "too few rows"),
    ],
)
def test_an_undefined_figure_is_null_with_a_reason(cli, scores, ratings, reason):
    arguments = ["meta", csv_of("a.csv", m=scores, h=ratings), "--human", "h", "-m", "m"]
    row = the(cli(*arguments, "--json").results, statistic="pearson")
    assert (row["value"], row["low"], row["p"]) == (None, None, None)
    assert reason in row["reason"]
    assert reason in cli(*arguments).out


@pytest.mark.parametrize(
    ("items", "words"),
    [
        ([1] * 100, "nothing to resample"),
        ([1, 2, 3, 4] * 25, "fewer than 10 independent items"),
        ([0] * 80 + [*range(1, 21)], "A few items hold most"),
    ],
)
def test_too_few_independent_items_are_pointed_out(items, words):
    scores, ratings = tied_sample(100)
    assert noticed(meta(m=scores, h=ratings, item=items), words)


def test_a_derived_item_that_a_system_answers_twice_is_pointed_out():
    scores, ratings = grid(3, 12)
    rows = rows_of(m=scores, h=ratings, question=np.tile(list("aabcdefghijk"), (3, 1)))
    assert not noticed(sayso.meta(rows, "m", human="h"), "a second time")
    assert noticed(sayso.meta(rows, "m", human="h", map={"item": None}), "in 3 rows a system")


@pytest.mark.parametrize(("name", "options"), [("ter", {}), ("loss", {"lower_is_better": "loss"})])
def test_lower_is_better_is_oriented_and_says_so(name, options):
    scores, ratings = tied_sample(30)
    found = meta(name, options, h=ratings, **{name: -scores})
    row = the(found.results, statistic="kendall")
    assert row["value"] == pytest.approx(oracle("kendall", scores, ratings))
    assert row["negated"]
    assert noticed(found, "lower is better")


@pytest.mark.parametrize("metrics", ["m", "length"])
def test_length_is_always_the_baseline(metrics):
    scores, ratings = grid()
    lengths = np.random.default_rng(0).integers(1, 30, scores.shape)
    texts = np.char.multiply("word ", lengths)
    found = meta(metrics, m=scores, h=ratings, response=texts).results
    for level, theirs in NLPSTATS_LEVELS.items():
        row = the(found, metric="length", level=level, statistic="spearman")
        assert row["value"] == pytest.approx(abs(correlate(lengths, ratings, theirs, "spearman")))
        assert (row["baseline"], row["origin"]) == (True, "computed")


class TestBetweenMetrics:
    def test_ranks_follow_the_tests_on_rows_that_both_scored(self):
        scores, ratings = grid(5, 40)
        rng = np.random.default_rng(1)
        scores, twin = scores + rng.normal(0, 0.3, (2, *scores.shape))
        noise = rng.normal(size=scores.shape)
        noise[0, :10] = np.nan
        found = meta("m,twin,noise", m=scores, twin=twin, noise=noise, h=ratings).to_dict()
        for level in ("row", "item"):
            rows = [row for row in found["results"] if row["level"] == level and "rank" in row]
            assert [row["rank"] for row in rows] == [1, 1, 2]
        gap, both = (
            the(found["comparisons"], level="row", metric="m", other="noise"),
            noise == noise,
        )
        first, other = (oracle("spearman", side[both], ratings[both]) for side in (scores, noise))
        assert gap["difference"] == pytest.approx(first - other)
        assert (gap["n"], gap["dropped"], gap["significant"]) == (190, 10, True)
        assert 0 < gap["low"] < gap["difference"] < gap["high"]
        assert gap["p"] < gap["p_adjusted"] <= 3 * gap["p"]

    @pytest.mark.parametrize("statistic", SCIPY)
    def test_exact_permutation_p_equals_scipy(self, statistic):
        first, ratings = tied_sample(7, seed=2)
        second = np.random.default_rng(4).normal(size=7)
        scale = stats.zscore if statistic == "pearson" else stats.rankdata
        expected = stats.permutation_test(
            (scale(first), scale(second)),
            lambda a, b: oracle(statistic, a, ratings) - oracle(statistic, b, ratings),
            permutation_type="samples",
        )
        columns = {"a": first, "b": second, "h": ratings, "system": np.arange(7)}
        gaps = meta("a,b", {"statistic": statistic}, **columns).to_dict()["comparisons"]
        assert [gap["p"] for gap in gaps] == pytest.approx([expected.pvalue] * 2)

    @pytest.mark.parametrize("statistic", ["pearson", "spearman"])
    def test_williams_p_equals_nlpstats(self, statistic):
        first, ratings = grid(12, 10)
        second = first + ratings
        found = meta("a,b", {"statistic": statistic}, a=first, b=second, h=ratings).to_dict()
        for level in ("row", "system"):
            expected = williams_test(first, second, ratings, NLPSTATS_LEVELS[level], statistic)
            gap = the(found["comparisons"], level=level)
            assert gap["williams_p"] == pytest.approx(expected.pvalue)

    @pytest.mark.parametrize("statistic", SCIPY)
    def test_a_rescaled_metric_does_not_differ_from_itself(self, statistic):
        scores, ratings = grid(5, 60)
        found = meta("a,b", {"statistic": statistic}, a=scores, b=scores * 0.7 + 0.1, h=ratings)
        assert [gap["p"] for gap in found.to_dict()["comparisons"]] == [1, 1, 1]

    def test_metrics_with_no_row_in_common_are_not_compared(self):
        scores, ratings = tied_sample(40)
        halves = [np.where(np.arange(40) % 2 == odd, scores, np.nan) for odd in (0, 1)]
        [gap] = meta("a,b", a=halves[0], b=halves[1], h=ratings).to_dict()["comparisons"]
        assert (gap["difference"], gap["n"], gap["significant"]) == (None, 0, False)
        assert gap["reason"]


def test_the_worst_disagreement_comes_first():
    ratings = np.arange(2.0, 22)
    scores = np.where(ratings == 3, 99, ratings)
    found = meta(m=scores, h=ratings, id=[f"r{n}" for n in range(20)], source=["s" * 999] * 20)
    worst = found.to_dict()["disagreements"][0]
    assert (worst["id"], worst["score"], worst["rating"]) == ("r1", 99, 3)
    assert worst["source"] == "s" * 400 + "…"
