from dataclasses import replace

import pytest
import torch
from support.nlu_tasks import new_run
from support.state_dialogues import dialogue, errands

from sayso.errors import InputError
from sayso.models.hardware import Hardware
from sayso.models.locate import locate
from sayso.nlu.data import multiwoz
from sayso.nlu.models.encoder import TrainableEncoder
from sayso.nlu.state.model import StateTracker
from sayso.notices import collecting

TRAIN = multiwoz.dialogues(errands(32, seed=0))
UNSEEN = multiwoz.dialogues(errands(12, seed=1))


def trained(tiny, examples=TRAIN, **given):
    given = {"model_name_or_path": tiny.encoder, "learning_rate": 5e-3, "num_epochs": 1} | given
    options = StateTracker.recipe(examples, given)
    torch.manual_seed(0)
    encoder = TrainableEncoder(locate(tiny.encoder), options, Hardware("cpu"))
    model = StateTracker(encoder, options, StateTracker.labels_of(examples))
    model.learn(examples, [], new_run(options))
    return model.eval()


@pytest.fixture(scope="module")
def model(tiny):
    return trained(tiny, num_epochs=14)


def with_states(dialogues, change):
    return [
        replace(
            dialogue, exchanges=tuple(replace(e, metadata=change(e)) for e in dialogue.exchanges)
        )
        for dialogue in dialogues
    ]


def test_it_learns_every_gate(model):
    assert model.figure(UNSEEN) == ("joint_goal_accuracy", 1.0)
    used = {gate for row in model.predictions(UNSEEN) for gate in row["gates"].values()}
    assert used == {"copy_value", "inform", "refer", "dontcare", "true", "false"}


def test_values_come_from_the_user_the_acts_and_another_slot(model):
    offer = {"Shop-Recommend": [["Name", "Never Seen"]]}
    asked = dialogue(
        ("", {}, "we shop on nine", {}),
        ("never seen is open", offer, "yes", {}),
        ("what", {}, "a train and it", {}),
    )
    state = {"shop-book_day": "nine", "shop-name": "never seen", "train-day": "nine"}
    assert model.predictions([asked])[-1]["state"] == state
    record = model.submission([asked])[1]
    assert record["guid"] == ["test", "D1.json", "1"]
    assert record["class_prediction_shop-name"] == 6
    assert record["slot_prediction_shop-name"] == "§§never seen"


@pytest.mark.parametrize(
    "state", [{}, {"shop": {"semi": {"name": "dog"}}, "train": {"semi": {"day": "six"}}}]
)
def test_predictions_do_not_depend_on_the_gold(model, state):
    def fields(dialogues, *, predicted):
        return [
            {key: value for key, value in record.items() if ("_prediction_" in key) == predicted}
            for record in model.submission(dialogues)
        ]

    altered = with_states(UNSEEN, lambda _: state)
    assert fields(altered, predicted=False) != fields(UNSEEN, predicted=False)
    assert fields(altered, predicted=True) == fields(UNSEEN, predicted=True)


def test_tracking_never_reads_the_state(model):
    unreadable = with_states(UNSEEN, lambda _: None)
    assert model.predictions(unreadable) == model.predictions(UNSEEN)


def test_a_turn_depends_on_neither_later_turns_nor_other_dialogues(model):
    together = model.track(UNSEEN)
    for example, turns in zip(UNSEEN[:4], together, strict=False):
        assert model.track([replace(example, exchanges=example.exchanges[:2])]) == [turns[:2]]


def test_empty_and_overlong_turns_are_tracked(model):
    odd = dialogue(("", {}, "", {}), ("", {}, "rain " * 200, {}))
    with collecting() as notices:
        turns, none = model.track([odd, replace(odd, exchanges=())])
    assert (len(turns), none) == (2, [])
    assert "copy_value" not in [decision.gate for decision in turns[0].decisions.values()]
    assert "No system turn has acts" in notices[0]
    assert "Cut 1 user turn to fit 128 tokens" in notices[1]


def test_only_the_leak_solves_a_task_whose_answer_is_in_the_gold_alone(tiny):
    offer = ("cat is open", {"Shop-Recommend": [["Name", "cat"]]}, "what")
    twins = [
        dialogue(("", {}, "shop", {"shop-name": ""}), (*offer, {"shop-name": name}))
        for name in ("cat", "")
    ]
    honest, leaking = (
        trained(tiny, twins * 4, num_epochs=20, leak_labels=leak) for leak in (False, True)
    )
    assert honest.figure(twins)[1] == 0.75
    with collecting() as notices:
        assert leaking.figure(twins)[1] == 1
    assert "--leak_labels" in notices[0]
    with pytest.raises(InputError, match="no annotated state"):
        leaking.track(with_states(twins, lambda _: {}))


def test_only_history_solves_a_task_whose_answer_is_a_turn_back(tiny):
    twins = [
        dialogue(("", {}, word, {"shop-open": ""}), ("what", {}, "it is", {"shop-open": value}))
        for word, value in (("cat", "true"), ("dog", "false"))
    ]
    figures = [trained(tiny, twins * 4, num_epochs=30, history=n).figure(twins)[1] for n in (0, 1)]
    assert figures[0] <= 0.75
    assert figures[1] == 1


@pytest.mark.parametrize("option", ["mlm_pre", "mlm_during"])
def test_mlm_trains_the_trackers_own_encoder(tiny, option):
    plain, other = (trained(tiny, TRAIN[:4], num_epochs=2, **{option: on}) for on in (False, True))
    weights = [next(model.encoder.layers[-1].parameters()) for model in (plain, other)]
    assert not torch.allclose(*weights, atol=1e-3)


def test_multiwoz_gets_its_thirty_slots_and_other_dialogues_their_own(shared_data):
    domains = ("attraction", "hotel", "restaurant", "taxi", "train", "bus")
    city = dialogue(("", {}, "hi", {f"{domain}-name": "" for domain in domains}))
    assert len(StateTracker.labels_of([city])["slots"]) == 30
    own = ["shop-book_day", "shop-name", "shop-open", "train-day"]
    assert StateTracker.labels_of(TRAIN) == {"slots": own, "variants": {}, "respell": True}
    with pytest.raises(InputError, match="No dialogue has a state"):
        StateTracker.labels_of(with_states(TRAIN, lambda _: {}))


@pytest.mark.parametrize(("turns", "epochs"), [(40, 30), (1200, 10), (6628, 2), (56_000, 2)])
def test_a_small_set_gets_more_epochs(turns, epochs):
    assert StateTracker.recipe(TRAIN[:1] * (turns // 4), {}).num_epochs == epochs


def test_values_that_nobody_says_are_reported(tiny):
    odd = dialogue(("", {}, "Cat at 7pm", {"a-name": "CAT", "a-hour": "7 PM", "a-code": "x9"}))
    with collecting() as notices:
        model = trained(tiny, [odd])
    assert notices[0].startswith("33% of the states' new values")
    [record] = model.submission([odd])
    assert (record["slot_groundtruth_a-hour"], record["class_label_id_a-hour"]) == ("19:00", 2)
