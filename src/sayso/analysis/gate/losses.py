"""What NEW lost against OLD: rows, scores, and rows with a score."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sayso.analysis.compare import PairedScores, differences, judge, why_unjudged
from sayso.analysis.contests import Contest
from sayso.analysis.gate.config import Rule
from sayso.analysis.gate.watched import Watched
from sayso.analysis.slices import by_slice
from sayso.analysis.summary import Result
from sayso.scoring.rows import InputRows
from sayso.stats.arrays import Codes
from sayso.stats.resampling import Resampling

_EXAMPLES = 5


class LossTest(NamedTuple):
    rule: Rule
    names: Result
    paired: PairedScores


def row_names(rows: InputRows, positions: Codes) -> list[str]:
    """Name the first few rows as a person would look for them."""
    entries = rows.entries_at(positions[:_EXAMPLES].tolist()).values()
    return [f"id {entry.record.id}" if entry.record.id else entry.row.place for entry in entries]


def missing_finding(contest: Contest, old: InputRows, most: float) -> Result:
    missing = np.setdiff1d(np.arange(len(old)), contest.pairs.old)
    share = len(missing) / len(old)
    return {
        **{"rule": None, "metric": None, "test": "max_missing", "limit": most, "value": share},
        **{"count": len(missing), "n": len(old), "examples": row_names(old, missing)},
        "passed": share <= most + 1e-12,
    }


def loss_tests(rule: Rule, old: Watched, new: Watched, contest: Contest) -> Iterator[LossTest]:
    """Where a threshold matters, count flags: a refusal or a change of style is then no loss."""
    if new.measure.higher_is_better is None or new.measure.per_system:
        return
    has_flags = None not in (old.measure.flag_threshold, new.measure.flag_threshold)
    by_flags = has_flags and (new.is_declared or rule.max_flagged is not None)
    loss_in = rule.loss_in or ("flagged" if by_flags else "mean")
    sides = [side.flagged if loss_in == "flagged" else side.scored for side in (old, new)]
    names = {"test": "loss", "loss_in": loss_in, "limit": rule.margin or 0.0}
    yield LossTest(rule, names, PairedScores.of(contest, sides))
    pairs = contest.pairs
    in_samples = any(new.lost[rows].any() for _, _, rows in pairs.pools)
    if in_samples or (new.lost[pairs.new] > old.lost[pairs.old]).any():
        names = {"test": "loss", "loss_in": "unscored", "limit": rule.max_unscored or 0.0}
        yield LossTest(rule, names, PairedScores.of(contest, [old.unscored, new.unscored]))


def _within(test: LossTest, resampling: Resampling, count: int, kept: Codes) -> list[Result]:
    rows = differences(test.paired.take(kept), resampling, count)
    return [row for row in rows if row["items"] >= test.rule.min_items]


def loss_findings(tests: Sequence[LossTest], resampling: Resampling) -> list[Result]:
    """All rules and slices are corrected together, so more of them give no more false alarms."""
    count, results = sum(1 + len(test.paired.contest.slices) for test in tests), []
    for test in tests:
        rows = differences(test.paired, resampling, count)
        rows += by_slice(test.paired.contest.slices, partial(_within, test, resampling, count))
        results += [{"rule": test.rule.number, **test.names, **row} for row in rows]
    judge(results)
    for row, why in zip(results, why_unjudged(results), strict=True):
        is_loss = row["verdict"] == "worse" and abs(row["difference"]) > row["limit"] * (1 + 1e-9)
        row |= {"passed": None, "reason": why} if why and not is_loss else {"passed": not is_loss}
    return results
