"""A metric's scores on random subsets of each row's references, from one score a pair."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from sayso.io.entries import Entry
from sayso.metrics.overlap.rouge155 import Rouge155
from sayso.metrics.overlap.rouge_counts import Counts
from sayso.notices import notice
from sayso.scoring.cache import ScoreCache
from sayso.scoring.column import ScoreColumn
from sayso.scoring.measure import Measure
from sayso.scoring.scorer import Scorer
from sayso.scoring.selection import Choice
from sayso.scoring.workload import Workload
from sayso.stats.arrays import Codes, Floats
from sayso.stats.resampling import Resampling

_ROWS_CHECKED = 200
_TOLERANCE = 1e-4

Picks = Iterable[tuple[int, Iterable[int]]]
Rule = Callable[[Codes], Floats]
"""Scores each row from the numbers of its pairs, which it gets as one row of a matrix."""


@dataclass(frozen=True)
class SubsetScores:
    pairs: Measure
    """The scores against single references."""
    combined: str
    """How a subset's score comes about: best, mean, pooled or rescored."""
    is_own_rule: bool
    """Whether that is what the metric itself does with several references."""
    values: Floats
    """By number of references, subset and row. Higher is better."""


def _rules(column: ScoreColumn, part: str | None) -> dict[str, Rule]:
    metric, wanted, counts = column.metric, column.values(part), column.statistics()
    if isinstance(metric, Rouge155) and counts is not None:
        each = [Counts(*row) for row in counts.tolist()]

        def pooled(pairs: Codes) -> Floats:
            figures = (metric.combine([each[index] for index in row]) for row in pairs.tolist())
            return np.array([getattr(figure, part or "f") for figure in figures])

        return {"pooled" if metric.scoring == "average" else "best": pooled}
    merit = -column.values() if metric.higher_is_better is False else column.values()

    def best(pairs: Codes) -> Floats:
        return np.asarray(wanted[pairs[np.arange(len(pairs)), merit[pairs].argmax(axis=1)]])

    return {"best": best, "mean": lambda pairs: wanted[pairs].mean(axis=1)}


class Subsets:
    """Seeded orders of each row's references, whose first k are a subset of size k.

    Rows with the same references get the same orders, as systems tested on one set would.
    """

    def __init__(
        self, workload: Workload, resampling: Resampling, *, most: int, draws: int
    ) -> None:
        self._workload, self._entries, self.most = workload, list(workload.rows), most
        sizes = np.array([len(entry.record.references) for entry in self._entries])
        self._ends = sizes.cumsum()
        self._starts = self._ends - sizes
        generator = resampling.generator(5)
        sets = dict.fromkeys(tuple(entry.record.references) for entry in self._entries)
        orders = {key: generator.random((draws, len(key))).argsort()[:, :most] for key in sets}
        self._orders = np.stack([orders[tuple(e.record.references)] for e in self._entries], axis=1)

    def _run(self, choice: Choice, picks: Picks, size: int, *, unit: str) -> ScoreColumn:
        """Score rows, each against the references at some positions."""

        def entries() -> Iterator[Entry]:
            for row, positions in picks:
                entry = self._entries[row]
                references = [entry.record.references[index] for index in positions]
                yield entry._replace(record=replace(entry.record, references=references))

        named, workload = replace(choice, label=f"{choice.label} by {unit}"), self._workload
        [column] = workload.execution.run([named], entries(), size, workload.rows.whole)
        return column

    def _own_rule(self, choice: Choice, rules: dict[str, Rule]) -> str | None:
        """Find the rule, if any, that gives the metric's own scores with all references."""
        rows = np.unique(np.linspace(0, len(self._entries) - 1, _ROWS_CHECKED).astype(int))
        execution = self._workload.execution
        with closing(ScoreCache(execution.cache_folder)) as cache:
            records = [self._entries[row].record for row in rows]
            scores = Scorer(choice.metric, cache, execution.pool).score(records, lambda share: None)
        own = [score.parts.get(choice.part) if choice.part else score.value for score in scores]
        for name, rule in rules.items():
            found = [rule(np.arange(self._starts[r], self._ends[r])[None])[0] for r in rows]
            if np.allclose(found, np.array(own, float), rtol=0, atol=_TOLERANCE, equal_nan=True):
                return name
        return None

    def _in_file_order(self) -> Sequence[Codes]:
        """For each size, the subsets by draw and row. Ties between references go to the first."""
        return [np.sort(self._orders[..., :size]) for size in range(1, self.most + 1)]

    def scores(self, choice: Choice, *, rescore: bool) -> SubsetScores:
        rows, (draws, count, _) = range(len(self._entries)), self._orders.shape
        singles = (
            (row, [index]) for row in rows for index in range(self._ends[row] - self._starts[row])
        )
        column = self._run(choice, singles, int(self._ends[-1]), unit="reference")
        rules = _rules(column, choice.part)
        own = self._own_rule(choice, rules)
        if own is None and rescore:
            picks = (
                (row, draw[row]) for size in self._in_file_order() for row in rows for draw in size
            )
            every = self._run(choice, picks, self.most * draws * count, unit="subset")
            values = every.values(choice.part)
            values, own = values.reshape(self.most, count, draws).swapaxes(1, 2), "rescored"
        else:
            rule, starts = rules[own or next(iter(rules))], self._starts[:, None]
            values = np.array([[rule(d + starts) for d in size] for size in self._in_file_order()])
        if own is None:
            notice(
                f"{choice.label} reads several references together, so its score cannot be rebuilt "
                "from single ones. This curve takes the best single reference; --rescore gives the "
                "metric's own, more slowly."
            )
        direction = choice.metric.higher_is_better
        pairs = Measure(
            choice.label,
            column.values(choice.part),
            direction,
            column.signature,
            column,
            choice.part,
        )
        oriented = -values if direction is False else values
        return SubsetScores(pairs, own or next(iter(rules)), own is not None, oriented)
