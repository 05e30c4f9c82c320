"""The mean that people would give, or a difference in it, from their labels on a few rows."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sayso.analysis.compare import Comparison, PairedScores, judge
from sayso.analysis.contests import Contest
from sayso.analysis.sampled_labels import Labels
from sayso.analysis.slices import SMALL_SLICE, Slice, by_slice
from sayso.analysis.summary import Result, figures, side_figures
from sayso.errors import InputError
from sayso.notices import notice
from sayso.scoring.measure import Measure
from sayso.scoring.scored import Scored
from sayso.stats.arrays import Codes, Flags, Floats, dense_codes
from sayso.stats.contrast import contrast_p
from sayso.stats.corrected import (
    CorrectedMean,
    blended,
    corrected_difference,
    corrected_mean,
    label_weights,
    useful_share,
)
from sayso.stats.raters import alpha_from_sums, alpha_terms
from sayso.stats.resampling import SIGNIFICANCE
from sayso.stats.significance import holm

_FEWEST_TRUSTED_ITEMS = 10
_SURELY_NOT_CHANCE = 0.001
# A group with this many labels to expect gets none by chance once in a thousand times.
_SURELY_DRAWN = 7


class EstimateInputs(NamedTuple):
    """What is known of some rows."""

    labels: Labels
    scores: Floats
    clusters: Codes
    systems: Codes

    @classmethod
    def of(cls, scored: Scored, measure: Measure, labels: Labels) -> "EstimateInputs":
        if measure.per_system:
            raise InputError(
                f"{measure.label} scores whole systems, so it says nothing of a row's label. Name "
                "a metric that scores rows."
            )
        layout = scored.layout
        return cls(labels, measure.values, layout.clusters.astype(np.intp), layout.systems)

    def take(self, rows: Codes) -> "EstimateInputs":
        labels, scores, clusters, systems = self
        return EstimateInputs(labels.take(rows), scores[rows], clusters[rows], systems[rows])

    def mean(self, *, with_metric: bool = True) -> CorrectedMean:
        labels, scores = self.labels, self.scores if with_metric else None
        return corrected_mean(
            labels.values, scores, self.clusters, labels.probabilities, self.systems, labels.scale
        )

    @property
    def uncorrected(self) -> float:
        scored = self.scores[~np.isnan(self.scores)]
        return float(scored.mean()) if len(scored) else math.nan

    def _differ(self, among: Flags) -> bool:
        """Whether the labelled rows' scores or systems are unlike the other rows'."""
        from scipy.stats import chi2_contingency, rankdata

        is_labelled, scores = self.labels.is_labelled[among], self.scores[among]
        if is_labelled.all() or not is_labelled.any():
            return False
        systems, count = dense_codes(self.systems[among])
        table = [
            np.bincount(systems[flags], minlength=count) for flags in (is_labelled, ~is_labelled)
        ]
        is_uneven = (
            is_labelled.sum() >= 5 * count and chi2_contingency(table)[1] < _SURELY_NOT_CHANCE
        )
        ranks = rankdata(np.nan_to_num(scores, nan=np.inf))
        return (
            is_uneven or contrast_p(ranks, is_labelled, self.clusters[among]) < _SURELY_NOT_CHANCE
        )

    def bias(self) -> str | None:
        """Say why the labels may not stand for these rows."""
        labels = self.labels
        if labels.probabilities is None and self._differ(np.ones(len(self.scores), bool)):
            return (
                "the labelled rows differ from the others in their scores or systems, so they are "
                "no random sample. Draw one with `sayso sample`"
            )
        if labels.probabilities is not None and self._differ(labels.is_sampled):
            return (
                "the sample's rows with no label differ from the others in their scores or "
                "systems. Label the rest"
            )
        systems, _ = dense_codes(self.systems)
        expected = np.bincount(systems) * labels.is_labelled.mean()
        if (expected[np.bincount(systems, labels.is_labelled) == 0] >= _SURELY_DRAWN).any():
            return "one system has no labels, and a metric can favour a system. Draw a new sample"
        return labels.warning


def _caveats(items: int, *sides: EstimateInputs) -> Result:
    if not items:
        return {"reason": "no row here has a label", "warning": None, "biased": False}
    bias = next(filter(None, (side.bias() for side in sides)), None)
    few = f"under {_FEWEST_TRUSTED_ITEMS} independent items have labels, so the interval is rough"
    return {
        "warning": bias or (few if items < _FEWEST_TRUSTED_ITEMS else None),
        "biased": bool(bias),
    }


def _labels_worth(evidence: EstimateInputs, alone: CorrectedMean, corrected: CorrectedMean) -> int:
    """Count the labels on random rows that would give as narrow an interval by themselves."""
    widths = [found.high - found.low for found in (alone.estimate(), corrected.estimate())]
    if not all(width > 0 for width in widths):
        return alone.labelled
    labelled = np.flatnonzero(evidence.labels.is_labelled)
    weights = label_weights(evidence.labels.probabilities, labelled)
    squares = (evidence.labels.values[labelled] - alone.value) ** 2
    # Unequal weights widen the labels' own interval, which is no merit of the metric.
    even = (weights @ squares) / (weights**2 @ squares) if squares.any() else len(labelled)
    return min(round(float(even) * (widths[0] / widths[1]) ** 2), len(evidence.scores))


def estimate_row(
    scored: Scored, measure: Measure, labels: Labels, rows: Codes | None = None
) -> Result:
    """Estimate the mean label of all the rows, or of some from their own labels."""
    rows = np.arange(len(scored)) if rows is None else rows
    evidence = EstimateInputs.of(scored, measure, labels).take(rows)
    corrected, alone = evidence.mean(), evidence.mean(with_metric=False)
    has_flags = measure.flag_threshold is not None and not math.isnan(evidence.uncorrected)
    return {
        **figures(corrected.estimate()),
        **{"n": len(rows), "labelled": corrected.labelled},
        **side_figures(alone.estimate(), "labels_only"),
        "labels_saved": max(_labels_worth(evidence, alone, corrected) - corrected.labelled, 0),
        "uncorrected": evidence.uncorrected,
        **({"flagged": float(measure.flagged()[rows].mean())} if has_flags else {}),
        "unscored": int(np.isnan(evidence.scores).sum()),
        "items": len(np.unique(evidence.clusters)),
        "labelled_items": corrected.labelled_items,
        "items_from": scored.layout.items_from,
        **_caveats(corrected.labelled_items, evidence),
    }


def _with_small_marked(results: list[Result]) -> list[Result]:
    """What counts in a slice is its labels."""
    return [row | {"small_slice": row["labelled_items"] < SMALL_SLICE} for row in results]


def estimates(
    scored: Scored, labels: Labels, slices: Sequence[Slice] = (), *, higher_is_better: bool = True
) -> list[Result]:
    """Estimate for all the rows, each system, and each slice, which is tested against the rest."""
    scored, layout = replace(scored, measures=list(scored.measures)), scored.layout
    several, everything = len(layout.system_names) > 1, np.arange(len(scored))
    only = None if several else layout.system_names[0]

    def row_for(measure: Measure, rows: Codes, system: str | None = only) -> Result:
        names = {"metric": measure.label, "human": labels.name, "system": system}
        return names | estimate_row(scored, measure, labels, rows)

    def against_rest(measure: Measure, rows: Codes) -> Result:
        evidence = EstimateInputs.of(scored, measure, labels)
        rest, own = (evidence.take(side).mean() for side in (np.delete(everything, rows), rows))
        gap = corrected_difference(rest, own)
        test = {"rest": rest.estimate().value, "difference": gap.estimate().value, "p": gap.p()}
        return row_for(measure, rows) | test

    results = []
    for measure in scored.measures:
        results.append(row_for(measure, everything))
        results += [
            row_for(measure, np.flatnonzero(layout.systems == code), name)
            for code, name in enumerate(layout.system_names)
            if several and name is not None
        ]
    sliced = by_slice(
        slices, lambda rows: [against_rest(measure, rows) for measure in scored.measures]
    )
    for row, p in zip(sliced, holm([row["p"] for row in sliced]), strict=True):
        word = "better" if (row["difference"] > 0) == higher_is_better else "worse"
        row |= {"p_adjusted": p, "verdict": word if p < SIGNIFICANCE else "unclear"}
    return results + _with_small_marked(sliced)


def rater_agreement(labels: Labels) -> Result | None:
    """Give Krippendorff's alpha, on the rows that several people labelled."""
    rows = np.flatnonzero(np.bincount(labels.singles.rows) > 1)
    if len(rows) < 2:
        return None
    alpha = alpha_from_sums(alpha_terms(labels.singles.take(rows)).sum(axis=0))
    return {"alpha": float(alpha), "n": len(rows)}


