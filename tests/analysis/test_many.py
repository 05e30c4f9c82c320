"""Many metrics, many systems, and many ratings of one row."""

import tracemalloc

import numpy as np
import pytest
from support.ratings import rows_of, the

import sayso


@pytest.mark.parametrize("statistic", ["pearson", "spearman", "kendall", "roc_auc"])
def test_among_many_metrics_a_pair_gets_nearly_the_test_that_it_gets_alone(statistic):
    rng = np.random.default_rng(0)
    quality = rng.normal(size=200)
    scores = {f"m{index}": quality + rng.normal(size=200) * (1 + index / 10) for index in range(9)}
    scores["m1"] = 1.0 * (scores["m1"] > -1)
    scores["m2"][:20] = np.nan
    ratings = 1 * (quality > 0) if statistic == "roc_auc" else quality.round()
    rows = rows_of(id=np.arange(200) // 2, rating=ratings, **scores)
    options = {"human": "rating", "statistic": statistic.replace("roc_auc", "spearman")}
    among, alone = (
        sayso.meta(rows, names, **options).to_dict()["comparisons"]
        for names in (list(scores), ["m1", "m2", "m5", "m8"])
    )
    assert sum(row["level"] == "row" for row in among) == 36
    for row in (row for row in alone if row["level"] == "row"):
        same = the(among, level="row", metric=row["metric"], other=row["other"])
        assert same["difference"] == pytest.approx(row["difference"])
        assert same["p"] == pytest.approx(row["p"], abs=0.01, rel=0.2)
        assert (same["low"], same["high"]) == pytest.approx((row["low"], row["high"]), abs=0.03)


def test_one_row_with_many_ratings_costs_the_others_no_memory():
    def peak(extra):
        rows = [{"m": index, "rating": [index % 5, index % 3]} for index in range(1000)]
        rows[0]["rating"] += [1] * extra
        tracemalloc.start()
        try:
            sayso.meta(rows, "m", human="rating", resamples=2)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    _, few, many = map(peak, (0, 0, 2000))
    assert many - few < 1000 * 2000  # An eighth of what padding every row would take.


@pytest.mark.parametrize("baseline", [None, "3"])
def test_many_systems_get_a_line_each(baseline, tmp_path):
    scores = np.add.outer(np.arange(20), np.arange(30)).astype(float)
    rows = [row for index, row in enumerate(rows_of(m=scores)) if index % 31]
    found = sayso.compare(rows, metrics="m", baseline=baseline, resamples=50)
    lines = [line.split() for line in repr(found).splitlines()]
    assert len(found.results) == (19 if baseline else 190)
    assert len(lines) < 40
    assert len(found.to_dict()["notices"]) < 8
    [best] = [line for line in lines if line[:1] == ["19"] and "of" not in line]
    assert "better" in best if baseline else best[2:] == ["19", "0"]
