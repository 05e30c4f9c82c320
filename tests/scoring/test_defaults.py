import pytest
from support.reading import chat
from support.running import forget_plugins

import sayso
from sayso.io.columns import map_fields
from sayso.io.table import Table
from sayso.metrics.catalogue import METRICS
from sayso.scoring.defaults import metrics_for

RAG = {"question": "When?", "response": "At nine.", "source": ["At nine."], "reference": "Nine"}
GENERAL = ["faithfulness", "rougeL", "chrf", "length"]
BY_REFERENCE = ["correctness", "completeness", "answered", "context-recall"]
IDS = {"retrieved_ids": ["a"], "relevant_ids": ["a"]}
CALLS = {"tool_calls": ["find"], "expected_tools": []}


def chosen(*rows):
    table = Table.of("rows", list(rows))
    return metrics_for(table, map_fields(table, {}), {"unit": "last", "keep_reasoning": False})


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (RAG, GENERAL + BY_REFERENCE),
        (RAG | {"reference": ""}, [*GENERAL, "answered"]),
        (
            RAG | IDS | CALLS | {"response": "At nine [1]."},
            [*GENERAL, *BY_REFERENCE, "retrieval", "citations", "tool-calls"],
        ),
        ({"summary": "Rain.", "article": "Rain fell.", "reference": "It rained."}, GENERAL),
        ({"response": "No idea.", "answerable": True}, ["length", "distinct", "answered"]),
        (IDS, ["retrieval"]),
        (chat("Hi?", "Hello."), ["quality", "length", "answered"]),
        (
            chat("Hi?", "Hello.") | {"system_prompt": "Be kind."},
            ["faithfulness", "length", "answered"],
        ),
    ],
)
def test_the_fields_that_are_filled_decide(row, expected):
    assert chosen(row) == expected


def test_the_core_install_picks_only_what_it_can_run(monkeypatch):
    for module in ("defaults", "selection"):
        monkeypatch.setattr(f"sayso.scoring.{module}.has_extra", lambda _: False)
    metrics = [row["metric"] for row in sayso.score([RAG | IDS]).results]
    assert metrics == ["token-f1:against=source", *GENERAL[1:], "answered", "retrieval"]


def test_a_column_with_a_metrics_name_is_left_alone():
    assert "correctness:as=sayso_correctness" in chosen(RAG | {"Correctness": 4})


def test_a_plugin_with_a_metrics_name_is_not_run_unasked(monkeypatch):
    def answered(response):
        return 0

    forget_plugins(monkeypatch)
    METRICS.add(answered)
    assert "answered" not in chosen(RAG)


def test_a_broken_column_stops_no_run_that_did_not_ask_for_it(caplog):
    rows = [{"response": "Hi."} | CALLS, {"response": "Hi.", "expected_tools": '[{"name": '}]
    assert chosen(*rows) == ["length", "distinct"]
    assert "tool-calls was left out" in caplog.text
