import csv
from pathlib import Path

import pytest
from sklearn.metrics import roc_auc_score

from sayso import Metric, Score
from sayso.api.demo import demo


@pytest.fixture(autouse=True)
def no_drawing(monkeypatch):
    monkeypatch.setattr("sayso.report.html.render", lambda plot, image_format: b"")


def test_the_demo_scores_checks_and_reports(cli):
    results = cli("demo", "-m", "rougeL", "-o", "out", "--resamples", 20, "--json").results
    rows = list(csv.DictReader(Path("out/scored.csv").read_text("utf-8").splitlines(True)))
    auc = roc_auc_score([int(row["grounded"]) for row in rows], [float(r["rougeL"]) for r in rows])
    assert next(row for row in results if "statistic" in row)["value"] == pytest.approx(auc)
    assert (len(rows), len({row["system"] for row in results if "system" in row})) == (69, 3)
    assert "model-written and model-labelled" in Path("out/report.html").read_text("utf-8")


def test_the_example_has_long_markdown_answers_and_a_tool_call():
    seen = []

    class Watching(Metric):
        name, uses = "watching", ("tool_calls",)

        def score(self, records):
            seen.extend(records)
            return [len(record.response) for record in records]

    demo(Path("out"), Watching(), resamples=20)
    assert sum(len(record.response) > 400 and "\n\n" in record.response for record in seen) == 4
    [call] = {call for record in seen for call in record.tool_calls}
    assert (call.name, "cancelled" in call.result) == ("cancel_order", True)


def test_the_demo_shows_claims_for_a_metric_that_explains():
    class Doubting(Metric):
        name, explains, range = "doubting", True, (0.0, 1.0)

        def score(self, records):
            claim = {"score": 0.1, "start": 0, "end": 2, "evidence": None}
            return [Score(0.1, explanation=[claim]) for _ in records]

    demo(Path("out"), Doubting(), sample=6, resamples=20).save_html("page.html")
    assert Path("page.html").read_text("utf-8").count('<mark class="bad">') == 6


@pytest.mark.parametrize(
    "options", [("-m", "distinct"), ("-m", "rougeL,distinct", "--sample", 30), ("-m", "length")]
)
def test_the_demo_checks_the_metrics_that_it_was_given(cli, options):
    for _ in range(2):  # The second run replaces the first one's files.
        results = cli("demo", *options, "--resamples", 20, "--json").results
    judged = {row["metric"] for row in results if "statistic" in row}
    assert judged == {*options[1].split(","), "length"}


def test_the_demo_ends_with_a_corrected_rate_and_a_gate_that_runs_again(cli):
    *_, rate, _, verdict = cli("demo", "-m", "rougeL", "--resamples", 20).out.splitlines()
    again = cli("check", "sayso-demo/gate.toml", "--json", status=1).results[0]
    assert rate.startswith(f"{again['value']:.0%} of responses have an unsupported claim")
    assert verdict.startswith("The gate failed.")
    rows = list(csv.DictReader(Path("sayso-demo/scored.csv").read_text("utf-8").splitlines(True)))
    assert again["low"] < sum(row["grounded"] == "0" for row in rows) / len(rows) < again["high"]
    assert Path("sayso-demo/label.html").exists()
