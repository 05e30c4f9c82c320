"""Which rows people should label, and how many."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sayso.analysis.estimate import EstimateInputs
from sayso.analysis.slices import Slice
from sayso.stats.arrays import Codes, Floats
from sayso.stats.corrected import Z_95, label_weights
from sayso.stats.prediction import predict_labels
from sayso.stats.sampling import (
    BLIND_RISK,
    INFORMED_RISK,
    draw,
    draw_whole_items,
    guessed_labels,
    inclusion_probabilities,
    priorities,
    topped_up,
    with_small_slices_raised,
)

_FEWEST_INFORMING = 30


class Selection(NamedTuple):
    rows: Codes
    """The earlier sample's rows, then the new ones. A rater who stops early leaves random rows."""
    probabilities: Floats
    added: int


def _is_informed(evidence: EstimateInputs) -> bool:
    return len(np.unique(evidence.clusters[evidence.labels.is_labelled])) >= _FEWEST_INFORMING


def _priority(evidence: EstimateInputs) -> Floats:
    if not _is_informed(evidence):
        return priorities(guessed_labels(evidence.scores), BLIND_RISK)
    labels, (low, high) = evidence.labels, evidence.labels.scale
    weights = label_weights(labels.probabilities, np.flatnonzero(labels.is_labelled))
    expected = evidence.mean().value + predict_labels(labels.values, weights, *evidence[1:]).fitted
    return priorities((expected - low) / (high - low), INFORMED_RISK)


def _slice_codes(slices: Sequence[Slice], size: int) -> list[Codes]:
    """Give each row one value of each column. Of its several tags, the rarest counts."""
    codes = {part.column: np.zeros(size, np.intp) for part in slices}
    for code, part in enumerate(sorted(slices, key=lambda part: -len(part.rows))):
        codes[part.column][part.rows] = code
    return list(codes.values())


def select(
    evidence: EstimateInputs,
    size: int,
    slices: Sequence[Slice],
    seed: int,
    whole: Codes | None = None,
) -> Selection:
    """Add rows to the sample that `evidence` has so far. Rows with one `whole` code go together."""
    labels, count = evidence.labels, len(evidence.scores)
    generator = np.random.default_rng([seed, int(labels.is_sampled.sum())])
    earlier = generator.permutation(np.flatnonzero(labels.is_sampled))
    left = np.flatnonzero(~labels.is_sampled)
    even = np.full(len(earlier), len(earlier) / count)
    before = even if labels.probabilities is None else labels.probabilities[earlier]
    if not (size := min(size, len(left))):
        return Selection(earlier, before, 0)
    codes = [column_codes[left] for column_codes in _slice_codes(slices, count)]
    priority = with_small_slices_raised(_priority(evidence)[left], codes, size)
    if whole is None:
        strata = np.unique([0 * left, *codes], axis=1, return_inverse=True)[1].ravel()
        chances = inclusion_probabilities(priority, size)
        chosen = draw(chances, evidence.scores[left], evidence.clusters[left], strata, generator)
        chances = chances[chosen]
    else:
        chosen, chances = draw_whole_items(
            priority, size, evidence.scores[left], whole[left], generator
        )
    probabilities = np.minimum(np.concatenate(topped_up(before, chances, count)), 1)
    return Selection(np.concatenate([earlier, left[chosen]]), probabilities, len(chosen))


class Forecast(NamedTuple):
    """With n labels, an estimate's variance is about `of_log + of_labels / n`."""

    of_log: float
    of_labels: float
    unseen: float
    """Over n, the least margin that allows for labels of a kind that was not seen."""
    rows: int
    from_labels: bool
    """If not, it is for the worst case: a useless metric, and labels split between the ends."""

    def margin(self, labels: int) -> float:
        return max(Z_95 * math.sqrt(self.of_log + self.of_labels / labels), self.unseen / labels)

    def labels_for(self, margin: float) -> int | None:
        """Return None if even labelling every row would not do."""
        if self.margin(self.rows) > margin:
            return None
        room = (margin / Z_95) ** 2 - self.of_log
        needed = max(self.of_labels / room if self.of_labels else 1, self.unseen / margin)
        return min(math.ceil(needed), self.rows)


def forecast(evidence: EstimateInputs) -> Forecast:
    count = len(evidence.scores)
    if _is_informed(evidence):
        mean = evidence.mean()
        of_labels = float(mean.residuals @ mean.residuals)
        of_log = max(float(mean.errors @ mean.errors) - of_labels, 0)
        unseen = sum(room.unseen(Z_95) for room in (*mean.below, *mean.above)) / 2
        return Forecast(of_log, of_labels * mean.labelled, unseen * mean.labelled, count, True)
    # Until there are labels, the scores show how alike an item's rows are.
    deviations = np.nan_to_num(evidence.scores - evidence.uncorrected)
    totals = np.bincount(evidence.clusters, deviations)
    alike = float(totals @ totals / (deviations @ deviations)) if deviations.any() else 1
    variance = (evidence.labels.scale[1] - evidence.labels.scale[0]) ** 2 / 4
    return Forecast(variance * max(alike - 1, 0) / count, variance, 0, count, False)
