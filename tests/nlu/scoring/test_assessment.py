"""`sayso nlu evaluate` on a team's own predictions."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from sayso.io.table import Table
from sayso.io.writers import write_table


def table(name, **columns):
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    write_table(Path(name), Table.of(name, rows))
    return name


@pytest.fixture
def evaluate(cli):
    return lambda *arguments: cli("nlu", "evaluate", *arguments, "--json")


def values(finished, label=None):
    return {row["statistic"]: row["value"] for row in finished.results if row["label"] == label}


def noisy(true, share, seed):
    random = np.random.default_rng(seed)
    return [
        str(random.choice(list("abce"))) if random.random() < share else label for label in true
    ]


def spans(*triples):
    return [dict(zip(("slot", "start", "end"), triple, strict=True)) for triple in triples]


TRUE = list("a" * 100 + "b" * 60 + "c" * 36 + "d" * 4)
OLD, NEW = noisy(TRUE, 0.5, 0), noisy(TRUE, 0.2, 1)


def test_intent_scores_are_scikit_learns_with_scipys_intervals(evaluate):
    found = evaluate(table("a.csv", category=TRUE, intent=OLD))
    macro = metrics.f1_score(TRUE, OLD, average="macro")
    expected = {"accuracy": metrics.accuracy_score(TRUE, OLD), "macro_f1": macro}
    assert values(found) == pytest.approx(expected)
    each = metrics.precision_recall_fscore_support(TRUE, OLD, zero_division=np.nan)
    for label, *figures, _ in zip("abcde", *each, strict=True):
        mine = [np.nan if value is None else value for value in values(found, label).values()]
        assert mine == pytest.approx(figures, nan_ok=True)
    hits = round(200 * expected["accuracy"])
    interval = stats.binomtest(hits, 200).proportion_ci()
    assert (found.results[0]["low"], found.results[0]["high"]) == pytest.approx(tuple(interval))
    matrix, confusions = metrics.confusion_matrix(TRUE, OLD), found.json["confusions"]
    np.fill_diagonal(matrix, 0)
    assert [row["count"] for row in confusions] == sorted(matrix[matrix > 0], reverse=True)
    for row in confusions:
        assert matrix["abcde".index(row["true"]), "abcde".index(row["predicted"])] == row["count"]


@pytest.mark.parametrize("pairing", ["columns", "id", "text", "position"])
def test_two_models_get_mcnemars_test_however_they_are_paired(pairing, evaluate):
    if pairing == "columns":
        name = table("a.csv", gold=TRUE, old=OLD, new=NEW)
        found = evaluate(name, "--predicted", "old", "--predicted", "new")
    else:
        step = 1 if pairing == "position" else -1
        keys = [f"key {index}" for index in range(200)]
        old = table("old.csv", **{pairing: keys}, gold=TRUE, pred=OLD)
        new = table("new.jsonl", **{pairing: keys[::step]}, gold=TRUE[::step], pred=NEW[::step])
        found = evaluate(old, new)
    change = (np.array(NEW) == TRUE).astype(int) - (np.array(OLD) == TRUE)
    [row] = found.json["comparisons"]
    assert (row["old"], row["new"], row["verdict"], row["n"]) == ("old", "new", "better", 200)
    assert row["difference"] == pytest.approx(change.mean())
    assert row["p"] == pytest.approx(stats.binomtest(sum(change > 0), sum(change != 0)).pvalue)
    assert row["high"] - row["low"] == pytest.approx(2 * 1.96 * stats.sem(change), rel=0.15)


def test_a_model_is_no_better_than_itself(evaluate):
    name = table("a.csv", gold=TRUE, pred=OLD)
    [row] = evaluate(name, name).json["comparisons"]
    assert (row["difference"], row["p"], row["verdict"]) == (0, 1, "unclear")


def test_blanks_and_odd_labels_are_counted_and_said(evaluate):
    true, predicted = ["a", "a", "", "b", 7.0, "None"], ["a", "", "a", "B", "7", "None"]
    found = evaluate(table("a.jsonl", intent=true, predicted_intent=predicted, slots=[[]] * 6))
    assert values(found)["accuracy"] == 3 / 5
    assert {row["label"] for row in found.results} == {None, "a", "b", "B", "7", "None"}
    for words in ("1 row with no true label", "no prediction in 1 row", "'B', 'b' look alike"):
        assert words in found.err


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ({"text": "x", "intent": "a"}, None, "no column for the true labels"),
        ({"gold": "a", "answer": "a"}, None, "no column for the predicted labels"),
        ({"label": "a", "intent": "a", "predicted_intent": "a"}, None, "Choose with --true"),
        ({"gold": [""], "pred": "a"}, None, "no true labels"),
        ({"gold": "ab", "pred": "ab"}, {"gold": "a", "pred": "a"}, "a.csv has 2 rows"),
        ({"gold": "ab", "pred": "ab"}, {"gold": "ba", "pred": "ab"}, "true labels differ"),
        ({"id": "1", "gold": "a", "pred": "a"}, {"id": "2", "gold": "a", "pred": "a"}, "in common"),
        ({"text": "x", "tree": ["[IN:A y ]"], "intent": "A", "tags": [["O"]]}, None, "true tree's"),
    ],
)
def test_what_is_ambiguous_or_unpaired_is_an_error(first, second, cause, cli):
    files = [table("a.csv", **first), *([table("b.csv", **second)] if second else [])]
    assert cause in cli("nlu", "evaluate", *files, status=2).err


def test_text_names_the_column_that_pairs_two_files(evaluate, cli):
    said = [f"key {index}" for index in range(200)]
    old = table("old.csv", said=said, gold=TRUE, pred=OLD)
    new = table("new.csv", said=said[::-1], gold=TRUE[::-1], pred=NEW[::-1])
    [row] = evaluate(old, new, "--text", "said").json["comparisons"]
    gain = metrics.accuracy_score(TRUE, NEW) - metrics.accuracy_score(TRUE, OLD)
    assert row["difference"] == pytest.approx(gain)
    assert "'sad' for --text" in cli("nlu", "evaluate", old, "--text", "sad", status=2).err


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_span_needs_its_slot_and_both_ends(suffix, evaluate):
    true = [spans(("time", 3, 6), ("day", 6, 11)), spans(("time", 3, 6)), []]
    predicted = [spans(("time", 3, 6), ("day", 7, 11)), spans(("time", 3, 4)), spans(("day", 0, 2))]
    name = table(f"a.{suffix}", text=["at 5pm today"] * 3, slots=true, predicted_slots=predicted)
    found = evaluate(name, "--html", "a.html")
    expected = {"span_f1": 4 / 7, "precision": 2 / 4, "recall": 2 / 3, "exact_match": 1 / 3}
    assert values(found) == pytest.approx(expected)
    assert values(found, "day") == pytest.approx({"precision": 0.5, "recall": 1, "f1": 2 / 3})
    assert "time: 5pm" in Path("a.html").read_text()


def test_the_test_of_two_taggers_is_exact_on_few_rows(evaluate):
    true = [spans(("time", 0, 1))] * 20
    name = table("a.jsonl", gold=true, old=true, new=[[]] * 7 + true[7:])
    [row] = evaluate(name, "--predicted", "old", "--predicted", "new").json["comparisons"]
    assert row["difference"] == pytest.approx(26 / 33 - 1)
    assert (row["p"], row["verdict"], row["broken"]) == (2 / 2**7, "worse", 7)


def test_trees_are_compared_with_the_intent_and_tags_that_predict_writes(evaluate):
    tags = [["O", "B-SL_TIME"], ["O", "O"], ["O", "B-SL_TIME"]]
    columns = {"text": ["go now"] * 3, "tree": ["[IN:GO go [SL:TIME now ] ]"] * 3}
    found = values(
        evaluate(table("a.csv", **columns, intent=["IN_GO", "IN_GO", "IN_A"], tags=tags))
    )
    assert (found["exact_match"], found["accuracy"]) == (1 / 3, 2 / 3)


def test_the_page_holds_the_confusion_matrix_with_labels_as_text(cli):
    odd = "<b>$x$</b>"
    name = table("a.csv", gold=[odd] * 5 + ["b"], pred=[odd] * 2 + ["b"] * 4)
    assert "most confused pairs" in cli("nlu", "evaluate", name, "--html", "a.html").out
    page = Path("a.html").read_text()
    assert "<td>1. &lt;b&gt;$x$&lt;/b&gt;</td><td>2</td><td>3</td>" in page
    assert "<td>2. b</td><td></td><td>1</td>" in page
    assert 'alt="pred: confusion matrix"' in page
    assert "<b>" not in page
    assert 'href="#section-3"' not in page
