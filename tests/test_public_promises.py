"""What the manual promises beyond names and keys, which test_public_surface.py pins.

Scripts rely on each of these values. Add to them, but change none.
"""

import json
from pathlib import Path

import pytest
from support.reading import chat, load_rows, save, save_rows
from support.running import forget_plugins, replies

import sayso

PLUGIN = """
import sayso

@sayso.register
def {name}(record):
    raise {error}
"""


def judged(name, values):
    return save_rows(name, [{"id": index, "judge": value} for index, value in enumerate(values)])


def test_as_names_a_metric_and_version_holds_it(cli):
    [row] = cli("score", replies(), "-m", "length:as=words:version=1", "--json").results[:1]
    assert (row["metric"], row["signature"]) == ("words", "length|version=1")
    assert cli("score", "replies.csv", "-m", "length:version=99", status=2).err


def test_the_reason_and_cut_columns():
    class Partial(sayso.Metric):
        name = "m"

        def score(self, records):
            declined = sayso.Score(None, reason="why")
            return [
                sayso.Score(1, cut=True) if record.response == "a" else declined
                for record in records
            ]

    sayso.score([{"response": "a"}, {"response": "b"}], Partial, output="out.jsonl")
    assert load_rows("out.jsonl") == [
        {"response": "a", "m": 1, "m.reason": None, "m.cut": True},
        {"response": "b", "m": None, "m.reason": "why", "m.cut": False},
    ]
    assert json.loads(Path("out.jsonl.sayso.json").read_bytes())["format_version"] == 1


def test_a_turn_is_text_with_a_speaker():
    seen = []

    class Listening(sayso.Metric):
        name, needs = "listening", ("response", "context")

        def score(self, records):
            seen.extend((turn, turn.speaker) for turn in records[0].context)
            return [0]

    sayso.score([chat("Hi", "Hello", "Open?", "Yes")], Listening, cache=False)
    assert seen == [("Hi", "user"), ("Hello", "assistant"), ("Open?", "user")]


def test_a_published_figure_stands_beside_its_result(monkeypatch):
    forget_plugins(monkeypatch)
    monkeypatch.setattr("sayso.analysis.bench.published_figure", lambda *cell: 0.25)
    rows = [{"response": "a " * index, "rating": index % 3} for index in range(1, 9)]
    sayso.register(sayso.Dataset(name="mine", files=[], load=lambda _: rows, human="rating"))
    assert {row["published"] for row in sayso.bench("mine", "length").results} == {0.25}


def test_the_environment_variables(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("SAYSO_CACHE_DIR", "elsewhere")
    cli("score", replies(), "-m", "rouge1")
    assert Path("elsewhere/scores.sqlite").is_file()
    assert "SAYSO_OFFLINE" in cli("data", "fetch", "fed-turn", status=3).err
    monkeypatch.setenv("SAYSO_DATA_DIR", str(tmp_path / "mirror"))
    forget_plugins(monkeypatch)
    Path("mirror").mkdir()
    digest = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"
    files = [sayso.DataFile(save("mirror/a.txt", "a").name, sha256=digest)]
    rows = [{"response": "a"}]
    sayso.register(sayso.Dataset(name="mine", files=files, load=lambda _: rows, human="rating"))
    assert "mirror" in cli("data", "fetch", "mine", "--json").results[0]["files"][0]
    monkeypatch.setenv("SAYSO_DEBUG", "1")
    with pytest.raises(sayso.SaysoError):
        cli("score", "absent.csv")


def test_the_exit_statuses(cli, monkeypatch):
    forget_plugins(monkeypatch)
    good, bad = judged("good.jsonl", [1] * 9), judged("bad.jsonl", [0] * 9)
    gate = ("-m", "judge", "--fail-if-worse")
    cli("compare", bad, good, *gate, status=0)
    cli("compare", good, bad, *gate, status=1)
    cli("compare", good, bad, *gate, "--sample", 3, status=2)
    cli("score", "absent.csv", status=2)
    cli("score", good, "--no-such-flag", status=2)
    for name, error, status in (("a", "ValueError", 3), ("b", "KeyboardInterrupt", 130)):
        plugin = save(f"{name}.py", PLUGIN.format(name=name, error=error))
        cli("score", replies(), "--plugin", plugin, "-m", name, status=status)


def test_the_values_of_a_comparison():
    good, bad = judged("good.jsonl", [1] * 9), judged("bad.jsonl", [0] * 9)
    found = [sayso.compare(*files, "judge") for files in ((bad, good), (good, bad), (good, good))]
    assert [result.results[0]["verdict"] for result in found] == ["better", "worse", "unclear"]
    for by, said in (("auto", "id"), ("row", "row")):
        assert sayso.compare(good, bad, "judge", by=by).to_dict()["pairings"][0]["by"] == said


def test_the_values_of_a_summary():
    result = sayso.score(replies(), "rouge1,chrf,distinct").to_dict()
    aggregates = {row["metric"]: row["aggregate"] for row in result["results"][::2]}
    assert aggregates == {"rouge1": "mean", "chrf": "corpus", "distinct": "system"}
    assert (result["command"], result["format_version"]) == ("score", 1)
    described = result["metrics"]
    assert (described["rouge1"]["fidelity"], described["rouge1"]["level"]) == ("exact", "turn")


@pytest.mark.parametrize(("thresholds", "origin"), [(None, "tuned"), (0.5, "given")])
def test_the_values_of_an_agreement(thresholds, origin):
    rows = [
        {
            "item": index // 3,
            "system": "abc"[index % 3],
            "response": "a " * index,
            "judge": index % 7 / 7,
        }
        | {"label": index % 2}
        for index in range(1, 30)
    ]
    results = sayso.meta(rows, "judge", human="label", thresholds=thresholds).results
    own = [row for row in results if row["metric"] == "judge"]
    assert {row["level"] for row in own} == {"row", "item", "system"}
    assert {row["origin"] for row in results} == {"column", "computed"}
    assert {row["threshold_origin"] for row in own if "threshold" in row} == {origin}
    assert {row["statistic"] for row in own} >= {
        *("pearson", "spearman", "kendall", "pairwise_accuracy", "roc_auc", "average_precision"),
        *("accuracy", "balanced_accuracy", "precision", "recall", "f1"),
        *("negative_precision", "negative_recall", "negative_f1"),
    }
