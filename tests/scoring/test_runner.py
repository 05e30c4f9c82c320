import math

import numpy as np
import pytest
from support.running import column, saying

import sayso
from sayso import Metric, SaysoError, Score


def metric(score, **declared):
    """Make a metric called `m` from a function of one record."""
    methods = {"score": lambda self, records: [score(record) for record in records]}
    return type("M", (Metric,), {"name": "m", **methods, **declared})


def letters(record):
    return len(record.response)


@pytest.mark.parametrize("chunk", [1, 3, 2048])
def test_scores_return_to_their_rows(chunk, monkeypatch):
    monkeypatch.setattr("sayso.scoring.runner._CHUNK_ROWS", chunk)
    sizes = [5, 9, 2, 9, 1, 7, 2]
    assert column(sayso.score(saying(*("x" * n for n in sizes)), metric(letters)), "m") == sizes


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ({"range": (-1, 1)}, -1),
        ({"range": (0, 5), "higher_is_better": False}, 5),
        ({"range": (0, math.inf), "higher_is_better": False}, None),
        ({"range": (0, 1), "higher_is_better": None}, None),
        ({"range": (0, 1), "scores_empty": True}, 0.5),
    ],
)
def test_an_empty_response_gets_the_worst_score_or_none(declared, expected):
    assert column(sayso.score(saying(" "), metric(lambda _: 0.5, **declared)), "m") == [expected]


def test_an_empty_source_is_never_a_pass():
    rows = [{"response": "We open at six.", "source": text} for text in ("", "Open at six.")]
    result = sayso.score(rows, metric(lambda _: 1, needs=("response", "source")))
    assert (column(result, "m"), column(result, "m.reason")) == ([None, 1], ["no source", None])


def test_a_row_without_a_number_has_a_reason_and_is_counted():
    given = {
        "a": math.nan,
        "b": None,
        "c": Score(None, reason="why"),
        "d": Score(np.int64(3), cut=True),
    }
    result = sayso.score(saying(*given), metric(lambda record: given[record.response]))
    assert column(result, "m.reason") == ["the metric gave no finite number"] * 2 + ["why", None]
    assert column(result, "m.cut") == [False, False, False, True]
    [summary] = result.results
    assert [summary[key] for key in ("value", "n", "unscored", "cut")] == [3, 1, 3, 1]


def test_reason_and_cut_columns_appear_only_if_a_row_has_one():
    assert sayso.score(saying("a"), metric(letters)).rows == [{"response": "a", "m": 1}]


def test_a_warning_is_counted_once(caplog):
    sayso.score(saying("a", "b"), metric(lambda _: Score(1, warning="a doubt")))
    assert caplog.text.count("m, 2 rows: a doubt.") == 1


def test_a_metric_sees_only_the_fields_that_it_declares():
    rows = [{"response": "a", "source": "x", "context": "y"}]
    seen = metric(lambda record: 10 * len(record.source) + len(record.context), uses=("context",))
    assert column(sayso.score(rows, seen), "m") == [1]


@pytest.mark.parametrize(
    ("faulty", "said"),
    [
        (metric(lambda _: 1 / 0), "failed: ZeroDivisionError"),
        (metric(lambda _: "0.5"), "returned '0.5', not a number"),
        (metric(lambda _: np.ones(2)), "not a number"),
        (metric(lambda _: 2, range=(0, 1)), "outside its range"),
        (metric(lambda _: Score(1, {"extra": 1})), "must declare"),
        (type("M", (Metric,), {"name": "m", "score": lambda *_: []}), "returned 0 scores for 1"),
        (
            metric(
                lambda record: Score(1, statistics=[1] * letters(record)), corpus_score=lambda *_: 0
            ),
            "as many `statistics`",
        ),
    ],
)
def test_a_faulty_metric_is_named(faulty, said):
    with pytest.raises(SaysoError, match=f"The metric m .*{said}"):
        sayso.score(saying("a", "bbb"), faulty)


def test_a_corpus_score_is_made_of_the_counts_of_its_own_rows():
    def share(record):
        counts = record.response.count("a"), len(record.response)
        return Score(counts[0] / counts[1], statistics=counts)

    shares = metric(share, range=(0, 1), corpus_score=lambda self, sums: sums[0] / sums[1])
    [summary] = sayso.score(saying("a", "", "abbb"), shares).results
    assert (summary["value"], summary["mean"], summary["unscored"]) == (2 / 5, (1 + 1 / 4) / 2, 1)


def test_a_system_level_metric_appears_in_the_summary_only():
    rows = [{"system": name, "response": text} for name, text in ("ax", "by", "ax", "bz")]
    result = sayso.score(rows, "distinct:n=1")
    assert result.rows == rows
    assert [(row["system"], row["value"]) for row in result.results] == [("a", 0.5), ("b", 1)]


def test_a_dialogue_level_metric_gets_the_whole_conversation_once():
    log = [{"role": role, "content": "x"} for role in ("user", "assistant") * 2]
    turns = metric(lambda record: len(record.context), uses=("context",))
    whole = type("Whole", (turns,), {"name": "whole", "level": "dialogue"})
    [row] = sayso.score([{"messages": log}], [turns, whole], unit="dialogue").rows
    assert (row["m"], row["whole"]) == ((1 + 3) / 2, 3)


def test_a_first_pass_sees_the_whole_input_even_in_a_sample():
    seen = []
    counting = metric(letters, prepare=lambda self, records: seen.extend(records))
    assert len(sayso.score(saying(*"abcde"), counting, sample=2).rows) == 2
    assert len(seen) == 5


def test_a_bad_last_row_stops_the_run_before_any_scoring(monkeypatch):
    monkeypatch.setattr("sayso.scoring.runner._CHUNK_ROWS", 1)
    seen = []
    with pytest.raises(SaysoError, match="row 3"):
        sayso.score(saying("a", "b", ["c", "d"]), metric(seen.append))
    assert seen == []
