"""One metric's scores for a whole table, stored compactly."""

import math
from array import array
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso.errors import SaysoError
from sayso.metrics.base import Metric, Score
from sayso.scoring.explanation import Explanation


def _stored(value: float | None) -> float:
    return math.nan if value is None else value


def _given(value: float) -> float | None:
    return None if math.isnan(value) else value


def possible_columns(label: str, metric: Metric) -> list[str]:
    if metric.level == "system":
        return []
    explained = ["explanation"] if metric.explains else []
    return [
        label,
        *(f"{label}.{suffix}" for suffix in (*metric.parts, "reason", "cut", *explained)),
    ]


class ScoreColumn:
    def __init__(
        self, label: str, metric: Metric, signature: str, *, explain: bool = False
    ) -> None:
        self.label, self.metric, self.signature = label, metric, signature
        self._values = array("d")
        self._parts = {part: array("d") for part in metric.parts}
        self._statistics = array("d")
        self._widths: set[int] = set()
        self.reasons: dict[int, str] = {}
        self.cut: set[int] = set()
        self.warnings: Counter[str] = Counter()
        self.explanations: list[Explanation] | None = [] if explain and metric.explains else None
        """One for each row, kept only when asked for."""
        self.by_system: dict[str | None, Score] = {}
        """The scores of a system-level metric, which has none for rows."""

    def append(self, score: Score) -> None:
        position = len(self._values)
        self._values.append(_stored(score.value))
        for part, values in self._parts.items():
            values.append(_stored(score.parts.get(part)))
        if score.value is None:
            self.reasons[position] = score.reason or ""
        else:
            self._statistics.extend(score.statistics)
            self._widths.add(len(score.statistics))
        if score.cut:
            self.cut.add(position)
        if score.warning:
            self.warnings[score.warning] += 1

    def values(self, part: str | None = None) -> NDArray[np.float64]:
        """Return a value for each row, with NaN where there is none."""
        return np.array(self._parts[part] if part else self._values)

    def statistics(self) -> NDArray[np.float64] | None:
        """Return the counts behind a corpus score, a row each, with zeros for unscored rows."""
        if not self._statistics:
            return None
        if len(self._widths) > 1:
            raise SaysoError(
                f"The metric {self.metric.name} must give each score as many `statistics`."
            )
        scored = ~np.isnan(self.values())
        counts = np.zeros((len(scored), len(self._statistics) // scored.sum()))
        counts[scored] = np.frombuffer(self._statistics).reshape(scored.sum(), -1)
        return counts

    def cells(self, position: int) -> dict[str, Any]:
        """Return a row's output cells. Reason and cut appear if any row has one."""
        if self.metric.level == "system":
            return {}
        cells: dict[str, Any] = {self.label: _given(self._values[position])}
        for part, values in self._parts.items():
            cells[f"{self.label}.{part}"] = _given(values[position])
        if self.reasons:
            cells[f"{self.label}.reason"] = self.reasons.get(position)
        if self.cut:
            cells[f"{self.label}.cut"] = position in self.cut
        if self.explanations is not None:
            cells[f"{self.label}.explanation"] = self.explanations[position]
        return cells
