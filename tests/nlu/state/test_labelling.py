import gzip
import json

import pytest
from support.state_dialogues import dialogue, log, save

from sayso.errors import InputError
from sayso.nlu.data import benchmark, multiwoz
from sayso.nlu.data.own import read_examples
from sayso.nlu.examples import Dialogue, Exchange
from sayso.nlu.scoring.state import joint_goal
from sayso.nlu.state.belief import Belief
from sayso.nlu.state.labelling import annotated_states, label
from sayso.nlu.state.records import advance, gold_decisions, leaderboard_records
from sayso.nlu.state.schema import Schema
from sayso.nlu.state.turns import observe

SCHEMA = Schema(
    [
        "taxi-destination",
        "restaurant-book_people",
        "restaurant-area",
        "hotel-name",
        "hotel-area",
        "hotel-book_day",
        "hotel-book_stay",
        "hotel-parking",
        "train-day",
    ],
    {"centre": ["center"], "2": ["two"]},
)


def gates(*turns):
    return [labels.gates for labels in label(dialogue(*turns), SCHEMA)]


def test_the_test_set_gets_the_reference_labels_and_they_decode_to_its_ceiling(shared_data):
    with gzip.open(shared_data / "dialoglue/oracle/multiwoz_test_gold.json.gz") as stream:
        expected = json.load(stream)
    config = multiwoz.config()
    schema, records = Schema(config["slots"], config["label_maps"]), []
    for example in benchmark.load_split("multiwoz", "test"):
        labels, belief = label(example, schema), Belief(schema)
        assert [{"state": t.state, "gate": t.gates} for t in labels] == expected.pop(example.id)
        turns = zip(observe(example, schema.slots), map(gold_decisions, labels), strict=True)
        records += leaderboard_records(example, [advance(belief, *turn) for turn in turns], schema)
    assert not expected
    assert len(records) == 7372
    # The reference decoder gives 0.8490. It works on word pieces, and this one on words.
    assert joint_goal(records, schema) == pytest.approx(0.849, abs=0.001)


def test_a_copied_value_is_its_last_mention_or_a_variant():
    changes = {"hotel-area": "centre", "hotel-book_stay": "2"}
    [labels] = label(dialogue(("", {}, "Center, yes center, for two", changes)), SCHEMA)
    assert labels.spans == {"hotel-area": (3, 3), "hotel-book_stay": (6, 6)}
    assert labels.state == changes


def test_the_memory_holds_the_first_value_of_informing_acts():
    acts = {
        "Hotel-Request": [["Area", "north"]],
        "Hotel-Select": [["Name", "?"], ["Name", "The Gonville"], ["Name", "Avalon"]],
        "Booking-Book": [["Day", "Monday"]],
    }
    asked = dialogue(("", {}, "hi", {}), ("The Gonville or Avalon?", acts, "ok", {}))
    first, second = observe(asked, SCHEMA.slots)
    assert not first.memory
    informed = {slot: second.informed(slot) for slot in second.memory}
    assert informed == {"hotel-name": "the gonville", "hotel-book_day": "monday"}
    assert second.system == [None, None, "or", "avalon", "?"]


def test_an_offer_is_informed_and_then_referred_to():
    offer = {"Hotel-Recommend": [["Name", "the Gonville hotel"]]}
    taken = dialogue(
        ("", {}, "a hotel with parking", {"hotel-parking": "yes"}),
        ("The Gonville hotel?", offer, "fine", {"hotel-name": "gonville hotel"}),
        ("Done.", {}, "a taxi to it", {"taxi-destination": "gonville hotel"}),
    )
    labels = label(taken, SCHEMA)
    assert [label.gates for label in labels] == [
        {"hotel-parking": "true"},
        {"hotel-name": "inform"},
        {"taxi-destination": "refer"},
    ]
    assert labels[2].sources == {"taxi-destination": "hotel-name"}


def test_nights_do_not_refer_to_people():
    people = ("", {}, "table for 2", {"restaurant-book_people": "2"})
    assert gates(people, ("", {}, "a couple of nights", {"hotel-book_stay": "2"}))[1] == {}


def test_a_repeated_value_counts_only_while_one_slot_holds_it():
    east, again = ("", {}, "east", {"hotel-area": "east"}), ("", {}, "east", {})
    both = ("", {}, "dinner there", {"restaurant-area": "east"})
    assert gates(east, again, both, again)[1::2] == [{"hotel-area": "copy_value"}, {}]


def test_the_gold_keeps_what_the_annotation_clears_and_what_nobody_said():
    cleared = dialogue(("", {}, "hi", {"hotel-area": "east"}), ("", {}, "no", {"hotel-area": ""}))
    labels = label(cleared, SCHEMA)
    assert [(label.state, label.gates) for label in labels] == [({"hotel-area": "east"}, {})] * 2
    assert annotated_states(cleared, SCHEMA.slots) == [{"hotel-area": "east"}, {}]


def test_the_first_booking_overrides_the_state():
    booked = [{"name": "avalon", "reference": "X1"}, {"name": "other"}]
    state = {"hotel": {"book": {"booked": booked}, "semi": {"name": "not mentioned"}}}
    dialogue = Dialogue("D1.json", (Exchange("", (), "hi", state),))
    assert annotated_states(dialogue, SCHEMA.slots) == [{"hotel-name": "avalon"}]


@pytest.mark.parametrize(
    "state", [{"hotel": []}, {"hotel": {"semi": {"area": 3}}}, {"hotel": {"semi": {"area": None}}}]
)
def test_a_malformed_state_is_named(state):
    with pytest.raises(InputError, match=r"D1\.json, after user turn 1"):
        label(Dialogue("D1.json", (Exchange("", (), "hi", state),)), SCHEMA)


def test_trippys_files_and_convlabs_get_the_same_labels(tmp_path):
    def turns(refusal, acts):
        return log(
            ("", {}, refusal, {"hotel-area": "dontcare"}),
            ("Hello.", {}, "At King's, please.", {"taxi-destination": "king's"}),
            ("Try Avalon.", acts, "OK.", {"hotel-name": "avalon"}),
        )

    offer = {"Hotel-Recommend": [["Name", "Avalon"]]}
    (tmp_path / "trippy").mkdir()
    save("trippy/dialogue_acts.json", {"D1": {"1": "No Annotation", "2": offer}})
    files = (
        save("trippy/val_dials.json", {"D1.json": turns("I don't mind.", {})}),
        save("val.json", {"D1": turns("I do n't mind .", offer)}),
    )
    trippy, convlab = (read_examples(file, "state")[1][0] for file in files)
    assert label(trippy, SCHEMA) == label(convlab, SCHEMA)
    assert observe(trippy, SCHEMA.slots) == observe(convlab, SCHEMA.slots)
    assert label(trippy, SCHEMA)[2].gates == {"hotel-name": "inform"}
