"""Accuracy and the F1 scores, as fractions."""

from collections.abc import Collection, Sequence

import numpy as np

from sayso.nlu.examples import SlotSpan
from sayso.nlu.scoring.tally import Tally, share
from sayso.stats.arrays import Floats, ratio

_LEADERBOARD_EPSILON = 1e-5
Spans = Sequence[Collection[SlotSpan]]
Entries = Sequence[Sequence[str]]


def matches(predicted: Sequence[object], true: Sequence[object]) -> Tally:
    return share([[given == other] for given, other in zip(predicted, true, strict=True)])


def micro_f1(sums: Floats) -> Floats:
    """Take counts of hits, then predictions, then true items, each for every label."""
    hits, predicted, true = (part.sum(axis=0) for part in np.split(sums, 3))
    return ratio(2 * hits, predicted + true)


def macro_f1(sums: Floats) -> Floats:
    """Average over the labels that are predicted or true at least once, as scikit-learn does."""
    hits, predicted, true = np.split(sums, 3)
    each = ratio(2 * hits, predicted + true)
    return ratio(np.nansum(each, axis=0), (predicted + true > 0).sum(axis=0))


def span_tally(predicted: Spans, true: Spans, slots: Sequence[str] | None = None) -> Tally:
    """Count a span as a hit only if its slot and both its ends are right, for `micro_f1`."""
    slots = slots or sorted({span.slot for spans in (*predicted, *true) for span in spans})
    column = {slot: index for index, slot in enumerate(slots)}
    marks = [
        [
            part * len(slots) + column[span.slot]
            for part, spans in enumerate((found & wanted, found, wanted))
            for span in spans
        ]
        for found, wanted in zip(map(set, predicted), map(set, true), strict=True)
    ]
    return Tally.of(marks, 3 * len(slots), micro_f1)


def span_f1(predicted: Spans, true: Spans) -> float:
    """NaN if neither side has a span."""
    return span_tally(predicted, true).value


def _leaderboard_f1(sums: Floats) -> Floats:
    hits, predicted, true = np.split(sums, 3)
    precision = hits / (predicted + _LEADERBOARD_EPSILON)
    recall = hits / (true + _LEADERBOARD_EPSILON)
    each = 2 * precision * recall / (precision + recall + _LEADERBOARD_EPSILON)
    return ratio(each.sum(axis=0), len(each))


def leaderboard_slot_tally(predicted: Entries, gold: Entries) -> Tally:
    """Count utterances for each slot of the gold, quirks included: `date` collects `visit_date`."""
    slots = sorted({span.rpartition(":")[0] for entry in gold for span in entry})
    marks: list[list[int]] = []
    for entries in zip(predicted, gold, strict=True):
        marks.append([])
        for index, slot in enumerate(slots if any(entries) else ()):
            found, wanted = ([span for span in entry if slot in span] for entry in entries)
            counted = (found and found == wanted, found, wanted)
            marks[-1] += [part * len(slots) + index for part in range(3) if counted[part]]
    return Tally.of(marks, 3 * len(slots), _leaderboard_f1)


def leaderboard_slot_f1(predicted: Entries, gold: Entries) -> float:
    return leaderboard_slot_tally(predicted, gold).value
