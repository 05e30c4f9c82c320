"""Scores to analyse, whether a column held them or a metric computed them."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sayso.metrics.base import Metric, declaration, has_corpus_score
from sayso.notices import notice
from sayso.scoring.column import ScoreColumn
from sayso.scoring.layout import Layout
from sayso.scoring.requests import StoredScores, metric_behind
from sayso.scoring.selection import Choice
from sayso.scoring.spool import in_blocks
from sayso.stats.arrays import Codes, Flags, Floats
from sayso.stats.bounds import UNBOUNDED, Scale, is_lopsided, scale_of

_BLANK = "blank in the file"


@dataclass(frozen=True)
class Measure:
    label: str
    values: Floats
    """One per row, NaN where there is none. Rows of a system-level metric hold their system's."""
    higher_is_better: bool | None
    signature: str | None = None
    computed: ScoreColumn | None = None
    part: str | None = None
    is_baseline: bool = False
    filled: Flags | None = None
    """The unscored rows that were given the worst score."""
    reasons: Mapping[str, int] = field(default_factory=dict)
    direction_assumed: bool = False
    flag_threshold: float | None = None
    harmless_reasons: Sequence[str] = ()
    range: Scale = UNBOUNDED
    """As declared. In a subset, as all the rows showed it."""
    positions: Codes | None = None
    """In a subset, where its rows are in `computed`."""

    def take(self, rows: Codes) -> "Measure":
        values = self.values[rows]
        positions = rows if self.positions is None else self.positions[rows]
        filled = None if self.filled is None else self.filled[rows]
        unscored = positions[np.isnan(values) | (False if filled is None else filled)].tolist()
        column = self.computed
        reasons = Counter(
            (column.reason(position) or "") if column else _BLANK for position in unscored
        )
        scale = self.range if np.isnan(self.values).all() else scale_of(self.values, self.range)
        return replace(
            self, values=values, filled=filled, reasons=reasons, range=scale, positions=positions
        )

    def cut_rows(self) -> Flags:
        if not self.computed or not self.computed.cut:
            return np.zeros(len(self.values), bool)
        return self.computed.cut_rows()[slice(None) if self.positions is None else self.positions]

    def failed_rows(self) -> Flags:
        """Mark the rows whose call failed. They are neither flagged nor passed."""
        failed, column = np.zeros(len(self.values), bool), self.computed
        if column and column.failures:
            rows = np.flatnonzero(np.isnan(self.values))
            positions = rows if self.positions is None else self.positions[rows]
            failed[rows] = [column.reason(row) in column.failures for row in positions.tolist()]
        return failed

    def is_lopsided(self, values: Floats, scale: Scale) -> bool:
        """Whether these, some of its scores, are like passes and failures."""
        return self.flag_threshold is not None or is_lopsided(values, scale)

    def flagged(self) -> Flags:
        """Mark the rows that score the threshold or worse. An unscored row is never flagged."""
        values, threshold = self.values, self.flag_threshold
        if threshold is None:
            return np.zeros(len(values), bool)
        return values >= threshold if self.higher_is_better is False else values <= threshold

    @property
    def origin(self) -> str:
        return "computed" if self.computed else "column"

    @property
    def per_system(self) -> bool:
        return bool(self.computed and self.computed.metric.level == "system")

    @property
    def oriented(self) -> Floats:
        return -self.values if self.higher_is_better is False else self.values

    @property
    def corpus_column(self) -> ScoreColumn | None:
        """The column that holds the counts, if a system's value is a corpus score."""
        column = self.computed
        if column and not self.part and has_corpus_score(column.metric) and column.has_statistics:
            return column
        return None

    def statistics_in_blocks(self) -> Iterator[Floats]:
        """Yield the counts behind a corpus score, a row each."""
        blocks = self.computed.statistics_in_blocks() if self.computed else iter(())
        if self.positions is None:
            return blocks
        kept, start = [], 0
        for block in blocks:
            first, last = self.positions.searchsorted([start, start + len(block)])
            kept.append(block[self.positions[first:last] - start])
            start += len(block)
        return in_blocks(np.concatenate(kept))

    def corpus_statistics(self) -> tuple[Metric, Floats] | None:
        if column := self.corpus_column:
            return column.metric, np.concatenate(list(self.statistics_in_blocks()))
        return None

    def describe(self) -> dict[str, Any]:
        scored, cut = int((~np.isnan(self.values)).sum()), int(self.cut_rows().sum())
        scored -= 0 if self.filled is None else int(self.filled.sum())
        return {
            **(describe_metric(self.computed.metric) if self.computed else {}),
            "origin": self.origin,
            "signature": self.signature,
            "higher_is_better": self.higher_is_better,
            "flag_threshold": self.flag_threshold,
            "scored": scored,
            "unscored": len(self.values) - scored,
            "cut": self.computed.cut if self.computed and self.per_system else cut,
            "reasons": dict(self.reasons),
            **(self.computed.describe_calls() if self.computed else {}),
        }