def _difference(old: EstimateInputs, new: EstimateInputs) -> Result:
    without, means = [side.mean(with_metric=False) for side in (old, new)], [old.mean(), new.mean()]
    alone, corrected = corrected_difference(*without), corrected_difference(*means)
    share = useful_share(alone, corrected)
    gap = blended(alone, corrected, share)
    before, after = (blended(*both, share) for both in zip(without, means, strict=True))
    caveats = _caveats(gap.labelled_items, old, new)
    if gap.labelled_items < 2:
        caveats["reason"] = "each side needs labels on at least 2 items"
    return {
        **figures(gap.estimate(), "difference"),
        "p": gap.p(),
        **{"old_value": before.estimate().value, "new_value": after.estimate().value},
        **{"aggregate": "mean", "detectable": math.nan, "n": len(old.scores)},
        "labelled": gap.labelled,
        "old_labelled": before.labelled,
        "new_labelled": after.labelled,
        **side_figures(alone.estimate(), "labels_only"),
        "uncorrected": new.uncorrected - old.uncorrected,
        "old_unscored": int(np.isnan(old.scores).sum()),
        "new_unscored": int(np.isnan(new.scores).sum()),
        # People's labels stand for the unscored rows too.
        "unscored_p": math.nan,
        "items": len(np.unique(old.clusters)),
        "labelled_items": gap.labelled_items,
        **{key: value for key, value in caveats.items() if value is not None},
    }


