from sayso.nlu.state.belief import FILLED, INFORMED_NOW, Belief, Decision, Value
from sayso.nlu.state.schema import Schema
from sayso.nlu.state.turns import ObservedTurn, Offer

SCHEMA = Schema(["taxi-departure", "taxi-leaveAt", "hotel-name"], {})
TURN = ObservedTurn(["at", "17", ":", "15", "please"], [], {"hotel-name": Offer("avalon", True)})


def test_references_come_last_and_skip_slots_with_no_value():
    belief = Belief(SCHEMA)
    sources = ["taxi-departure", "taxi-leaveAt", "hotel-name"]
    decisions = {
        "taxi-departure": Decision("refer", sources=sources),
        "hotel-name": Decision("inform"),
    }
    assert belief.update(TURN, decisions)["taxi-departure"].sources == ["hotel-name"]
    assert belief.values == dict.fromkeys(decisions, Value("avalon", is_informed=True))


def test_a_gate_with_nothing_to_take_leaves_the_value():
    """An informed value that is empty would match any gold value on the leaderboard."""
    belief = Belief(SCHEMA)
    belief.update(TURN, {"taxi-leaveAt": Decision("copy_value", (1, 3))})
    for empty in (Decision("inform"), Decision("refer", sources=["hotel-name"])):
        assert belief.update(TURN, {"taxi-leaveAt": empty}) == {}
    assert belief.values == {"taxi-leaveAt": Value("17:15")}


def test_features_tell_which_slots_are_filled_and_informed():
    belief = Belief(SCHEMA)
    belief.update(TURN, {"taxi-leaveAt": Decision("dontcare")})
    slots, _ = belief.features(TURN)
    assert slots[:, FILLED].tolist() == [0, 1, 0]
    assert slots[:, INFORMED_NOW].tolist() == [0, 0, 1]
