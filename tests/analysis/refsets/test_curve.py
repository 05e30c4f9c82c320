import json
import random
from pathlib import Path

import openpyxl
import pytest
from rouge_score.rouge_scorer import RougeScorer
from scipy.stats import spearmanr

PLUGIN = """
from sayso.metrics.base import Score
from sayso.metrics.reference import ReferenceMetric

class Logged(ReferenceMetric):
    name = "logged"

    def compare(self, response, references):
        with open("calls.txt", "a") as log:
            print(len(references), file=log)
        shared = [len(set(response.split()) & set(one.split())) / 30 for one in references]
        return Score(sum(shared) / len(shared))
"""


def rated_rows(items=15):
    """A response is rated by its share of twelve facts, of which each reference names four."""
    generator, rows = random.Random(0), []
    for item in range(items):
        facts = [f"fact{item}x{number}" for number in range(12)]
        references = [" ".join(sorted(generator.sample(facts, 4))) for _ in range(5)]
        for system in range(4):
            known = generator.randint(1 + system, 8 + system)
            words = sorted(generator.sample(facts, known)) + [f"pad{n}" for n in range(12 - known)]
            row = {"system": system, "response": " ".join(words), "references": references}
            rows.append(row | {"quality": known})
    return rows


def run(cli, rows, *options, status=0, command=("refsets", "curve")):
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    common = ["rows.jsonl", "--human", "quality", "--resamples", 200, "--no-cache"]
    few = ["--subsets", 4] if "curve" in command else []
    return cli(*command, *common, *few, *options, status=status)


def line(results, level="row"):
    return [row for row in results if row["level"] == level]


@pytest.mark.parametrize(
    ("metric", "options", "combined"),
    [
        ("rougeL", [], "best"),
        ("rouge1.recall", [], "best"),
        ("chrf", [], "best"),
        ("rouge155", [], "pooled"),
        ("rouge155:scoring=best.precision", [], "best"),
        ("bleu", ["--rescore"], "rescored"),
    ],
)
def test_the_last_point_is_what_meta_finds(cli, metric, options, combined):
    rows = rated_rows(8)
    rows[3]["response"] = ""
    found = run(cli, rows, "-m", metric, "--json", *options).results
    meta = run(cli, rows, "-m", metric, "--json", command=["meta"]).results
    for level in ("row", "system"):
        wanted = {"metric": metric, "statistic": "spearman"}
        [expected] = [row for row in line(meta, level) if wanted.items() <= row.items()]
        last = line(found, level)[-1]
        assert (last["references"], last["combined"], last["n"]) == (5, combined, expected["n"])
        assert last["value"] == pytest.approx(expected["value"])


