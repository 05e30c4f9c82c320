"""Whether a new version is really better than an old one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sayso.analysis.agreement import texts_of
from sayso.analysis.contests import Contest
from sayso.analysis.difference import Paired, paired_difference
from sayso.analysis.pairing import Pairs
from sayso.analysis.slices import by_slice, slice_name
from sayso.analysis.summary import Result
from sayso.analysis.trend import trend_of
from sayso.errors import InputError
from sayso.metrics.signature import Signature
from sayso.notices import counted, notice
from sayso.scoring.measure import Measure, warn_if_direction_assumed
from sayso.scoring.requests import corpus_metric_behind
from sayso.scoring.scored import Scored
from sayso.stats.arrays import Codes, real_change
from sayso.stats.resampling import SIGNIFICANCE, Resampling, can_be_significant, smallest_p
from sayso.stats.significance import corrected_away, holm

_WORST_SHOWN = 5
_OTHER_METRIC = "Name a metric that scores rows and has a direction."
_MORE_ITEMS = (
    "Add items, or name independent ones with --map item=COLUMN. Without --fail-if-worse, the "
    "figures are shown."
)


@dataclass
class Comparison:
    scored: Sequence[Scored]
    """For each input, in the order asked for."""
    pairings: list[Result]
    results: list[Result]
    worst_rows: list[Result]
    trend: Sequence[Result] = ()
    failures: list[str] | None = None
    """Why the gate failed. None if there was no gate."""


class _Loss(NamedTuple):
    """A pair that got worse. Each side is an input's number and a row's position in it."""

    figures: Result
    old: tuple[int, int]
    new: tuple[int, int]


@dataclass(frozen=True)
class PairedScores:
    """A contest's scores, in the order of its pairs."""

    contest: Contest
    old: Scored
    new: Scored
    pairs: Pairs
    """Positions in `old` and `new`."""

    @classmethod
    def of(cls, contest: Contest, scored: Sequence[Scored]) -> "PairedScores":
        old, new = scored[contest.old.table], scored[contest.new.table]
        return cls(contest, old, new, contest.pairs.among(old.rows.positions, new.rows.positions))

    def take(self, kept: Codes) -> "PairedScores":
        """Keep some pairs. A system-level score does not hold for a part of the rows."""
        old, new = (
            replace(side, measures=[measure for measure in side.measures if not measure.per_system])
            for side in (self.old, self.new)
        )
        return PairedScores(self.contest, old, new, self.pairs.take(kept))

    def items(self) -> tuple[Codes, str | None]:
        """Give each pair's item, and the columns that decided. Either side can show two alike."""
        return min(
            (self.old.layout.clusters[self.pairs.old], self.old.layout.items_from),
            (self.new.layout.clusters[self.pairs.new], self.new.layout.items_from),
            key=lambda side: len(np.unique(side[0])),
        )

    def __iter__(self) -> Iterator[tuple[Result, Paired, Paired]]:
        """Yield each measure's names and its two sides. The old side has the direction."""
        pairs = self.pairs
        old_pools, new_pools = ([(pool[0], pool[side]) for pool in pairs.pools] for side in (1, 2))
        for before, after in zip(self.old.measures, self.new.measures, strict=True):
            if self.contest.old.table != self.contest.new.table:
                check_signatures(before, after)
            # A signed side knows the direction better than a bare column does.
            knowing = before if before.signature else after
            warn_if_direction_assumed(knowing)
            before = replace(before, higher_is_better=knowing.higher_is_better)
            names = {"old": self.contest.old.name, "new": self.contest.new.name}
            sides = Paired(before, pairs.old, old_pools), Paired(after, pairs.new, new_pools)
            yield {"metric": before.label, **names}, *sides


def compare_scored(
    scored: Sequence[Scored], contests: Sequence[Contest], resampling: Resampling
) -> Comparison:
    """Test every measure in every contest and slice, corrected for the number of tests."""
    scored = [replace(side, measures=list(side.measures)) for side in scored]
    tests = sum(1 + len(contest.slices) for contest in contests)
    tests *= sum(not measure.per_system for measure in scored[0].measures)
    results, worst = list[Result](), list[_Loss]()
    for contest in contests:
        paired = PairedScores.of(contest, scored)
        results += differences(paired, resampling, tests)
        results += by_slice(contest.slices, partial(_within, paired, resampling, tests))
        worst += _losses(paired)
    judge(results)
    pairings = [contest.pairing for contest in contests]
    trend = trend_of(scored, resampling)
    return Comparison(scored, pairings, results, _with_texts(worst, scored), trend)


def _within(paired: PairedScores, resampling: Resampling, tests: int, kept: Codes) -> list[Result]:
    return differences(paired.take(kept), resampling, tests)


def check_signatures(old: Measure, new: Measure) -> None:
    if not old.signature or not new.signature:
        notice(f"{old.label} has no signature to read, so check that both sides were scored alike.")
    elif old.signature != new.signature:
        difference = Signature.parse(old.signature).difference(Signature.parse(new.signature))
        raise InputError(
            f"{old.label} was scored under different signatures, so the numbers do not compare: "
            f"{difference}. Score both the same way."
        )