def describe_metric(metric: Metric) -> dict[str, Any]:
    declared = ("name", "version", "level", "range", "higher_is_better", "typical", "parts")
    described = {name: getattr(metric, name) for name in (*declared, "fidelity", "fidelity_note")}
    return described | flag_declarations(metric)


def flag_declarations(metric: Metric) -> dict[str, Any]:
    return {name: declaration(metric, name) for name in ("flag_threshold", "harmless_reasons")}


def corpus_scores(metric: Metric, sums: Floats) -> Floats:
    """Compute a corpus score from each column of summed counts."""
    return np.array([metric.corpus_score(counts) for counts in sums.T.tolist()])


def computed_measure(choice: Choice, column: ScoreColumn, layout: Layout) -> Measure:
    values, reasons = column.values(choice.part), Counter(column.reasons)
    for code, system in enumerate(layout.system_names if column.by_system else []):
        score, rows = column.by_system[system], layout.systems == code
        if score.value is None:
            reasons[score.reason or ""] += int((~np.isnan(values[rows])).sum())
        value = score.parts.get(choice.part) if choice.part else score.value
        values[rows] = np.where(np.isnan(values[rows]), np.nan, np.float64(value))
    direction = choice.metric.higher_is_better
    measure = Measure(choice.label, values, direction, column.signature, column, choice.part)
    is_whole = not choice.part and not measure.per_system
    flags = flag_declarations(choice.metric) if is_whole else {}
    declared = UNBOUNDED if choice.part else choice.metric.range
    return replace(measure, reasons=+reasons, range=declared, **flags)


def column_measure(
    stored: StoredScores, values: Floats, described: Mapping[str, Mapping[str, Any]], lower: bool
) -> Measure:
    """Describe a column of scores, by its sidecar's entry or else by its name."""
    column = stored.column
    entry = described.get(column) or described.get(column.rpartition(".")[0], {})
    direction = False if lower else entry.get("higher_is_better", True)
    own = described.get(column, {})
    assumed = not entry and not lower
    if assumed and (metric := metric_behind(column)):
        direction, assumed = metric.higher_is_better, False
    if np.isnan(values).all():
        notice(f"The column {column!r} has no numbers in these rows.")
    blanks = int(np.isnan(values).sum())
    reasons = {_BLANK: blanks} if blanks else {}
    measure = Measure(stored.label, values, direction, entry.get("signature"), reasons=reasons)
    return replace(measure, direction_assumed=assumed, **_stored_declarations(own))


def _stored_declarations(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Read what a sidecar says of a column's scale. An open end is stored as null."""
    threshold, ends = entry.get("flag_threshold"), entry.get("range")
    harmless = entry.get("harmless_reasons")
    ends = ends if isinstance(ends, list) and len(ends) == 2 else UNBOUNDED
    both = zip(ends, UNBOUNDED, strict=True)
    return {
        "flag_threshold": threshold if isinstance(threshold, int | float) else None,
        "harmless_reasons": harmless if isinstance(harmless, list) else (),
        "range": tuple(end if isinstance(end, int | float) else no_end for end, no_end in both),
    }


def warn_if_direction_assumed(measure: Measure) -> None:
    if measure.direction_assumed:
        notice(
            f"{measure.label} is a column with no signature, so higher is taken as better. If "
            f"lower is, add --lower-is-better {shlex.quote(measure.label)}."
        )
