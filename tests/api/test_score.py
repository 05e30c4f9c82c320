import copy
import json
from pathlib import Path

import numpy as np
import pandas
import pytest
import sacrebleu
from support.reading import cells, load_rows, save
from support.running import REPLIES, column, replies, saying

import sayso
from sayso import SaysoError


def sidecar(name):
    return json.loads(Path(f"{name}.sayso.json").read_text("utf-8"))


def test_each_row_comes_back_in_order_with_its_other_columns():
    result = sayso.score(replies(), ["rouge1", "length"])
    assert column(result, "rouge1") == [1, 0, 0.5, 0]
    assert column(result, "length") == [3, 2, 1, 0]
    assert column(result, "rating") == ["5", "1", "3", "2"]
    assert "1 empty response (first on line 5), kept and counted." in result.to_dict()["notices"]


def test_the_summary_has_a_row_for_each_metric_and_system():
    first, second = sayso.score(replies(), "rouge1").results
    assert (first["system"], first["value"], second["system"], second["value"]) == (
        "a",
        0.5,
        "b",
        0.25,
    )
    assert first.keys() >= {"metric", "low", "high", "n", "unscored", "cut", "signature"}


def test_rows_may_have_different_numbers_of_references():
    rows = [{"response": "a b", "references": texts} for texts in (["x"], ["x", "a b", ""], [])]
    assert column(sayso.score(rows, "rouge1"), "rouge1") == [0, 1, None]


def test_the_value_of_a_corpus_metric_is_the_corpus_score_with_the_mean_beside_it():
    outputs, references = ["the cat sat down", "dogs", ""], ["the cat sat", "a dog barked", "hi"]
    [summary] = sayso.score({"responses": outputs, "references": references}, "chrf").results
    rows = [sacrebleu.sentence_chrf(a, [b]).score for a, b in zip(outputs, references, strict=True)]
    assert 100 * summary["value"] == pytest.approx(
        sacrebleu.corpus_chrf(outputs, [references]).score
    )
    assert 100 * summary["mean"] == pytest.approx(np.mean(rows))


def test_the_value_is_the_plain_mean_and_only_the_interval_depends_on_the_seed():
    rows = saying(*("word " * size for size in range(1, 30)))
    first, again, other = (sayso.score(rows, "length", seed=seed).results[0] for seed in (0, 0, 1))
    assert first == again
    assert first["value"] == other["value"] == 15
    assert (first["low"], first["high"]) != (other["low"], other["high"])


def test_a_sample_is_the_documented_rows():
    expected = sorted(np.random.RandomState(0).permutation(20)[:5])
    result = sayso.score(saying(*map(str, range(20))), "length", sample=5)
    assert column(result, "response") == list(map(str, expected))


def test_the_callers_data_is_left_as_it_was():
    rows = saying(" padded ")
    before = copy.deepcopy(rows)
    assert sayso.score(rows, "length").rows == [{"response": " padded ", "length": 1}]
    assert rows == before


def test_a_data_frame_in_and_out():
    frame = pandas.DataFrame({"response": ["a b", "c"], "rating": [1, 2]})
    scored = sayso.score(frame, "length").to_pandas()
    pandas.testing.assert_frame_equal(scored, frame.assign(length=[2.0, 1.0]))


def test_a_result_shows_itself_and_outlives_its_file():
    result = sayso.score(replies(), "rouge1")
    Path("replies.csv").unlink()
    assert "0.250" in repr(result)
    assert "0.250" in result._repr_html_()
    assert len(result.rows) == 4


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl.gz", "out.parquet", "out.xlsx"])
def test_scores_can_be_read_back_from_the_output(name):
    sayso.score(replies(), "rouge1", output=name)
    assert [float(row["rouge1"]) for row in cells(name)] == [1, 0, 0.5, 0]


def test_the_sidecar_says_what_the_columns_mean():
    rows = [{"response": "a", "reference": text} for text in ("a", "")]
    [summary] = sayso.score(rows, "ter:as=edits", output="out.csv").results
    written = sidecar("out.csv")
    assert (written["format_version"], written["rows"]) == (1, 2)
    expected = {"name": "ter", "signature": summary["signature"], "higher_is_better": False}
    expected |= {"scored": 1, "unscored": 1, "cut": 0, "reasons": {"no references": 1}}
    assert written["metrics"]["edits"].items() >= expected.items()


def test_scoring_an_output_again_keeps_the_earlier_signatures():
    sayso.score(replies(), "rouge1", output="first.csv")
    sayso.score("first.csv", "length", output="second.csv")
    assert list(sidecar("second.csv")["metrics"]) == ["rouge1", "length"]


@pytest.mark.parametrize(
    ("content", "said"),
    [('{"format_version": 2}', "from a newer sayso"), ("{", "is damaged"), ("[]", "is damaged")],
)
def test_a_sidecar_that_cannot_be_read(content, said):
    save("replies.csv.sayso.json", content)
    with pytest.raises(SaysoError, match=said):
        sayso.score(replies(), "length", output="out.csv")


def test_a_clash_with_an_input_column_needs_overwrite_which_also_drops_stale_reasons():
    rows = [{"response": "a b", "length": None, "length.reason": "old"}]
    with pytest.raises(SaysoError, match=r"already has 'length', 'length\.reason'.*--overwrite"):
        sayso.score(rows, "length")
    sayso.score(rows, "length", overwrite=True, output="out.jsonl")
    assert load_rows("out.jsonl") == [{"response": "a b", "length": 2}]


def test_the_input_is_never_replaced():
    with pytest.raises(SaysoError, match="is an input of this run"):
        sayso.score(replies(), "length", output="replies.csv", overwrite=True)
    with pytest.raises(SaysoError, match="is an input of this run"):
        sayso.score(replies(), "length").save_table("replies.csv")
    assert Path("replies.csv").read_text() == REPLIES


def test_a_bad_output_name_is_refused_before_any_scoring():
    seen = []
    with pytest.raises(SaysoError, match="names no format"):
        sayso.score(replies(), lambda response: seen.append(response), output="out.txt")
    assert seen == []


def test_a_misspelt_keyword():
    with pytest.raises(TypeError, match="'sampel'. Did you mean 'sample'"):  # noqa: RUF043
        sayso.score(saying("a"), "length", sampel=1)


@pytest.mark.parametrize("names", [None, "id", "key", ["id", "key"]])
@pytest.mark.parametrize("sample", [None, 3])
def test_scores_land_on_the_rows_of_a_sorted_or_filtered_frame(names, sample):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"response": ["a " * n for n in range(1, 7)], "words": range(1, 7)})
    if names:
        frame = frame.assign(id=list("uvwxyz"), key=range(6)).set_index(names)
    scored = sayso.score(frame.iloc[:0:-1], "length", sample=sample).to_pandas()
    frame["found"] = scored["length"]
    assert (frame["found"] == frame["words"]).sum() == frame["found"].count() == (sample or 5)
    if names:
        assert len(scored.groupby(names)) == len(scored)


def test_each_turn_keeps_the_index_of_its_chat():
    pandas = pytest.importorskip("pandas")
    turns = [{"role": role, "content": "Hi"} for role in ("user", "assistant")]
    frame = pandas.DataFrame({"messages": [turns * 2, turns]}, index=[7, 3])
    assert sayso.score(frame, "length", unit="turns").to_pandas().index.tolist() == [7, 7, 3]
