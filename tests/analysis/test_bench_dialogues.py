"""Sets that rate whole dialogues, and tables of them."""

import json
from pathlib import Path

import pytest
from support.scoring import values

import sayso
from sayso.analysis import bench as analysis


def spoken(*pairs):
    return [{"speaker": speaker, "text": text} for speaker, text in pairs]


@pytest.mark.parametrize(
    ("context", "mean_words"),
    [
        (["u", "one two three", "u"], 2),
        (["one two three", "u", "one two", "u"], 2),
        (spoken(("user", "u"), ("user", "u"), ("system", "a b c d e"), ("user", "u")), 3),
        (spoken(("user", "u"), ("Max", "a b c"), ("Max", "a b"), ("user", "u")), 2),
        (spoken(("user", "u"), ("user", "u"), ("user", "u")), 1),
    ],
)
def test_a_rows_dialogue_is_the_mean_over_the_systems_turns(context, mean_words):
    rows = [{"context": context, "response": "last"}]
    assert values("length", rows, unit="dialogue") == [mean_words]
    assert values("length", rows) == [1]


@pytest.fixture
def first_dialogue(shared_data):
    """The numbers of words in the system's turns, straight from FED's file."""
    entries = json.loads((shared_data / "fed/fed_data.json").read_text())
    lines = next(entry for entry in entries if "response" not in entry)["context"].split("\n")
    return [len(line.split()) - 1 for line in lines if line.startswith("System:")]


def words(response):
    return len(response.split())


def first_score(name, metric, **options):
    result = sayso.bench("fed-dialogue", metric, outputs="out", resamples=20, **options)
    return json.loads(Path(f"out/{name}/fed-dialogue/results.json").read_text())[name][0], result


def test_bench_averages_turns_unless_asked_for_the_last(first_dialogue):
    mean, result = first_score("words", words)
    assert mean == pytest.approx(sum(first_dialogue) / len(first_dialogue))
    assert any("mean over the system's turns" in message for message in result.to_dict()["notices"])
    assert first_score("words", words, unit="last")[0] == first_dialogue[-1]


def test_a_published_cell_stands_only_beside_the_last_turn_rule(shared_data, monkeypatch):
    monkeypatch.setattr(analysis, "published_figure", lambda _, name, *rest: 0.5 if name else None)

    def has_cell(result):
        return any("published" in row for row in result.results if row["metric"] == "length")

    default, result = first_score("length", "length")
    assert has_cell(result)
    assert default == first_score("length", "length", unit="last")[0]
    averaged, result = first_score("length", "length", unit="dialogue")
    assert not has_cell(result)
    assert averaged != default
