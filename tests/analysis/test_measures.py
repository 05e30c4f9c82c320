"""Columns of scores: their direction, and words in place of numbers."""

import pytest
from support.ratings import csv_of, noticed, rows_of, the

import sayso

IDS = [1, 2, 3, 4]


@pytest.mark.parametrize("command", ["compare a.csv a.csv", "meta a.csv --human h"])
@pytest.mark.parametrize(
    ("flags", "assumed"),
    [("-m latency", True), ("-m latency --lower-is-better latency", False), ("-m ter", False)],
)
def test_an_assumed_direction_is_stated(cli, command, flags, assumed):
    csv_of("a.csv", id=IDS, latency=IDS, ter=IDS, h=IDS)
    said = cli(*command.split(), *flags.split()).err
    assert ("higher is taken as better" in said) == assumed
    assert ("add --lower-is-better latency" in said) == assumed


def test_a_signed_side_settles_the_direction():
    rows = rows_of(id=IDS, response=IDS, reference=IDS)
    sayso.score(rows, "ter:as=edits", output="a.csv")
    found = sayso.compare(rows_of(id=IDS, edits=IDS), "a.csv", "edits")
    assert found.results[0]["higher_is_better"] is False
    assert not noticed(found, "taken as better")


def test_pass_and_fail_are_scores_and_labels():
    rows = rows_of(m=["PASS", "FAIL", "FAIL", "FAIL"], h=["Passed", "pass", "fail", "Failed"])
    found = sayso.meta(rows, "m", human="h").results
    # Of four pairs of a positive and a negative, two are in order and two tie.
    assert the(found, statistic="roc_auc")["value"] == 0.75


@pytest.mark.parametrize(
    ("scores", "ratings", "remedy"),
    [
        (["good", "bad"], [1, 2], "one of the words true, yes, pass"),
        (["4/5", "3/5"], [1, 2], "Write the number alone"),
        ([1, 2], ["4/5", "3/5"], "row 1, column 'h'.*Write the number alone"),
        ([1, 2], ["4 stars", "1 star"], "Write the number alone"),
        ([1, 2], ["yes", "partly"], "with --positive"),
    ],
)
def test_each_unreadable_cell_gets_its_own_remedy(scores, ratings, remedy):
    with pytest.raises(sayso.SaysoError, match=remedy):
        sayso.meta(rows_of(m=scores, h=ratings), "m", human="h")
