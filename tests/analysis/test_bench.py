import csv
import json
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
from sklearn import metrics as sklearn
from support.public_data import declare, put
from support.reports import rated_rows

import sayso
from sayso.analysis import bench as analysis
from sayso.datasets.catalogue import DATASETS

QUICK = ("--resamples", 20)


class Stated(sayso.Metric):
    """Takes the response to be its own score."""

    name = "stated"
    range = (0.0, 1.0)

    def score(self, records):
        return [None if record.response == "?" else float(record.response) for record in records]


def stated(**declared):
    metric = Stated()
    vars(metric).update(declared)
    return metric


def rows_of(scores, labels):
    return [{"response": str(s), "label": int(y)} for s, y in zip(scores, labels, strict=True)]


def random_set(size, seed=0):
    generator = np.random.default_rng(seed)
    labels = generator.integers(0, 2, size)
    return (0.3 * labels + 0.7 * generator.random(size)).round(2), labels


def bench(names, metric=None, **options):
    return sayso.bench(names, metric or stated(), resamples=20, **options)


def row_level(results, metric="stated"):
    return {r["statistic"]: r for r in results if (r["metric"], r["level"]) == (metric, "row")}


def test_the_published_correlations_are_reproduced(cli, shared_data, monkeypatch):
    command = ("bench", "usr-topicalchat", "grade-convai2", "-m", "coco-bleu,coco-rougeL", *QUICK)
    results = cli(*command, "--json").results
    cells = [row for row in results if "published" in row]
    assert [f"{row['value']:.3f}" for row in cells if row["level"] == "row"] == [
        *("0.216", "0.296", "0.275", "0.287"),
        *("0.003", "0.128", "0.136", "0.140"),
    ]
    assert len(cells) == 16  # As many again at the system level.
    assert all(round(row["value"], 3) == row["published"] for row in cells)
    monkeypatch.setenv("COLUMNS", "80")
    lines = [line.split() for line in cli(*command).out.splitlines()]
    assert ["(published)", "0.296", "0.216"] in lines


@pytest.mark.parametrize("name", ["usr-personachat", "grade-dailydialog", "grade-empathetic"])
def test_every_exact_cell_of_the_other_sets_is_reproduced(shared_data, name):
    cells = [row for row in bench(name, "coco-bleu,coco-rougeL").results if "published" in row]
    assert len(cells) >= 4
    assert [round(row["value"], 3) for row in cells] == [row["published"] for row in cells]


@pytest.mark.parametrize(
    "options",
    [
        ("-m", "coco-bleu:against=source"),
        ("-m", "bleu"),
        ("-m", "rougeL:as=coco-rougeL"),
        ("-m", "coco-bleu", "--human", "natural"),
        ("-m", "coco-bleu", "--sample", 100),
    ],
)
def test_published_cells_belong_to_one_exact_setting(cli, shared_data, options):
    results = cli("bench", "usr-personachat", *options, *QUICK, "--json").results
    assert results
    assert not any("published" in row for row in results)


def test_a_renamed_metric_keeps_its_published_cells(shared_data):
    results = bench("usr-personachat", "coco-bleu:as=mine", human="Overall").results
    assert row_level(results, "mine")["pearson"]["published"] == 0.135


def test_published_cells_name_known_sets():
    lines = Path(sayso.__file__).with_name("datasets").joinpath("published.csv").read_text()
    assert all(row["dataset"] in DATASETS for row in csv.DictReader(lines.splitlines()))


def test_an_excerpt_is_labelled_and_shows_no_published_cells(monkeypatch):
    monkeypatch.setattr(analysis, "published_figure", lambda *cell: 0.5)
    for excerpt in (False, True):
        declare(monkeypatch, "mine", rows_of(*random_set(30)), excerpt=excerpt)
        result = bench("mine", "length")
        assert ("published" in result.results[0]) != excerpt
        assert ("mine (excerpt)" in repr(result)) == excerpt


