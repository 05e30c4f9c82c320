"""The share of rows at or under a metric's declared threshold."""

import pytest
from scipy.stats import binomtest
from support.ratings import rows_of

import sayso


class Echo(sayso.Metric):
    name = "echo"
    range = (0.0, 1.0)
    flag_threshold = 0.5

    def score(self, records):
        return [None if record.response == "?" else float(record.response) for record in records]


def flagged(row):
    return row["flagged"], row["flagged_low"], row["flagged_high"]


@pytest.mark.parametrize(("bad", "unscored"), [(0, 0), (1, 0), (7, 10), (50, 0), (0, 50)])
def test_the_share_of_all_rows_gets_the_exact_interval(bad, unscored):
    responses = ["0.5"] * bad + ["?"] * unscored + ["0.51"] * (50 - bad - unscored)
    [row] = sayso.score(rows_of(response=responses), Echo).results
    assert flagged(row) == pytest.approx((bad / 50, *binomtest(bad, 50).proportion_ci()))


def test_copies_of_a_row_add_no_evidence():
    rows = rows_of(item=range(20), response=["0.1"] * 2 + ["0.9"] * 18) * 5
    [row] = sayso.score(rows, Echo).results
    assert flagged(row) == pytest.approx((0.1, *binomtest(2, 20).proportion_ci()))


def test_where_lower_is_better_the_high_rows_are_flagged():
    class Risk(Echo):
        higher_is_better = False

    [row] = sayso.score(rows_of(response=["0.1", "0.2", "0.3", "0.5"]), Risk).results
    assert row["flagged"] == 0.25


def test_the_terminal_and_the_page_show_it(tmp_path):
    result = sayso.score(rows_of(response=["0.1"] + ["0.9"] * 9), Echo)
    result.save_html(tmp_path / "page.html")
    for shown in (repr(result), (tmp_path / "page.html").read_text("utf-8")):
        assert "Flagged, at or under 0.5: 1 of 10 rows." in shown
        assert "[0.003, 0.445]" in shown


def test_a_plugins_own_option_named_threshold_stays_an_option():
    class Long(sayso.Metric):
        name = "long"
        threshold: float = 3.0

        def score(self, records):
            return [float(len(record.response) > self.threshold) for record in records]

    [row] = sayso.score(rows_of(response=["a", "abc"]), Long(threshold=2)).results
    assert (row["value"], "flagged" in row) == (0.5, False)
    assert "threshold=2.0" in row["signature"]
