"""The paired test, corpus scores, signatures and the gate."""

import itertools

import numpy as np
import pytest
import sacrebleu
from scipy import stats
from support.ratings import csv_of, noticed, rows_of, the

import sayso

IDS = np.arange(60)
OLD, NOISE = np.random.default_rng(0).normal(size=(2, 60))
NOISE = (NOISE - NOISE.mean()) / 10


def compare(old, new, **options):
    sides = (rows_of(id=np.arange(len(side)), m=side) for side in (old, new))
    return sayso.compare(*sides, "m", **options)


def texts(size, spoiled, seed):
    references = np.random.default_rng(0).integers(30, size=(size, 9)).astype(str)
    rng = np.random.default_rng(seed)
    responses = np.where(rng.random(references.shape) < spoiled, "oops", references)
    return {
        "id": np.arange(size),
        "response": [" ".join(words[: rng.integers(6, 10)]) for words in responses],
        "reference": [" ".join(words) for words in references],
    }


def test_the_figures_agree_with_a_paired_t_test():
    new = OLD + NOISE + 0.02
    [row] = compare(OLD, new, resamples=10_000).results
    expected, error = stats.ttest_rel(new, OLD), stats.sem(NOISE)
    assert (row["old_value"], row["difference"]) == pytest.approx((OLD.mean(), 0.02))
    assert (row["low"], row["high"]) == pytest.approx(expected.confidence_interval(), abs=error / 8)
    assert row["p"] == pytest.approx(expected.pvalue, abs=0.015)
    assert row["detectable"] == pytest.approx(2.85 * error, rel=0.03)


@pytest.mark.parametrize(
    ("shift", "lower", "verdict"),
    [(0.2, None, "better"), (-0.2, None, "worse"), (0.2, "m", "worse"), (0, None, "unclear")],
)
def test_the_verdict_follows_the_metrics_direction(shift, lower, verdict):
    found = compare(OLD, OLD + NOISE + shift, lower_is_better=lower, fail_if_worse=True)
    assert found.results[0]["verdict"] == verdict
    assert found.failed == (verdict == "worse")


def test_a_file_against_itself(cli):
    path = csv_of("a.csv", **texts(60, 0.3, 1), m=OLD)
    found = cli("compare", path, path, "-m", "m,bleu,chrf,rougeL", "--fail-if-worse", "--json")
    keys = ("old", "new", "difference", "p", "verdict")
    figures = [[row[key] for key in keys] for row in found.results]
    assert figures == [["old", "new", 0, 1, "unclear"]] * 4
    assert all(0 < row["high"] == pytest.approx(-row["low"]) for row in found.results)
    assert found.json["worst_rows"] == []


def test_rounding_noise_is_no_difference():
    found = compare(OLD, np.nextafter(OLD, -9), fail_if_worse=True)
    assert (found.results[0]["p"], found.failed) == (1, False)