def test_a_sample_is_the_documented_rows(monkeypatch):
    scores, labels = random_set(90)
    declare(monkeypatch, "mine", rows_of(scores, labels))
    kept = sorted(np.random.RandomState(0).permutation(90)[:40])
    found = row_level(bench("mine", sample=40, seed=7, outputs="out").results)["roc_auc"]
    assert found["value"] == pytest.approx(sklearn.roc_auc_score(labels[kept], scores[kept]))
    written = json.loads(Path("out/stated/mine/results.json").read_text())
    assert written == {"stated": scores[kept].tolist()}


@pytest.mark.parametrize(
    ("declared", "filled"),
    [
        ({}, [0.9, 0, 0.6, 0.2]),
        ({"higher_is_better": False}, [-0.9, -1, -0.6, -0.2]),
        ({"range": (-np.inf, np.inf)}, [0.9, 0.2, 0.6, 0.2]),
    ],
)
def test_a_declined_row_gets_the_worst_score(monkeypatch, declared, filled):
    declare(monkeypatch, "mine", rows_of([0.9, "?", 0.6, 0.2], [1, 1, 0, 0]))
    result = bench("mine", stated(**declared), outputs="out")
    found = row_level(result.results)["roc_auc"]
    assert (found["value"], found["n"]) == (sklearn.roc_auc_score([1, 1, 0, 0], filled), 4)
    assert "1 unscored row, counted at its worst score" in repr(result)
    assert result.to_dict()["datasets"]["mine"]["metrics"]["stated"]["unscored"] == 1
    assert json.loads(Path("out/stated/mine/results.json").read_text())["stated"][1] is None


def test_scores_of_similar_names_do_not_overwrite_each_other(monkeypatch):
    declare(monkeypatch, "mine", rows_of(*random_set(9)))
    names = ["a.b", "a/b", "x" * 99 + "1", "x" * 99 + "2"]
    bench(
        "mine",
        [stated(name=name) for name in names[2:]] + [f"length:as={n}" for n in names[:2]],
        outputs="out",
    )
    written = [json.loads(path.read_text()) for path in Path("out").glob("*/mine/results.json")]
    assert sorted(name for labels in written for name in labels) == sorted([*names, "length"])


def put_true_sets(*files):
    aucs = []
    for seed, file in enumerate(files):
        scores, labels = random_set(30, seed)
        lines = (f"{index},text {index},{scores[index]},{labels[index]}\n" for index in range(30))
        put(f"true/{file}.csv", ",grounding,generated_text,label\n" + "".join(lines))
        aucs.append(sklearn.roc_auc_score(labels, scores))
    return aucs


def test_a_suite_skips_what_cannot_be_had_and_labels_its_mean():
    aucs = put_true_sets("mnbm", "fever", "vitc", "q2_download")
    result = bench("true", [stated(), "rougeL"])
    content, text = result.to_dict(), repr(result)
    [mean] = [row for row in content["means"] if row["metric"] == "stated"]
    assert (mean["value"], mean["sets"]) == (pytest.approx(np.mean(aucs)), "4 of 11")
    assert mean["low"] < mean["value"] < mean["high"]
    assert len(content["skipped"]) == 7
    assert text.startswith(
        f"stated has the highest mean ROC AUC over the true suite: {np.mean(aucs):.3f}"
    )
    assert "rougeL does not apply to a data set with no references" in text
    assert [row["value"] for row in result.results if row["metric"] == "rougeL"] == [None] * 4


def test_a_mean_over_fewer_sets_does_not_win(monkeypatch):
    for name in "abcd":
        rows = rows_of(*random_set(30))
        extra = [{"references": row["response"] if row["label"] else "x"} for row in rows]
        declare(monkeypatch, name, list(map(dict.__or__, rows, extra)) if name == "a" else rows)
    result = bench(list("abcd"), [stated(), "rougeL"])
    assert {row["metric"]: row["value"] for row in result.to_dict()["means"]}["rougeL"] == 1
    assert repr(result).startswith("stated has the highest mean")
    assert "Means over different sets do not compare." in repr(result)
    assert repr(bench(list("abcd"), "rougeL")).startswith("rougeL has a mean ROC AUC")


