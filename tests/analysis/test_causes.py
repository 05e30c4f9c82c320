import pytest
from scipy.stats import binomtest
from support.reading import load_rows, save_rows
from support.tiny_training import with_tiny_models

import sayso
from sayso.metrics.catalogue import METRICS
from sayso.metrics.faithfulness.metric import Faithfulness

RIGHT, WRONG, REFUSAL = "It opened in 1990.", "It opened in 1985.", "Sorry, I don't know."
ADDITION = "It opened in 1990. It is pink."
CASES = [
    (None, {"response": RIGHT}),
    (None, {"response": RIGHT, "retrieved_ids": ["z"]}),
    ("not retrieved", {"response": WRONG, "retrieved_ids": ["z"]}),
    ("not retrieved", {"response": REFUSAL, "retrieved_ids": []}),
    ("retrieved but answered wrongly", {"response": WRONG}),
    ("unsupported addition", {"response": ADDITION}),
    ("unsupported addition", {"response": WRONG, "answerable": False}),
    ("wrong refusal", {"response": REFUSAL}),
    ("wrong refusal", {"response": REFUSAL, "answerable": True, "reference": None}),
    (None, {"response": REFUSAL, "answerable": False}),
    ("wrong tool", {"response": WRONG, "expected_tools": ["search"]}),
    ("wrong answer", {"response": WRONG, "relevant_ids": None}),
]
BASE = {"reference": "1990", "source": RIGHT, "retrieved_ids": ["a"], "relevant_ids": ["a"]}
BASE |= {"tool_calls": [], "expected_tools": [], "answerable": None}
ROWS = [
    {"question": f"When did shop {index} open?"} | BASE | case[1]
    for index, case in enumerate(CASES)
]
LIGHT = "answered,retrieval,tool-calls"


def test_each_failed_row_gets_its_cause_and_the_summary_counts_them(tiny, monkeypatch, cli):
    monkeypatch.setattr(
        Faithfulness, "score", lambda _, records: [float(x.response != ADDITION) for x in records]
    )
    neural = [with_tiny_models(METRICS.get(name), tiny) for name in ("correctness", "faithfulness")]
    command = ["score", save_rows("log.jsonl", ROWS), "-m", ",".join([*neural, LIGHT])]
    counts = cli(*command, "-o", "out.jsonl", "--json").json["causes"]
    expected = [cause for cause, _ in CASES]
    assert [row["cause"] for row in load_rows("out.jsonl")] == expected
    assert {row["cause"]: row["count"] for row in counts} == {
        cause: expected.count(cause) for cause in filter(None, expected)
    }
    exact = binomtest(2, len(ROWS)).proportion_ci()
    assert (counts[0]["low"], counts[0]["high"]) == pytest.approx(tuple(exact))
    said = " ".join(cli(*command).out.split())
    assert "Failed: 9 of 12 rows, 5 in generation, 2 in retrieval, 1 in tools" in said


def test_each_system_has_its_own_counts():
    rows = [ROWS[0] | {"system": "a"}, ROWS[7] | {"system": "b"}]
    counts = sayso.score(rows, LIGHT).to_dict()["causes"]
    assert [(row["system"], row["count"], row["n"]) for row in counts] == [("a", 0, 1), ("b", 1, 1)]


def test_a_column_called_cause_is_kept():
    [row] = sayso.score([ROWS[7] | {"cause": "rain"}], LIGHT, overwrite=True).rows
    assert (row["cause"], row["sayso_cause"]) == ("rain", "wrong refusal")


def test_scoring_again_replaces_the_causes():
    [row] = sayso.score([ROWS[7]], LIGHT).rows
    [again] = sayso.score([row | {"response": RIGHT}], LIGHT, overwrite=True).rows
    assert again["cause"] is None
    assert "sayso_cause" not in again


def test_other_metrics_and_plugins_give_no_causes():
    def correctness(response):
        return 0

    result = sayso.score(ROWS, ["length", correctness])
    assert "cause" not in result.rows[0]
    assert "causes" not in result.to_dict()