def test_one_reference_is_one_of_the_references_for_all_systems_alike(cli):
    rows = rated_rows()
    for row in rows:
        row["references"] = ["fact1x1 fact2x2 pad0 pad5 pad7", "pad1 pad2 other"]
    rows = [row | {"item": index // 4} for index, row in enumerate(rows)]
    oracle, ratings = RougeScorer(["rouge1"]), [row["quality"] for row in rows]
    expected = sorted(
        spearmanr([oracle.score(reference, row["response"])["rouge1"][2] for row in rows], ratings)[
            0
        ]
        for reference in rows[0]["references"]
    )
    first = run(cli, rows, "--subsets", 12, "--json").results[0]
    assert [first["worst_subset"], first["best_subset"]] == pytest.approx(expected)


def test_more_references_help_where_they_should(cli):
    options = ["-m", "rouge155.recall", "--json"]
    found = run(cli, rated_rows(), *options).results
    assert found == run(cli, rated_rows(), *options).results
    assert found != run(cli, rated_rows(), *options, "--seed", 1).results
    for level in ("row", "item"):
        first, *_, last = points = line(found, level)
        assert all(point["low"] <= point["value"] <= point["high"] for point in points)
        assert (first["gain"], first["gain_low"], first["gain_high"]) == (0, 0, 0)
        assert last["gain"] == pytest.approx(last["value"] - first["value"])
        assert last["gain_low"] > 0


def test_copies_of_one_reference_gain_nothing(cli):
    rows = rated_rows()
    for row in rows:
        row["references"] = [row["references"][0] + "." * count for count in range(3)]
    assert "no clear gain" in " ".join(run(cli, rows).out.split())


def test_each_pair_is_scored_once_however_many_subsets(cli):
    Path("plugin.py").write_text(PLUGIN)
    found = run(cli, rated_rows(5), "--plugin", "plugin.py", "-m", "logged", "--json").results
    calls = Path("calls.txt").read_text().split()
    assert (calls.count("1"), calls.count("5"), len(calls)) == (20 * 5, 20, 120)
    assert found[0]["combined"] == "mean"


def test_a_metric_that_reads_references_together_is_labelled(cli):
    finished = run(cli, rated_rows(5), "-m", "bleu,ter", "--json")
    assert "bleu reads several references together" in finished.err
    last = line(finished.results)[-1]
    assert (last["metric"], last["negated"], last["combined"]) == ("ter", True, "best")
    assert last["value"] > 0


def test_every_point_rests_on_the_same_rows(cli):
    rows = rated_rows()
    for row in rows[:4]:
        row["references"] = row["references"][:2]
    rows[10]["quality"] = None
    finished = run(cli, rows, "--json")
    assert [row["n"] for row in line(finished.results)] == [55] * 5
    assert "Left out 4 rated rows with fewer than 5 references" in finished.err
    assert [row["n"] for row in line(run(cli, rows, "--json", "--up-to", 2).results)] == [59] * 2


def test_labels_give_roc_auc_and_the_report_has_plots(cli):
    rows = [row | {"quality": row["quality"] > 6} for row in rated_rows()]
    found = run(cli, rows, "--json", "--plots", "plots", "--plot-format", "svg").results
    assert {row["statistic"] for row in line(found)} == {"roc_auc"}
    assert len(list(Path("plots").glob("*.svg"))) == 3


def test_constant_ratings_give_a_reason(cli):
    rows = [row | {"quality": 3} for row in rated_rows(4)]
    found = run(cli, rows, "--json", "--html", "page.html").results
    assert all(row["value"] is None and row["reason"] for row in found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-m", "length"], "does not score rows against references"),
        (["--up-to", 6], "with 6 references or more, and there are 0"),
        (["--statistic", "r"], "--statistic must be one of"),
    ],
)
def test_bad_usage(cli, options, message):
    assert message in run(cli, rated_rows(3), *options, status=2).err


def test_systems_that_resamples_miss_get_metas_interval(cli):
    rows = rated_rows()
    rows += [
        rows[index] | {"system": f"rare{index}", "quality": index % 5} for index in range(0, 24, 4)
    ]
    last = line(run(cli, rows, "-m", "rouge1", "--json").results, "system")[-1]
    found = line(run(cli, rows, "-m", "rouge1", "--json", command=["meta"]).results, "system")
    expected = next(
        row for row in found if (row["metric"], row["statistic"]) == ("rouge1", "spearman")
    )
    assert (last["low"], last["high"]) == pytest.approx((expected["low"], expected["high"]))


def test_the_labels_are_read_with_the_sheet_and_the_encoding_given(cli):
    rows = [row | {"id": f"д{number}"} for number, row in enumerate(rated_rows())]
    expected = run(cli, rows, "--json").results
    labels = [("id", "quality"), *((row["id"], row.pop("quality")) for row in rows)]
    Path("labels.csv").write_text("".join(f"{key},{value}\n" for key, value in labels), "cp1251")
    book = openpyxl.Workbook()
    final = book.create_sheet("final")
    for number, label in enumerate(labels):
        book.active.append([label[0], number or label[1]])
        final.append(label)
    book.save("labels.xlsx")
    for options in (["labels.csv", "--encoding", "cp1251"], ["labels.xlsx", "--sheet", "final"]):
        assert run(cli, rows, "--json", "--labels", *options).results == expected
