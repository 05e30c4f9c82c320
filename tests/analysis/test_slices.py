"""--slice on score, meta and compare, and the verdicts of a pass/fail judge."""

import numpy as np
import pytest
import sacrebleu
from scipy.stats import binomtest, spearmanr, ttest_ind
from sklearn.metrics import cohen_kappa_score, confusion_matrix
from support.reading import save_rows

import sayso
from sayso.stats.classification import kappa_estimate, outcomes
from sayso.stats.contrast import contrast_p
from sayso.stats.resampling import Clusters, Resampling


def sliced(result, key="results"):
    return [row for row in result.to_dict()[key] if "slice" in row]


def replies(count=120):
    """German replies are wrong, and every tenth row has no reference."""
    return [
        {
            "id": index,
            "language": "en" if index % 6 else "de",
            "response": f"the shop opens at {index}" if index % 6 else f"closed on day {index}",
            "reference": f"the shop opens at {index}" if index % 10 else "",
        }
        for index in range(count)
    ]


def test_a_slice_has_the_corpus_score_of_its_own_rows(cli):
    rows = replies()
    result = sayso.score(save_rows("in.jsonl", rows), "chrf,distinct", slice="language")
    german, english = sliced(result)
    own = [row for row in rows if row["language"] == "de" and row["reference"]]
    texts = [[row[key] for row in own] for key in ("response", "reference")]
    assert german["value"] == pytest.approx(sacrebleu.corpus_chrf(texts[0], texts[1:]).score / 100)
    assert (german["slice"], german["n"], german["unscored"]) == ({"language": "de"}, 16, 4)
    assert (german["verdict"], german["small_slice"]) == ("worse", True)
    assert (english["verdict"], english["small_slice"]) == ("better", False)
    assert "Slices leave out distinct" in " ".join(result.to_dict()["notices"])
    assert result.results[:2] == sayso.score(rows, "chrf,distinct").results
    assert "language=de" in cli("score", "in.jsonl", "-m", "chrf", "--slice", "language").out


def test_values_as_people_save_them():
    cells = [7, "7.0", " 7 ", 10, True, "TRUE", None, "", ["a", "é"], "['a', 'e\u0301']"]
    result = sayso.score([{"response": "x", "tag": cell} for cell in cells], "length", slice="tag")
    found = [(row["slice"]["tag"], row["n"]) for row in sliced(result)]
    assert found == [("a", 2), ("true", 2), ("é", 2), ("7", 3), ("10", 1), (None, 2)]


@pytest.mark.parametrize(("column", "said"), [("id", "more than 100"), ("lang", "'language'\\?")])
def test_a_bad_column_stops_the_run(column, said):
    with pytest.raises(sayso.SaysoError, match=said):
        sayso.score(replies(), "length", slice=column)


def test_the_test_of_a_slice_agrees_with_a_t_test_on_many_rows():
    values, inside = np.random.default_rng(0).normal(size=4000), np.arange(4000) < 2000
    values[inside] += 0.1
    expected = ttest_ind(values[inside], values[~inside]).pvalue
    assert contrast_p(values, inside, np.arange(4000)) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("size", [6, 30])
@pytest.mark.parametrize("kind", ["rare", "common", "wider", "repeated"])
def test_a_slice_that_is_like_the_rest_seldom_stands_out(kind, size):
    generator, inside = np.random.default_rng(1), np.arange(300) < size
    clusters = np.arange(300) // (3 if kind == "repeated" else 1)
    draw = {
        "rare": lambda: 1.0 * (generator.random(300) < 0.02),
        "common": lambda: 1.0 * (generator.random(300) < 0.3),
        "wider": lambda: generator.normal(size=300) * (1 + 3 * inside),
        "repeated": lambda: generator.normal(size=300)[clusters],
    }[kind]
    assert np.mean([contrast_p(draw(), inside, clusters) < 0.05 for _ in range(500)]) < 0.07


def test_meta_gives_each_slices_agreement(cli):
    generator = np.random.default_rng(0)
    ratings, is_german = generator.integers(5, size=80), np.arange(80) < 40
    scores = generator.normal(size=80) + 3 * ratings * ~is_german
    columns = {"rating": ratings, "judge": scores, "language": np.where(is_german, "de", "en")}
    save_rows("in.jsonl", [{k: v[index].item() for k, v in columns.items()} for index in range(80)])
    result = sayso.meta("in.jsonl", "judge", human="rating", slice="language")
    german, english = (row for row in sliced(result) if row["statistic"] == "spearman")
    assert german["value"] == pytest.approx(spearmanr(scores[:40], ratings[:40])[0])
    assert english["p_adjusted"] == pytest.approx(2 * english["p"])
    assert "by slice" in repr(result)


def test_compare_finds_a_loss_in_one_slice_and_corrects_for_all(cli):
    language = ["de"] * 12 + ["en"] * 88
    old = [
        {"id": index, "judge": int(not 12 <= index < 24), "lang": language[index]}
        for index in range(100)
    ]
    new = [{"id": index, "judge": int(index >= 12)} for index in reversed(range(100))]
    files = save_rows("old.jsonl", old), save_rows("new.jsonl", new)
    command = ("compare", *files, "-m", "judge", "--fail-if-worse")
    assert "The gate passed" in cli(*command).out
    assert "by 1 where lang=de" in cli(*command, "--slice", "lang", status=1).out
    german, _ = sliced(sayso.compare(*files, "judge", slice="lang"))
    assert german["p_adjusted"] == pytest.approx(3 * binomtest(0, 12).pvalue)
    assert (german["difference"], german["n"], german["small_slice"]) == (-1, 12, True)


def test_a_slice_keeps_the_extra_samples_of_its_inputs():
    old = [{"id": index, "judge": 0.5, "half": index % 2} for index in range(6)]
    new = [{"id": index, "judge": value * index} for index in range(6) for value in (0, 1)]
    found = sliced(sayso.compare(old, new, "judge", slice="half"))
    assert [row["new_value"] for row in found] == [1, 1.5]


@pytest.mark.parametrize("lower", [False, True])
def test_verdicts_get_their_confusion_counts_and_kappa(lower):
    generator = np.random.default_rng(0)
    labels = generator.random(200) < 0.8
    verdicts = labels != (generator.random(200) < 0.15)
    data = {"label": labels.tolist(), "judge": np.where(verdicts != lower, "pass", "fail").tolist()}
    result = sayso.meta(data, "judge", human="label", lower_is_better="judge" if lower else None)
    [row] = [row for row in result.results if row["statistic"] == "kappa"]
    assert row["value"] == pytest.approx(cohen_kappa_score(labels, verdicts))
    names = ("true_negatives", "false_positives", "false_negatives", "true_positives")
    assert [row[name] for name in names] == confusion_matrix(labels, verdicts).ravel().tolist()
    assert "both pass" in repr(result)


@pytest.mark.parametrize(("bad", "wrong"), [(0.3, 0.15), (0.08, 0.02)])
def test_kappas_interval_covers_also_where_errors_are_rare(bad, wrong):
    generator, clusters = np.random.default_rng(0), Clusters(np.arange(60), Resampling(0, 300))
    failing = bad * (1 - wrong) + (1 - bad) * wrong
    truth = 1 - wrong / (bad * (1 - failing) + failing * (1 - bad))
    covered = []
    for _ in range(300):
        labels = generator.random(60) >= bad
        found = kappa_estimate(outcomes(labels != (generator.random(60) < wrong), labels), clusters)
        covered.append(not (found.high < truth or truth < found.low))
    assert np.mean(covered) >= 0.93
