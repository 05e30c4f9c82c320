"""A tracker's output for each turn, and the leaderboard's form of it."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from sayso.nlu.examples import Dialogue
from sayso.nlu.state.belief import Belief, Decision, Value
from sayso.nlu.state.labelling import TurnLabels, label
from sayso.nlu.state.schema import GATES, INFORMED, Schema
from sayso.nlu.state.turns import ObservedTurn
from sayso.nlu.state.wording import NONE

_KEPT = Decision(NONE)


class Tracked(NamedTuple):
    """Slots whose value or gate is `none` are left out."""

    state: Mapping[str, Value]
    decisions: Mapping[str, Decision]


def advance(belief: Belief, turn: ObservedTurn, decisions: Mapping[str, Decision]) -> Tracked:
    applied = belief.update(turn, decisions)
    return Tracked(dict(belief.values), applied)


def gold_decisions(labels: TurnLabels) -> dict[str, Decision]:
    return {
        slot: Decision(
            gate, labels.spans.get(slot), [labels.sources[slot]] if slot in labels.sources else ()
        )
        for slot, gate in labels.gates.items()
    }


def _numbers(decision: Decision, slots: Sequence[str]) -> tuple[int, int, int, int]:
    """Give the gate, and then positions counted from 1, with 0 for none."""
    first, last = decision.span or (-1, -1)
    source = slots.index(decision.sources[0]) if decision.sources else -1
    return GATES.index(decision.gate), first + 1, last + 1, source + 1


def leaderboard_records(
    dialogue: Dialogue, turns: Sequence[Tracked], schema: Schema
) -> list[dict[str, Any]]:
    """Put the gold beside finished predictions, since the leaderboard reads it from there."""
    records = []
    for number, (turn, labels) in enumerate(zip(turns, label(dialogue, schema), strict=True)):
        record: dict[str, Any] = {"guid": ["test", dialogue.id, str(number)]}
        gold = gold_decisions(labels)
        for slot in schema.slots:
            value = turn.state.get(slot, Value(NONE))
            fields = (
                *_numbers(turn.decisions.get(slot, _KEPT), schema.slots),
                *_numbers(gold.get(slot, _KEPT), schema.slots),
                INFORMED * value.is_informed + value.text,
                labels.state.get(slot, NONE),
            )
            record.update(zip(_keys(slot), fields, strict=True))
        records.append(record)
    return records


@cache
def _keys(slot: str) -> list[str]:
    predicted = ("class_prediction", "start_prediction", "end_prediction", "refer_prediction")
    gold = ("class_label_id", "start_pos", "end_pos", "refer_id")
    return [f"{name}_{slot}" for name in (*predicted, *gold, "slot_prediction", "slot_groundtruth")]