def compare_corrected(
    scored: Sequence[Scored],
    labels: Sequence[Labels],
    contests: Sequence[Contest],
    *,
    higher_is_better: bool = True,
) -> Comparison:
    """Test whether people would rate the sides differently. Each input has its own `labels`."""
    scored = [replace(side, measures=list(side.measures)) for side in scored]
    scale = min(side.scale[0] for side in labels), max(side.scale[1] for side in labels)
    labels = [replace(side, scale=scale) for side in labels]

    def differences(paired: PairedScores, kept: Codes) -> list[Result]:
        contest, (clusters, items_from) = paired.contest, paired.items()

        def side(own: Scored, index: int, table: int, rows: Codes) -> EstimateInputs:
            evidence = EstimateInputs.of(own, own.measures[index], labels[table]).take(rows[kept])
            return evidence._replace(clusters=clusters[kept].astype(np.intp))

        return [
            {"metric": measure.label, "human": labels[0].name}
            | {"old": contest.old.name, "new": contest.new.name}
            | _difference(
                side(paired.old, index, contest.old.table, paired.pairs.old),
                side(paired.new, index, contest.new.table, paired.pairs.new),
            )
            | {"items_from": items_from, "higher_is_better": higher_is_better}
            for index, measure in enumerate(paired.old.measures)
        ]

    results = []
    for contest in contests:
        paired = PairedScores.of(contest, scored)
        if paired.pairs.pools:
            notice("With --human, samples that have no partner on the other side are left out.")
        results += differences(paired, np.arange(len(paired.pairs.old)))
        results += _with_small_marked(by_slice(contest.slices, partial(differences, paired)))
    biases = [row["warning"] if row["biased"] else None for row in results]
    judge(results)
    for row, bias in zip(results, biases, strict=True):
        row |= {"warning": bias} if bias else {}
    return Comparison(scored, [contest.pairing for contest in contests], results, [])


def judged_by_labels(results: Sequence[Result]) -> list[Result]:
    """Give the gate its rows. What a test can show depends on the items that have labels."""
    if doubted := next((row for row in results if row["biased"] and "slice" not in row), None):
        raise InputError(f"The gate cannot rely on these labels: {doubted['warning']}.")
    return [row | {"metric": row["human"], "items": row["labelled_items"]} for row in results]
