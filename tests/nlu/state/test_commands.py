import json
from pathlib import Path

import pytest
from support.state_dialogues import errands, log, save

from sayso.nlu.data import benchmark, multiwoz

LIVE = {"chat": {"log": [{"text": "we shop on six"}, {"text": "question"}, {"text": "it opens"}]}}


@pytest.fixture
def train(cli, tiny):
    def run(data, *flags, status=0):
        encoder = ("--model_name_or_path", tiny.encoder, "--learning_rate", 5e-3)
        return cli("nlu", "train", data, "-o", "model", *encoder, *flags, status=status)

    return run


def test_a_teams_dialogues_train_a_model_that_tracks_a_live_one(cli, train):
    data = save("train_dials.json", errands(32, seed=0))
    held_out = save("test_dials.json", errands(6, seed=1))
    [scored] = train(data, "--num_epochs", 14, "--test_data_path", held_out, "--json").results
    assert (scored["statistic"], scored["value"]) == ("joint_goal_accuracy", 1)
    cli("nlu", "predict", "model", save("live.json", LIVE), "-o", "states.jsonl")
    assert json.loads(Path("states.jsonl").read_text().splitlines()[1]) == {
        "dialogue": "chat.json",
        "turn": 1,
        "text": "it opens",
        "state": {"shop-book_day": "six", "shop-open": "true"},
        "gates": {"shop-open": "true"},
    }


def test_a_folder_of_format_1_still_tracks(cli):
    """Never regenerate it: add a folder for a new format."""
    folder = Path(__file__).parents[2] / "fixtures" / "format_1" / "nlu" / "state"
    cli("nlu", "predict", folder, save("live.json", LIVE), "-o", "states.jsonl")
    last = json.loads(Path("states.jsonl").read_text().splitlines()[-1])
    assert last["state"] == {"shop-book_day": "six", "shop-open": "true"}


def test_predict_refuses_what_is_not_dialogues_and_keeps_its_input(cli, train):
    train(save("train_dials.json", errands(2, seed=0)), "--num_epochs", 1)
    Path("table.csv").write_text("text\nhello\n")
    for file in ("table.csv", "absent.json", save("none.json", {}), save("list.json", [1])):
        assert file in cli("nlu", "predict", "model", file, "-o", "out.csv", status=2).err
    cli("nlu", "predict", "model", save("live.json", LIVE), "-o", "live.json", status=2)
    assert json.loads(Path("live.json").read_text()) == LIVE


def test_the_two_flags_reach_the_model(train):
    train(
        save("a_dials.json", errands(2, seed=0)), "--num_epochs", 1, "--history", 2, "--leak_labels"
    )
    options = json.loads(Path("model/nlu.json").read_text())["options"]
    assert (options["history"], options["leak_labels"]) == (2, True)


def test_turns_with_no_state_are_not_trained_on(train):
    assert "No dialogue has a state" in train(save("a_dials.json", LIVE), status=2).err
    mixed = save("b_dials.json", LIVE | errands(2, seed=0))
    assert "Left out 2 closing user turns" in train(mixed, "--num_epochs", 1).err


def test_multiwoz_goes_from_training_to_a_scored_submission(cli, train, shared_data, monkeypatch):
    slots = [f"{domain}-name" for domain in ("attraction", "hotel", "restaurant", "taxi", "train")]
    said = log(("", {}, "the cat", {"hotel-name": "cat"}), start=slots)
    few = multiwoz.dialogues({"SNG0073.json": said})
    splits = dict.fromkeys(("train", "validation", "test"), few)
    monkeypatch.setattr(benchmark, "load_splits", lambda name: splits)
    monkeypatch.setattr(benchmark, "load_split", lambda name, split: few)
    train("multiwoz", "--num_epochs", 40, "--patience", 40)
    cli("nlu", "submit", "model", "-o", "submission.json")
    [record] = json.loads(Path("submission.json").read_text())["multiwoz"]
    assert len(record) == 1 + 30 * 10
    assert record["slot_prediction_hotel-name"] == record["slot_groundtruth_hotel-name"] == "cat"
    scored = cli("nlu", "evaluate", "submission.json", "--json").json
    assert scored["result"][0]["test_split"]["MultiWOZ (Joint Goal Acc)"] == 100
