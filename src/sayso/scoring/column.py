"""One metric's scores for a whole table, in memory that does not grow with it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso.errors import SaysoError
from sayso.metrics.base import Metric, Score
from sayso.metrics.remote import RemoteMetric
from sayso.notices import counted, inform, notice
from sayso.scoring.explanation import Explanation
from sayso.scoring.spool import BLOCK_ROWS, Spool, TextSpool

_REASON, _CUT, _VALUE = range(3)


def possible_columns(label: str, metric: Metric) -> list[str]:
    if metric.level == "system":
        return []
    explained = ["explanation"] if metric.explains else []
    noted = [] if "note" in metric.parts else ["note"]
    suffixes = (*metric.parts, "reason", "cut", *noted, *explained)
    return [label, *(f"{label}.{suffix}" for suffix in suffixes)]


@dataclass
class Spending:
    """What a metric's calls consumed in this run. Cached and duplicate rows consume nothing."""

    cost: float | None = None
    usage: dict[str, float] = field(default_factory=dict)

    def add(self, scores: Iterable[Score]) -> None:
        for score in scores:
            if score.cost is not None:
                self.cost = (self.cost or 0.0) + score.cost
            if score.usage:
                for name, amount in score.usage.items():
                    self.usage[name] = self.usage.get(name, 0) + amount


class ScoreColumn:
    def __init__(
        self,
        label: str,
        metric: Metric,
        signature: str,
        *,
        explain: bool = False,
        spent: Spending | None = None,
    ) -> None:
        self.label, self.metric, self.signature = label, metric, signature
        self._names = [label, *(f"{label}.{part}" for part in metric.parts)]
        self._rows = Spool("d", _VALUE + len(self._names))
        self._statistics: Spool | None = None
        self._widths: set[int] = set()
        self._reason_numbers: dict[str, int] = {}
        self._reason_texts: list[str | None] = [None]
        self._block_start, self._block = 0, list[list[Any]]()
        self.reasons: Counter[str] = Counter()
        self.cut = 0
        self.failures: Counter[str] = Counter()
        """The reasons of the rows that the next run will ask about again."""
        self.spent, self._notes = spent or Spending(), TextSpool()
        self.warnings: Counter[str] = Counter()
        self.explanations: list[Explanation] | None = [] if explain and metric.explains else None
        """One for each row, kept only when asked for."""
        self.by_system: dict[str | None, Score] = {}
        """The scores of a system-level metric, which has none for rows."""

    def append(self, score: Score) -> None:
        self.extend([score])

    def extend(self, scores: Iterable[Score]) -> None:
        numbers: list[Any] = []
        parts = self.metric.parts
        for position, score in enumerate(scores, len(self._rows)):
            reason = self._count_reason(score.reason or "") if score.value is None else 0
            numbers += (reason, score.cut, score.value, *map(score.parts.get, parts))
            if score.value is not None:
                self._widths.add(len(score.statistics))
                if score.statistics:
                    if self._statistics is None:
                        self._statistics = Spool("d", len(score.statistics))
                    self._statistics.append(score.statistics)
            if score.cut:
                self.cut += 1
            if score.warning:
                self.warnings[score.warning] += 1
            if score.failed:
                self.failures[score.reason or ""] += 1
            if score.note:
                self._notes.put(position, str(score.note))
        self._rows.append([math.nan if number is None else number for number in numbers])

    def describe_calls(self) -> dict[str, Any]:
        """Give the failed rows, the cost and the usage, for a metric that can have any."""
        if (
            not isinstance(self.metric, RemoteMetric)
            and self.spent == Spending()
            and not self.failures
        ):
            return {}
        return {"failed": self.failures.total(), "cost": self.spent.cost, "usage": self.spent.usage}

    def announce(self) -> None:
        for warning, rows in self.warnings.items():
            notice(f"{self.label}, {counted(rows, 'row')}: {warning}.")
        if self.failures:
            [(reason, rows)] = self.failures.most_common(1)
            notice(
                f"{self.label} has no score for {counted(self.failures.total(), 'row')}, which the "
                f"next run will ask about again. The reason for {rows:,}: {reason.rstrip('.')}."
            )
        totals = [f"{name} {total:,.10g}" for name, total in self.spent.usage.items()]
        totals += [] if self.spent.cost is None else [f"cost {self.spent.cost:.4g}"]
        if totals:
            inform(f"{self.label} used in this run: {', '.join(totals)}.")

    def _count_reason(self, reason: str) -> int:
        if reason not in self._reason_numbers:
            self._reason_numbers[reason] = len(self._reason_texts)
            self._reason_texts.append(reason)
        self.reasons[reason] += 1
        return self._reason_numbers[reason]

    def values(self, part: str | None = None) -> NDArray[np.float64]:
        """Return a value for each row, with NaN where there is none."""
        return self._rows.column(_VALUE + (1 + self.metric.parts.index(part) if part else 0))

    def cut_rows(self) -> NDArray[np.bool_]:
        return self._rows.column(_CUT, bool)

    @property
    def has_statistics(self) -> bool:
        return self._statistics is not None

    def statistics_in_blocks(self) -> Iterator[NDArray[np.float64]]:
        """Yield the counts behind a corpus score, a row each, with zeros for unscored rows."""
        if self._statistics is None:
            return
        if len(self._widths) > 1:
            raise SaysoError(
                f"The metric {self.metric.name} must give each score as many `statistics`."
            )
        start = 0
        for block in self._rows.blocks():
            scored = np.flatnonzero(~np.isnan(block[:, _VALUE]))
            counts = np.zeros((len(block), self._statistics.width))
            counts[scored] = self._statistics.block(start)[: len(scored)]
            start += len(scored)
            yield counts

    def statistics(self) -> NDArray[np.float64] | None:
        return np.concatenate(list(self.statistics_in_blocks())) if self.has_statistics else None

    def _row(self, position: int) -> list[Any]:
        """Read a row's numbers, with None for NaN."""
        if not 0 <= position - self._block_start < len(self._block):
            block = self._rows.block(position)[: BLOCK_ROWS // 8]
            cells = block.astype(object)
            cells[np.isnan(block)] = None
            self._block_start, self._block = position, cells.tolist()
        return self._block[position - self._block_start]

    def reason(self, position: int) -> str | None:
        return self._reason_texts[int(self._row(position)[_REASON])]

    def note(self, position: int) -> str | None:
        return self._notes.get(position)

    def _has_blanks(self) -> bool:
        return any(np.isnan(block).any() for block in self._rows.blocks())

    def all_cells(self) -> Iterator[dict[str, Any]]:
        """Give every row's cells in order, a block at a time where they hold only numbers."""
        if list(self.cells(0)) != self._names or self._has_blanks():
            yield from map(self.cells, range(len(self._rows)))
            return
        for block in self._rows.blocks():
            yield from map(dict, map(zip, repeat(self._names), block[:, _VALUE:].tolist()))

    def cells(self, position: int) -> dict[str, Any]:
        """Return a row's output cells. Reason, cut and note appear if any row has one."""
        if self.metric.level == "system":
            return {}
        row = self._row(position)
        cells = dict(zip(self._names, row[_VALUE:]))  # noqa: B905
        if self.reasons:
            cells[f"{self.label}.reason"] = self.reason(position)
        if self.cut:
            cells[f"{self.label}.cut"] = bool(row[_CUT])
        if self._notes:
            cells[f"{self.label}.note"] = self.note(position)
        if self.explanations is not None:
            cells[f"{self.label}.explanation"] = self.explanations[position]
        return cells
