"""What scoring returns, and what every analysis is a function of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sayso.scoring.layout import Layout
from sayso.scoring.measure import Measure
from sayso.scoring.rows import InputRows
from sayso.stats.arrays import Codes


@dataclass(frozen=True)
class Scored:
    rows: InputRows
    layout: Layout
    """Each row's system and item."""
    measures: Sequence[Measure]

    def __len__(self) -> int:
        return len(self.layout)

    def take(self, positions: Codes) -> "Scored":
        """Keep the rows at ascending positions. A system-level score does not hold for a part."""
        measures = [measure.take(positions) for measure in self.measures if not measure.per_system]
        return Scored(self.rows.take(positions), self.layout.take(positions), measures)

    def pooled(self) -> "Scored":
        """Take all the rows for one system's."""
        as_one = replace(self.layout, system_names=[None], systems=self.layout.systems * 0)
        return replace(self, layout=as_one) if len(self.layout.system_names) > 1 else self

    def describe(self) -> dict[str, Any]:
        return {
            "metrics": {measure.label: measure.describe() for measure in self.measures},
            "mapping": self.rows.mapping.to_dict(),
            "rows": len(self),
        }