def test_rows_that_share_an_input_are_one_piece_of_evidence():
    sides = (rows_of(id=IDS, question=IDS // 10, m=OLD + shift) for shift in (0, 1))
    [row] = sayso.compare(*sides, "m").results
    assert (row["n"], row["items"], row["p"]) == (60, 6, 2 / 2**6)


def test_the_verdict_allows_for_the_number_of_tests():
    # Six of six pairs better is p = 1/32: significant alone, and not as one of two.
    sides = [rows_of(id=IDS[:6], a=OLD[:6] + shift, b=OLD[:6]) for shift in (0, 1)]
    alone, among = (sayso.compare(*sides, names).results[0] for names in ("a", "a,b"))
    assert (alone["verdict"], among["verdict"], among["p_adjusted"]) == (
        "better",
        "unclear",
        1 / 16,
    )


def test_the_rows_that_got_worst():
    new = OLD.copy()
    new[[7, 20, 3]] += [-1, -2, 5]
    for lower, ids in ((None, ["20", "7"]), ("m", ["3"])):
        worst = compare(OLD, new, lower_is_better=lower).to_dict()["worst_rows"]
        assert [row["id"] for row in worst] == ids


class TestCorpusScores:
    @pytest.mark.parametrize("name", ["bleu", "chrf", "ter"])
    def test_values_equal_sacrebleu(self, name):
        sides = texts(40, 0.2, 1), texts(40, 0.5, 2)
        sides[1]["response"][3] = ""
        [row] = sayso.compare(*(rows_of(**side) for side in sides), name).results
        corpus = getattr(sacrebleu, f"corpus_{name}")
        old, new = (corpus(side["response"], [side["reference"]]).score / 100 for side in sides)
        assert (row["old_value"], row["new_value"]) == pytest.approx((old, new))
        assert row["low"] < row["difference"] == pytest.approx(new - old)
        assert (row["aggregate"], row["verdict"], row["n"]) == ("corpus", "worse", 40)

    def test_p_equals_rescoring_every_swap_with_sacrebleu(self):
        old, new = texts(6, 0.2, 1), texts(6, 0.3, 2)
        bleu, gaps = sacrebleu.BLEU(references=[old["reference"]]), []
        for swaps in itertools.product((False, True), repeat=6):
            first, other = (
                bleu.corpus_score(
                    np.where(swaps, a["response"], b["response"]).tolist(), None
                ).score
                for a, b in ((old, new), (new, old))
            )
            gaps.append(abs(first - other))
        [row] = sayso.compare(rows_of(**old), rows_of(**new), "bleu").results
        assert row["p"] == np.mean(np.array(gaps) >= gaps[0] - 1e-9)

    def test_a_column_of_bleu_is_a_mean_and_says_so(self):
        rows = rows_of(id=IDS, bleu=OLD)
        found = sayso.compare(rows, rows, "bleu")
        assert found.results[0]["aggregate"] == "mean"
        assert noticed(found, "For corpus scores")

    def test_a_system_level_metric_is_shown_but_not_tested(self):
        sides = (rows_of(id=[1, 2], response=["a b", second]) for second in ("c d", "a b"))
        [row] = sayso.compare(*sides, "distinct:n=1").results
        assert (row["difference"], row["p"], row["verdict"]) == (-0.5, None, "unclear")


class TestSignatures:
    @pytest.fixture(autouse=True)
    def scored(self, cli):
        csv_of("raw.csv", **texts(12, 0.3, 1))
        cli("score", "raw.csv", "-m", "chrf", "-o", "a.csv")

    def test_scores_made_differently_are_refused(self, cli):
        cli("score", "raw.csv", "-m", "chrf:word_order=2:as=chrf", "-o", "b.csv")
        refusal = cli("compare", "a.csv", "b.csv", "-m", "chrf", status=2).err
        assert "word_order=0 against word_order=2" in refusal

    def test_a_stored_score_compares_with_a_computed_one(self, cli):
        found = cli("compare", "a.csv", "raw.csv", "--json")
        assert the(found.results, metric="chrf")["p"] == 1
        assert "no signature" not in found.err

    def test_bare_columns_get_a_notice(self):
        assert noticed(compare(OLD, OLD), "no signature")


class TestGate:
    @pytest.mark.parametrize(
        ("flags", "status"),
        [
            ("", 0),
            ("--fail-if-worse", 1),
            ("--fail-if-worse --margin 0.19", 1),
            ("--fail-if-worse --margin 0.2", 0),
            ("--fail-if-worse --lower-is-better m", 0),
            ("--fail-if-worse --baseline b", 0),
            ("--fail-if-worse --baseline c", 2),
            ("--fail-if-worse --margin -1", 2),
            ("--margin 0.1", 2),
        ],
    )
    def test_exit_status(self, cli, flags, status):
        files = csv_of("a.csv", id=IDS, m=OLD), csv_of("b.csv", id=IDS, m=OLD + NOISE - 0.2)
        found = cli("compare", *files, "-m", "m", "--json", *flags.split(), status=status)
        if status == 1:
            assert found.json["gate"]["failures"] == ["b is worse on m by 0.2"]

    def test_a_pass_that_owes_itself_to_the_margin_says_so(self):
        assert "exceeds the margin" in str(compare(OLD, OLD - 0.2, fail_if_worse=True, margin=1))
        assert "margin" not in str(compare(OLD, OLD + 0.2, fail_if_worse=True, margin=1))

    @pytest.mark.parametrize(("blanks", "failed"), [(2, False), (15, True), (60, True)])
    def test_leaving_rows_unscored_is_no_way_through(self, blanks, failed):
        gappy = np.where(blanks > IDS, np.nan, OLD)
        found = compare(OLD, gappy, fail_if_worse=True, margin=9)
        [row] = found.results
        assert (found.failed, row["n"], row["new_unscored"]) == (failed, 60 - blanks, blanks)
        assert row["unscored_p"] == pytest.approx(stats.binomtest(0, blanks).pvalue, abs=0.002)

    def test_scoring_more_rows_passes(self):
        assert not compare(np.where(IDS < 15, np.nan, OLD), OLD, fail_if_worse=True).failed

    def test_a_gate_that_cannot_fail_says_so(self):
        with pytest.raises(
            sayso.SaysoError, match=r"neither passes nor fails.*5 independent items"
        ):
            compare(OLD[:5], OLD[:5] - 9, fail_if_worse=True)
        assert compare(OLD[:6], OLD[:6] - 9, fail_if_worse=True).failed
        found = compare(OLD[:5], OLD[:5] - 9)
        assert found.results[0]["detectable"] is None
        assert noticed(found, "no difference can be significant")
        assert not noticed(compare(OLD[:6], OLD[:6] - 9), "no difference can be significant")

    @pytest.mark.parametrize(("size", "status"), [(6, 2), (7, 0)])
    def test_more_metrics_need_more_items(self, cli, size, status):
        # With two tests, six items give at best 2 * 2/64, and seven give 2 * 2/128.
        path = csv_of("a.csv", id=IDS[:size], a=OLD[:size], b=OLD[:size])
        finished = cli("compare", path, path, "-m", "a,b", "--fail-if-worse", status=status)
        assert ("passed" in finished.out) == (status == 0)

    def test_one_metric_with_too_few_items_is_named(self):
        rows = rows_of(id=IDS, a=OLD, b=np.where(IDS < 6, OLD, np.nan))
        found = sayso.compare(rows, rows, "a,b", fail_if_worse=True)
        assert noticed(found, "does not judge the scores of b: with 6 independent items")

    def test_every_new_system_must_be_testable(self):
        rows = rows_of(id=IDS, m=OLD)
        with pytest.raises(sayso.SaysoError, match="nothing to test in input 3"):
            sayso.compare(rows, rows, "m", others=[rows[:3]], fail_if_worse=True)

    def test_a_metric_without_a_direction_is_not_gated(self):
        sides = [rows_of(id=IDS, m=OLD, response=[text] * 60) for text in ("a b", "a")]
        with pytest.raises(sayso.SaysoError, match="nothing to test"):
            sayso.compare(*sides, "length", fail_if_worse=True)
        found = sayso.compare(*sides, "length,m", fail_if_worse=True)
        assert not found.failed
        assert noticed(found, "does not judge the scores of length")
