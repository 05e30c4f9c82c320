"""The likeliest cause of each failed row, from the metrics that ran on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sayso.analysis.summary import Result, figures
from sayso.io.cells import is_blank
from sayso.metrics.catalogue import is_packaged
from sayso.scoring.column import ScoreColumn
from sayso.scoring.keys import ranked
from sayso.scoring.layout import Layout
from sayso.scoring.rows import InputRows
from sayso.scoring.scored import Scored
from sayso.stats.arrays import Flags, Floats
from sayso.stats.bounds import bounded_mean

CAUSES = {
    "not retrieved": "retrieval",
    "retrieved but answered wrongly": "generation",
    "unsupported addition": "generation",
    "wrong refusal": "generation",
    "wrong citation": "generation",
    "wrong tool": "tools",
    "wrong answer": None,
}
"""With the stage at fault. "wrong answer" is for rows where nothing shows what was retrieved."""
_NAMES = (None, *CAUSES)
_THRESHOLD = 0.5


@dataclass(frozen=True)
class Causes:
    column: str
    codes: NDArray[np.int8]
    """For each row, 0 if it did not fail, and otherwise its cause's number in CAUSES, from 1."""

    @cached_property
    def by_row(self) -> list[str | None]:
        return [_NAMES[code] for code in self.codes.tolist()]

    def summary(self, layout: Layout) -> list[Result]:
        """Count each cause that occurs, for each system."""
        return [
            row
            for system in range(len(layout.system_names))
            for row in self._of_system(system, layout)
        ]

    def _of_system(self, system: int, layout: Layout) -> Iterator[Result]:
        is_own = layout.systems == system
        items, codes = ranked(layout.clusters[is_own]), self.codes[is_own]
        sizes = np.bincount(items).astype(float)
        for code in np.unique(self.codes[self.codes > 0]).tolist():
            cause, counts = list(CAUSES)[code - 1], np.bincount(items, codes == code)
            yield {
                "system": layout.system_names[system],
                "cause": cause,
                "stage": CAUSES[cause],
                "count": int(counts.sum()),
                "n": len(codes),
                **figures(bounded_mean(np.asarray(counts, float), sizes, (0, 1))),
            }


class _Scores:
    """The built-in metrics' scores by name, with NaN throughout for one that did not run."""

    def __init__(self, scored: Scored) -> None:
        computed = (measure.computed for measure in scored.measures)
        own = [column for column in computed if column and is_packaged(column.metric)]
        self.columns: dict[str, ScoreColumn] = {
            column.metric.name: column for column in reversed(own)
        }
        self._size = len(scored)

    def __call__(self, name: str, part: str | None = None) -> Floats:
        column = self.columns.get(name)
        return column.values(part) if column else np.full(self._size, np.nan)

    @property
    def tell_causes(self) -> bool:
        if self.columns.keys() & {"correctness", "tool-calls"}:
            return True
        has_partner = self.columns.keys() & {"faithfulness", "context-recall", "retrieval"}
        is_labelled = not np.isnan(self("answered", "appropriate")).all()
        return "answered" in self.columns and (bool(has_partner) or is_labelled)


def _retrieved(scores: _Scores) -> tuple[Flags, Flags]:
    """Mark where the answer was retrieved, and where it was not. Ids decide if they are clear."""
    by_ids, by_text = scores("retrieval", "recall"), scores("context-recall")
    share = np.where(np.isin(by_ids, (0, 1)) | np.isnan(by_text), by_ids, by_text)
    return share > _THRESHOLD, share <= _THRESHOLD


def _free_column(rows: InputRows, overwrite: bool) -> str:
    """Only the causes of an earlier run may be replaced, and never a column of the user's."""
    name = "cause"
    while name in rows.reader.columns:
        cells = [str(cell) for cell in rows.cells(name) if not is_blank(cell)]
        if overwrite and all(cell in CAUSES for cell in cells):
            break
        name = f"sayso_{name}"
    return name


def causes_of(scored: Scored, *, overwrite: bool = False) -> Causes | None:
    """None where the metrics cannot tell causes apart, or a row is a mean over several replies."""
    scores = _Scores(scored)
    if not scores.tell_causes or scored.rows.reader.unit == "dialogue":
        return None
    found, missed = _retrieved(scores)
    correctness, appropriate = scores("correctness"), scores("answered", "appropriate")
    is_right, is_wrong = correctness > _THRESHOLD, correctness <= _THRESHOLD
    declines = scores("answered") <= _THRESHOLD
    # With no label, a refusal is wrong if a reference or a relevant passage shows an answer.
    has_answer = ~is_right & (is_wrong | found | missed)
    refuses_wrongly = declines & np.where(np.isnan(appropriate), has_answer, appropriate == 0)
    is_wrong &= ~declines
    is_unsupported = scores("faithfulness") <= _THRESHOLD
    cites_wrongly = (scores("citations") <= _THRESHOLD) | (scores("citations", "exists") < 1)
    in_order = [
        ("wrong tool", scores("tool-calls") < 1),
        ("unsupported addition", ~declines & (appropriate == 0)),
        ("not retrieved", missed & (refuses_wrongly | is_wrong)),
        ("wrong refusal", refuses_wrongly),
        ("retrieved but answered wrongly", is_wrong & found),
        ("not retrieved", missed & is_unsupported & ~is_right & ~declines),
        ("unsupported addition", is_unsupported & ~declines),
        ("wrong answer", is_wrong),
        ("wrong citation", cites_wrongly & ~declines),
    ]
    codes = np.select(
        [rows for _, rows in in_order], [_NAMES.index(cause) for cause, _ in in_order]
    )
    return Causes(_free_column(scored.rows, overwrite), codes.astype(np.int8))
