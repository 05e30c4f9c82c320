"""Where ratings and scores come from: columns, a second file, and single raters."""

import krippendorff
import numpy as np
import openpyxl
import pandas as pd
import pytest
from support.ratings import SCIPY, csv_of, noticed, oracle, rows_of, the, tied_sample

import sayso

SCORES, RATINGS = tied_sample(40)
IDS = np.arange(40)


def pearson(results, **wanted):
    return the(results, level="row", statistic="pearson", **wanted)


def expected(rows=slice(None), ratings=RATINGS):
    return pytest.approx(oracle("pearson", SCORES[rows], ratings[rows]))


def raters():
    singles = np.clip(RATINGS + np.random.default_rng(0).integers(-1, 2, (3, 40)), 1, 5)
    singles[0, :9], singles[1, :3] = np.nan, np.nan
    return singles


def test_several_ratings_each_use_their_own_rows():
    other = np.where(IDS < 10, np.nan, RATINGS[::-1])
    frame = pd.DataFrame({"m": SCORES, "a": RATINGS, "b": other})
    found = sayso.meta(frame, "m", human=["a", "b"])
    assert pearson(found.results, human="a")["value"] == expected()
    assert pearson(found.results, human="b")["value"] == expected(IDS >= 10, other)
    assert len(found.to_pandas()) == 8


def test_only_rated_rows_are_scored():
    seen = []

    def size(response):
        seen.append(response)
        return len(response)

    rows = rows_of(response=["a", "bb", "ccc", "dddd", "e"], h=["2", "", "3", "5", "N/A"])
    found = sayso.meta(rows, size, human="h")
    assert sorted(seen) == ["a", "ccc", "dddd"]
    assert found.to_dict()["unrated"] == 2


def test_a_sample_is_the_stated_rows():
    found = sayso.meta(rows_of(m=SCORES, h=RATINGS), "m", human="h", sample=15)
    assert pearson(found.results)["value"] == expected(
        np.random.RandomState(0).permutation(40)[:15]
    )


def test_a_column_hides_a_metric_and_parts_are_judged_when_named():
    texts = {"response": ["a", "a b", "a b c x"], "reference": ["a b c d"] * 3}
    rows = rows_of(**texts, rougeL=[3, 2, 1], h=[2, 3, 4])
    found = sayso.meta(rows, "rougeL,rouge1.recall", human="h")
    assert {row["metric"] for row in found.results} == {"rougeL", "rouge1.recall", "length"}
    assert pearson(found.results, metric="rougeL", origin="column")["value"] == pytest.approx(-1)
    assert pearson(found.results, metric="rouge1.recall")["value"] == pytest.approx(1)
    assert noticed(found, "read from the column")


def test_a_scored_file_brings_its_metrics_and_their_directions(cli):
    csv_of("a.csv", response=["a b c", "a b x", "a x y"], reference=["a b c"] * 3, h=[5, 4, 3])
    cli("score", "a.csv", "-m", "ter:as=edits", "-o", "b.csv")
    row = pearson(cli("meta", "b.csv", "--human", "h", "--json").results, metric="edits")
    assert (row["value"], row["negated"]) == (pytest.approx(1), True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-m m", "with --human"),
        ("-m m --human hh", "no column 'hh'"),
        ("-m nothing --human h", "neither a column nor a metric"),
        ("-m typo --human h", "line 3, column 'typo'"),
        ("-m m --human typo", "line 3, column 'typo'"),
        ("-m m --human blank", "No row has a rating"),
        ("-m m --human h --statistic tau", "--statistic must be one of"),
        ("-m m --human h --lower-is-better h", "which -m does not"),
        ("-m m --human h --on id", "Give --labels too"),
        ("-m m --human h,typo --raters h", "Give one --human"),
    ],
)
def test_bad_requests(cli, arguments, message):
    csv_of("a.csv", m=[1, 2, 3], h=[2, 3, 4], typo=["1", "2x", "3"], blank=[""] * 3)
    assert message in cli("meta", "a.csv", *arguments.split(), status=2).err