def test_a_system_level_metric_shows_in_a_large_suite(monkeypatch):
    for name in "abcd":
        declare(monkeypatch, name, rated_rows(12), human="quality")
    assert repr(bench(list("abcd"), "distinct")).count("distinct  ") == 4


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["true", "true-paws"], 3, "paws.csv is missing"),
        (["summaries"], 3, "None of the data sets"),
        (["true-fevr"], 2, "true-fever"),
        (["true", "--human", "overall"], 2, "no column 'overall'"),
        (["true", "--statistic", "auc"], 2, "--statistic"),
    ],
)
def test_failures(cli, arguments, status, cause):
    put_true_sets("fever")
    assert cause in cli("bench", *arguments, "-m", "token-f1", status=status).err


@pytest.mark.parametrize("span", [(0.0, 1.0), (-5.0, 1.0)])
def test_a_sets_threshold_is_used_as_in_q2(monkeypatch, span):
    scores, labels = np.array([0.5, 0.5, 0.45, 0.9, 0.1, 0.0, 0.47, 0.8]), [1, 0, 1, 1, 0, 0, 1, 0]
    declare(monkeypatch, "mine", rows_of(scores, labels), threshold=0.5)
    found = row_level(bench("mine", stated(range=span)).results)
    predicted = (scores if span == (0, 1) else scores / 0.9) > 0.5
    precision, recall, *_ = sklearn.precision_recall_fscore_support(labels, predicted)
    names = ["accuracy", "negative_precision", "precision", "negative_recall", "recall"]
    expected = [sklearn.accuracy_score(labels, predicted), *precision, *recall]
    assert [found[name]["value"] for name in names] == pytest.approx(expected)


def test_q2_responses_runs_its_papers_baselines(cli, shared_data, monkeypatch):
    monkeypatch.setattr("sayso.api.bench_scoring.has_extra", lambda extra: False)
    finished = cli("bench", "q2-responses", *QUICK, "--json")
    assert "for want of models: q2, bertscore, e2e-nli" in finished.err
    assert {row["metric"] for row in finished.results} == {"overlap", "bleu", "length"}
    rows = sayso.load_dataset("q2-responses")
    right = [
        (sacrebleu.corpus_bleu([row["response"]], [[row["source"][0].lower()]]).score > 50)
        == row["label"]
        for row in rows
    ]
    assert row_level(finished.results, "bleu")["accuracy"]["value"] == pytest.approx(np.mean(right))


@pytest.mark.parametrize(
    ("fitted_on", "sample", "warned"),
    [
        (("mine",), None, True),
        (("mine",), 201, True),
        (("mine",), 200, False),
        (("x",), None, False),
    ],
)
def test_rows_used_for_fitting_are_pointed_out(monkeypatch, fitted_on, sample, warned):
    declare(monkeypatch, "mine", rows_of(*random_set(210)))
    result = bench("mine", stated(fitted_on=fitted_on), sample=sample)
    assert any("used for fitting" in notice for notice in result.to_dict()["notices"]) == warned
    assert ("used for fitting stated" in repr(result)) == warned


def test_fitting_on_a_true_set_also_touches_the_sets_that_share_its_rows(shared_data):
    metric = stated(fitted_on=("true-q2",), score=lambda records: [0.5] * len(records))
    notices = bench("q2-responses", metric, sample=20).to_dict()["notices"]
    assert any("shares rows with true-q2" in notice for notice in notices)


def test_cost_is_reported_only_without_the_cache(monkeypatch):
    from sayso.analysis.bench_cost import _CLOCKS

    now = [0.0]

    def slow(records):
        now[0] += 2 * len(records)
        return [float(record.response) for record in records]

    monkeypatch.setitem(_CLOCKS, "seconds_per_row", lambda: now[0])
    declare(monkeypatch, "mine", rows_of([0.1, 0.2, 0.3, 0.4], [0, 1, 0, 1]))
    cached, fresh = (bench("mine", stated(score=slow), cache=cache) for cache in (True, False))
    described = fresh.to_dict()["datasets"]["mine"]["metrics"]
    assert [described[name]["seconds_per_row"] for name in ("stated", "length")] == [2, 0]
    assert "Milliseconds per row" in repr(fresh)
    assert "seconds_per_row" not in json.dumps(cached.to_dict())
    assert "Milliseconds" not in repr(cached)
