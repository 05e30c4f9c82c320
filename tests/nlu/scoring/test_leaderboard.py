"""`sayso nlu evaluate` on submissions."""

import sys
from pathlib import Path

import pytest
from support.dialoglue import oracle, saved, turn_record

from sayso.nlu.examples import Dialogue, Exchange
from sayso.nlu.scoring import measures, state
from sayso.nlu.state.schema import Schema
from sayso.nlu.tasks import TASKS

RIGHT = ["card_arrival"] * 3080


def by_statistic(finished):
    return {row["statistic"]: row for row in finished.results}


@pytest.mark.parametrize("phase", ["full", "few"])
def test_the_reference_submissions_score_as_on_the_leaderboard(phase, cli, shared_data):
    name = f"submission_{phase}.json.gz"
    expected = oracle(shared_data, "oracle/scores.json")[name]
    flags = ["--json", "--resamples", 50, *(["--few"] if phase == "few" else [])]
    found = cli("nlu", "evaluate", shared_data / "dialoglue/oracle" / name, *flags).json
    exactly = {"rel": 0, "abs": 1e-9}
    scores = pytest.approx(expected["result"][0]["test_split"], **exactly)
    assert found["result"] == [{"test_split": scores}]
    assert found["submission_result"] == pytest.approx(expected["submission_result"], **exactly)
    official = [row for row in found["results"] if row["leaderboard"]]
    assert all(row["low"] < row["value"] < row["high"] for row in official)
    for row in official[:-1] if phase == "few" else ():
        runs = [run[TASKS[row["dataset"]].heading] / 100 for run in expected["per_run"]]
        assert row["runs"] == pytest.approx(runs, **exactly)
    rows = {row["statistic"]: row["value"] for row in found["results"]}
    # These submissions carry the true gold.
    assert rows["strict_joint_goal_accuracy"] == pytest.approx(rows["joint_goal_accuracy"])
    turns = expected["multiwoz_turns"]
    assert rows["coverage"] == pytest.approx((sum(turns) / 5 if phase == "few" else turns) / 7372)


def test_a_partial_submission_has_no_average(cli, shared_data):
    saved("a.json", {"banking": RIGHT})
    found = cli("nlu", "evaluate", "a.json", "--json", "--html", "a.html").json
    assert found["result"] == [{"test_split": {"Banking77 (Acc)": pytest.approx(100 / 77)}}]
    assert found["submission_result"] == [None, pytest.approx(100 / 77), *[None] * 6]
    [row] = found["results"]
    assert row["high"] - row["low"] == pytest.approx(
        2 * 1.96 * (76 / 77**2 / 3080) ** 0.5, rel=0.15
    )
    assert "no average" in Path("a.html").read_text()


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ({"banking": RIGHT[1:]}, [], "banking: 3,079 predictions for 3,080 test rows"),
        ({"banking": [*RIGHT, "a"]}, [], "3,081 predictions"),
        ({"banking": [RIGHT] * 4 + [["a"]]}, ["--few"], "banking, run 5: 1 prediction for"),
        ({"banking": [RIGHT] * 4}, ["--few"], "needs 5 runs, and there are 4"),
        ({"banking": [RIGHT] * 5}, [], "add --few"),
        ({"banking": RIGHT}, ["--few"], "leave out --few"),
        ({"banking": [*RIGHT[1:], 7]}, [], "entry 3080: expected an intent's name"),
        ({"banking": RIGHT}, ["--true", "a"], "scored alone"),
        ({"dstc8": [["date"]] * 1813}, [], "entry 1: expected a list of spans"),
        ({"top": [["IN_A", "O"]] * 9042}, [], "entry 1: expected [intent"),
        ({"dstc8_sgd": []}, [], "Did you mean 'dstc8'"),
        ({"hwu": None}, [], "expected a list"),
        ({"multiwoz": []}, [], "no turns"),
        ({"multiwoz": [{"guid": ["test", "a", 0]}]}, [], "entry 1: expected an object with a guid"),
        ({"multiwoz": [{"guid": ["test", "a", "0"]}]}, [], "taxi-leaveAt is missing"),
    ],
)
def test_a_bad_submission_is_named(content, flags, cause, cli, shared_data):
    assert cause in cli("nlu", "evaluate", saved("a.json", content), *flags, status=2).err


@pytest.mark.parametrize(
    ("text", "cause"), [('{"hwu": ["a",', "not valid JSON"), ('{"hwu": [], "hwu": []}', "twice")]
)
def test_broken_json_is_named(text, cause, cli):
    Path("a.json").write_text(text)
    assert cause in cli("nlu", "evaluate", "a.json", status=2).err