def differences(paired: PairedScores, resampling: Resampling, tests: int) -> list[Result]:
    clusters, items_from = paired.items()
    results = []
    for names, old, new in paired:
        figures = paired_difference(old, new, clusters, resampling, tests)
        basis = {"items_from": items_from, "higher_is_better": old.measure.higher_is_better}
        results.append(names | figures | basis)
        if figures["aggregate"] == "mean" and (name := corpus_metric_behind(names["metric"])):
            notice(
                f"{names['metric']} comes from a column, so the means of its rows are compared. "
                f"For corpus scores, ask for {name}:as=NEW_NAME."
            )
    return results


def _losses(paired: PairedScores) -> Iterator[_Loss]:
    contest, pairs = paired.contest, paired.pairs
    for names, old, new in paired:
        if (direction := old.measure.higher_is_better) is None or old.measure.per_system:
            continue
        was, now = old.measure.values[pairs.old], new.measure.values[pairs.new]
        loss = np.nan_to_num(real_change(was, now)) * (-1 if direction else 1)
        for index in np.argsort(-loss, kind="stable")[:_WORST_SHOWN]:
            if loss[index] > 0:
                places = (
                    (contest.old.table, pairs.old[index]),
                    (contest.new.table, pairs.new[index]),
                )
                yield _Loss(names | {"old_value": was[index], "new_value": now[index]}, *places)


def _with_texts(losses: Sequence[_Loss], scored: Sequence[Scored]) -> list[Result]:
    """Read the rows' texts, in one pass over each input."""
    places = [place for loss in losses for place in (loss.old, loss.new)]
    entries = {
        (table, row): entry
        for table, side in enumerate(scored)
        for row, entry in side.rows.entries_at(
            [row for number, row in places if number == table]
        ).items()
    }
    return [
        figures | texts_of(entries[new]) | {"old_response": entries[old].record.response}
        for figures, old, new in losses
    ]


def judge(results: Sequence[Result]) -> None:
    tested = [row for row in results if not math.isnan(row["p"])]
    if tested and not can_be_significant(most := max(row["items"] for row in tested), len(tested)):
        notice(
            f"With only {counted(most, 'independent item')}, no difference can be significant: "
            "every verdict is unclear."
        )
    for row, p in zip(results, holm([row["p"] for row in results]), strict=True):
        row["p_adjusted"], row["verdict"] = p, "unclear"
        if row["higher_is_better"] is None:
            row.setdefault("reason", "neither more nor less of this is better")
        elif p < SIGNIFICANCE:
            row["verdict"] = (
                "better" if (row["difference"] > 0) == row["higher_is_better"] else "worse"
            )
        elif row["p"] < SIGNIFICANCE:
            row["warning"] = corrected_away(len(tested))


def why_unjudged(results: Sequence[Result]) -> list[str | None]:
    """Say why each result could not have failed a gate, even with every item worse."""
    p_values = [row["p"] for row in results]

    def why(index: int, row: Result) -> str | None:
        if "reason" in row:
            return str(row["reason"])
        least = smallest_p(row["items"])
        is_enough = least * len(results) < SIGNIFICANCE
        if (
            is_enough
            or holm([*p_values[:index], least, *p_values[index + 1 :]])[index] < SIGNIFICANCE
        ):
            return None
        return (
            f"with {counted(row['items'], 'independent item')} in {counted(row['n'], 'pair')}, "
            "no loss could be significant"
        )

    return [why(*both) for both in enumerate(results)]


def gate_failures(results: Sequence[Result], margin: float) -> list[str]:
    failures = []
    for row, unscored_p in zip(results, holm([row["unscored_p"] for row in results]), strict=True):
        where = f" where {slice_name(row)}" if "slice" in row else ""
        if row["verdict"] == "worse" and abs(row["difference"]) > margin * (1 + 1e-9):
            failures.append(
                f"{row['new']} is worse on {row['metric']} by {abs(row['difference']):.3g}{where}"
            )
        if unscored_p < SIGNIFICANCE and row["new_unscored"] > row["old_unscored"]:
            failures.append(
                f"{row['new']} leaves {row['new_unscored']} rows unscored on {row['metric']}, "
                f"against {row['old_unscored']}{where}"
            )
    unjudged = why_unjudged(results)
    judged = {row["new"] for row, why in zip(results, unjudged, strict=True) if not why}
    for row, why in zip(results, unjudged, strict=True):
        if not failures and row["new"] not in judged:
            remedy = _MORE_ITEMS if "reason" not in row else _OTHER_METRIC
            raise InputError(
                f"The gate has nothing to test in {row['new']}, so it neither passes nor fails "
                f"({row['metric']}: {why}). {remedy}"
            )
        if why and "slice" not in row:
            notice(f"The gate does not judge the scores of {row['metric']}: {why}.")
    return failures