class TestLabelsFile:
    def run(self, cli, *more, labels="labels.csv", status=0):
        arguments = ["--labels", labels, "--human", "h", "-m", "m", "--json"]
        return cli("meta", "a.csv", *arguments, *more, status=status)

    def test_a_spreadsheets_ids_match_in_any_order(self, cli):
        csv_of("a.csv", id=IDS, m=SCORES)
        csv_of("labels.csv", id=[*IDS[:4:-1] * 1.0, 99.0], h=[*RATINGS[:4:-1], 1])
        finished = self.run(cli)
        assert pearson(finished.results)["value"] == expected(IDS >= 5)
        assert finished.json["unrated"] == 5
        assert "no match in a.csv for 1 row" in finished.err

    def test_sheet_reaches_a_workbook_of_labels(self, cli):
        csv_of("a.csv", id=IDS, m=SCORES)
        book = openpyxl.Workbook()
        book.active.append(["notes"])
        sheet = book.create_sheet("round 2")
        for row in [("id", "h"), *zip(IDS.tolist(), RATINGS.tolist(), strict=True)]:
            sheet.append(row)
        book.save("labels.xlsx")
        found = self.run(cli, "--sheet", "round 2", labels="labels.xlsx")
        assert pearson(found.results)["value"] == expected()

    def test_a_key_that_fits_two_rows_needs_a_second_column(self, cli):
        keys = {"id": IDS // 2, "model": np.where(IDS % 2, "x", "y")}
        csv_of("a.csv", **keys, m=SCORES)
        csv_of("labels.csv", **keys, h=RATINGS)
        assert "--on id,model" in self.run(cli, status=2).err
        assert pearson(self.run(cli, "--on", "id,model").results)["value"] == expected()

    def test_other_systems_ratings_are_not_taken_for_more_raters(self, cli):
        csv_of("a.csv", id=IDS[:20], system=["x"] * 20, m=SCORES[:20])
        csv_of("labels.csv", id=IDS % 20, system=np.where(IDS < 20, "x", "y"), h=RATINGS)
        assert "rated for several systems" in self.run(cli, status=2).err
        assert pearson(self.run(cli, "--on", "id,system").results)["value"] == expected(IDS < 20)

    def test_no_key_in_common(self, cli):
        csv_of("a.csv", id=IDS, m=SCORES)
        csv_of("labels.csv", id=IDS + 100, h=RATINGS)
        assert "none of its keys" in self.run(cli, status=2).err

    def test_the_second_files_column_wins_and_says_so(self):
        rows, labels = rows_of(id=IDS, m=SCORES, h=-RATINGS), rows_of(id=IDS, h=RATINGS)
        found = sayso.meta(rows, "m", human="h", labels=labels)
        assert pearson(found.results)["value"] == expected()
        assert noticed(found, "Both files")

    def test_turns_of_a_chat_log_are_rated_one_by_one(self):
        def chat(*replies):
            turns = [pair for text in replies for pair in (("user", "go on"), ("assistant", text))]
            return [{"role": role, "content": text} for role, text in turns]

        logs = [{"id": 1, "messages": chat("a", "a b")}, {"id": 2, "messages": chat("a b c")}]
        labels = rows_of(id=[2, 1, 1], turn=[1, 2, 1], h=[4, 3, 2])
        found = sayso.meta(logs, "length", human="h", labels=labels, on="id,turn", unit="turns")
        assert pearson(found.results)["value"] == pytest.approx(1)


class TestCeiling:
    @pytest.fixture(params=["columns", "beside a mean", "lists", "rows of a second file"])
    def found(self, request, cli):
        singles = raters()
        if request.param == "columns":
            csv_of("a.csv", m=SCORES, a=singles[0], b=singles[1], c=singles[2])
            return cli("meta", "a.csv", "-m", "m", "--raters", "a,b,c", "--json").json
        rows, labels = rows_of(id=IDS, m=SCORES), None
        for row, own in zip(rows, singles.T, strict=True):
            given = own[~np.isnan(own)].tolist()
            if request.param == "lists":
                row["h"] = given
            elif request.param == "beside a mean":
                row |= {"h": np.mean(given), "h_raters": str(given)}
            else:
                labels = (labels or []) + [{"id": row["id"], "h": rating} for rating in given]
        return sayso.meta(rows, "m", human="h", labels=labels).to_dict()

    def test_single_ratings_give_the_rating_alpha_and_one_against_the_rest(self, found):
        singles = raters()
        assert pearson(found["results"])["value"] == expected(ratings=np.nanmean(singles, axis=0))
        alpha = the(found["ceiling"], statistic="krippendorff_alpha")
        assert alpha["value"] == pytest.approx(krippendorff.alpha(singles))
        assert alpha["low"] < alpha["value"] < alpha["high"]
        assert (alpha["n"], alpha["dropped"]) == (37, 3)
        pairs = [
            (own[index], np.nanmean(np.delete(own, index)))
            for own in singles.T[3:]
            for index in np.flatnonzero(~np.isnan(own))
        ]
        for statistic in SCIPY:
            row = the(found["ceiling"], statistic=f"rater_vs_rest_{statistic}")
            assert row["value"] == pytest.approx(oracle(statistic, *np.transpose(pairs)))

    def test_a_metric_in_one_raters_place_has_that_raters_target(self, found):
        triples = [
            (score, own[index], np.nanmean(np.delete(own, index)))
            for score, own in zip(SCORES[3:], raters().T[3:], strict=True)
            for index in np.flatnonzero(~np.isnan(own))
        ]
        scores, single, rest = np.transpose(triples)
        metric, rater = (oracle("spearman", side, rest) for side in (scores, single))
        own, gap = (row for row in found["ceiling"] if row["metric"] == "m")
        assert (own["value"], gap["value"]) == pytest.approx((metric, metric - rater))

    def test_a_judge_noisier_than_a_rater_is_shown_to_be_though_it_passes_the_ceiling(self):
        truth, *noise = np.random.default_rng(0).normal(size=(5, 4000))
        a, b, same, noisier = truth + np.array([[1], [1], [1], [1.25]]) * noise
        rows = rows_of(a=a, b=b, same=same, noisier=noisier)
        found = sayso.meta(rows, "same,noisier", raters="a,b", statistic="pearson").to_dict()
        ceiling = the(found["ceiling"], statistic="rater_vs_rest_pearson")
        assert pearson(found["results"], metric="noisier")["value"] > ceiling["value"]
        equal, worse = (
            the(found["ceiling"], metric=name, statistic="metric_minus_rater_pearson")
            for name in ("same", "noisier")
        )
        assert equal["low"] < 0 < equal["high"]
        assert worse["low"] < (2 * (1 + 1.25**2)) ** -0.5 - 0.5 < worse["high"] < 0

    def test_raters_labels_give_the_nominal_alpha_and_a_share(self):
        votes = raters()[:, 9:] > 3
        words = dict(zip("abc", np.where(votes, "ok", "bad"), strict=True))
        found = sayso.meta(rows_of(m=SCORES[9:], **words), "m", raters=list(words), positive="ok")
        nominal = krippendorff.alpha(votes * 1, level_of_measurement="nominal")
        assert found.to_dict()["ceiling"][0]["value"] == pytest.approx(nominal)
        assert noticed(found, "share of positive labels")

    def test_raters_who_never_vary_have_no_alpha(self):
        found = sayso.meta(rows_of(m=SCORES, a=[0.1] * 40, b=[0.1] * 40), "m", raters="a,b")
        assert {(row["value"], row["reason"]) for row in found.to_dict()["ceiling"]} == {
            (None, "the ratings are all the same")
        }


def test_files_without_ids_are_told_which_columns_could_join_them():
    rows, labels = rows_of(trace=IDS, m=SCORES), rows_of(trace=IDS, h=RATINGS)
    with pytest.raises(sayso.SaysoError, match=r"with --on\. They share 'trace'"):
        sayso.meta(rows, "m", human="h", labels=labels)