def test_without_the_models_extra_only_the_span_figure_is_missing(cli, shared_data, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    saved("a.json", {"dstc8": oracle(shared_data, "gt_test.json")["dstc8"]})
    rows = by_statistic(cli("nlu", "evaluate", "a.json", "--json"))
    assert rows["slot_f1"]["value"] == pytest.approx(0.999994773298, abs=1e-11)
    assert rows["span_f1"]["value"] is None
    assert "[models]" in rows["span_f1"]["reason"]


@pytest.mark.real_models
def test_span_f1_counts_characters_not_the_damaged_gold(cli, shared_data):
    # Row 2 asks for three slots (9 pieces) before "The date is March 14th and the destination
    # is Sacramento. The departure is from Las Vegas." The gold lacks Sacramento and Vegas.
    entries = [[] for _ in range(1813)]
    entries[1] = ["leaving_date:12-14", "to_location:18-19", "from_location:24-26", "city:90-91"]
    rows = by_statistic(cli("nlu", "evaluate", saved("a.json", {"dstc8": entries}), "--json"))
    assert rows["span_f1"]["value"] == pytest.approx(2 * 3 / (4 + 628))
    assert rows["span_f1"]["leaderboard_gold"] < 0.5


def test_slot_f1_matches_slots_by_substring_and_spans_in_order():
    gold = [["date:0-1"], ["visit_date:0-1"], ["date:0-1", "date:2-3"]]
    predicted = [["date:0-1", "other:4-5"], ["visit_date:0-1"], ["date:2-3", "date:0-1"]]
    assert measures.leaderboard_slot_f1(predicted, gold) == pytest.approx((2 / 3 + 1) / 2, abs=1e-4)


@pytest.mark.parametrize(
    ("gold", "gate", "value", "right"),
    [
        ("11:45", 2, "11 : 45", True),
        ("centre", 2, "center", True),
        ("center", 2, "centre", False),
        ("the old inn", 6, "§§ old inn", True),
        ("the old inn", 2, "old inn", False),
        ("the old inn", 5, "§§old inn", True),
        ("none", 6, "§§none", True),
        ("dontcare", 1, "anything", True),
    ],
)
def test_a_value_is_judged_as_trippy_does(gold, gate, value, right):
    records = [
        turn_record("s", "a", 0, {"s": gold}, s=(gate, value)),
        turn_record("s", "a", 1, {"s": gold}),
    ]
    records.append(turn_record("s", "b", 0))
    assert state.joint_goal(records, Schema("s", {"centre": ["center"]})) == (1 + 2 * right) / 3


def test_a_cleared_slot_is_wrong_only_by_the_annotated_states():
    areas = ({"hotel": {"semi": {"area": area}}} for area in ("east", "not mentioned"))
    dialogues = [Dialogue("a", tuple(Exchange("", (), "east", area) for area in areas))]
    slots, said = ["hotel-area"], {"hotel-area": (2, "east")}
    schema = Schema(slots, {})
    turns = [state.read_turn(turn_record(slots, "a", index, **said), slots) for index in range(2)]
    for gold, expected in ((state.derived_gold, True), (state.annotated_gold, False)):
        outcomes = state.strict_outcomes(turns, gold(dialogues, schema), schema)
        assert [right for _, right in outcomes] == [True, expected]


def test_the_strict_figures_are_not_fooled_by_what_fools_the_leaderboard(cli, shared_data):
    slots = oracle(shared_data, "multiwoz/mwoz.config")["slots"]
    gold = oracle(shared_data, "oracle/multiwoz_test_gold.json.gz")["SNG0073.json"]
    said_nothing = turn_record(slots, "SNG0073.json", 0)
    empty = dict.fromkeys(gold[1]["state"], (6, "§§"))
    informed_nothing = turn_record(slots, "SNG0073.json", 1, gold[1]["state"], **empty)
    copied = {slot: (2, value) for slot, value in gold[2]["state"].items()}
    honest = turn_record(slots, "SNG0073.json", 2, gold[2]["state"], **copied)
    unknown = turn_record(slots, "other.json", 0)
    saved("a.json", {"multiwoz": [said_nothing, informed_nothing, honest, honest, unknown]})
    finished = cli("nlu", "evaluate", "a.json", "--json")
    assert {name: row["value"] for name, row in by_statistic(finished).items()} == {
        "joint_goal_accuracy": 1,
        "strict_joint_goal_accuracy": 1 / 3,
        "annotated_joint_goal_accuracy": 1 / 3,
        "coverage": 3 / 7372,
    }
    for words in ("leaves out 2 turns", "in 1 turn, the gold", "also requires the fields"):
        assert words in finished.err
