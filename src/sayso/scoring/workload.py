"""Rows and the scores that are wanted for them, checked against each other before any is scored."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sayso.errors import InputError, quoted
from sayso.io.columns import FieldMapping
from sayso.io.entries import RecordReader
from sayso.io.names import note_alike_systems
from sayso.io.sidecar import read_sidecar
from sayso.io.table import Table
from sayso.metrics.base import takes_no_source
from sayso.metrics.dialogue.learned import LearnedMetric
from sayso.notices import notice
from sayso.options import Options
from sayso.records import ALL_FIELDS
from sayso.scoring.compute import attribute_errors_to
from sayso.scoring.measure import Measure, column_measure, computed_measure
from sayso.scoring.requests import Request, StoredScores, choices_of, columns_of
from sayso.scoring.rows import InputRows, sample_of
from sayso.scoring.runner import Execution
from sayso.scoring.scored import Scored
from sayso.scoring.selection import Choice, check_choices
from sayso.stats.arrays import Codes


def _configure(choice: Choice, table: Table, mapping: FieldMapping) -> None:
    """Tell a metric which fields there are, and check that it has those that it needs."""
    metric = choice.metric
    with attribute_errors_to(metric):
        metric.configure(mapping.fields)
    needs = list(metric.needs)
    other_evidence = {"instructions", "tool_calls"} & mapping.fields & {*needs, *metric.uses}
    if other_evidence and takes_no_source(metric):
        needs = [name for name in needs if name != "source"]
    mapping.require([name for name in needs if name in ALL_FIELDS], choice.label)
    for name in needs:
        if name not in ALL_FIELDS:
            table.require(name, choice.label)
    if metric.fidelity == "stand-in":
        notice(
            f"{metric.name} is a stand-in, so its scores are not those of the published metric. "
            f"{metric.fidelity_note}".strip()
        )


class _LazyMeasures(Sequence[Measure]):
    """A computed measure's values are in memory only while that measure is held."""

    def __init__(self, make: Callable[[Request], Measure], requests: Sequence[Request]) -> None:
        self._make, self._requests = make, requests

    def __len__(self) -> int:
        return len(self._requests)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._requests[index]
        return list(map(self._make, chosen)) if isinstance(index, slice) else self._make(chosen)


@dataclass(frozen=True)
class Workload:
    rows: InputRows
    requests: Sequence[Request]
    execution: Execution
    sample: int | None = None

    @classmethod
    def plan(
        cls,
        table: Table,
        mapping: FieldMapping,
        requests: Sequence[Request],
        options: Options,
        execution: Execution,
    ) -> "Workload":
        check_choices(choices_of(requests))
        needed = {"system", "item"}
        for choice in choices_of(requests):
            _configure(choice, table, mapping)
            if isinstance(metric := choice.metric, LearnedMetric) and metric.judges_whole_dialogues:
                metric.level = "dialogue" if options["unit"] == "dialogue" else "turn"
            needed.update(choice.metric.needs, choice.metric.uses)
        mapping.check_unambiguous(sorted(needed))
        reader = RecordReader(table, mapping, needed, options["unit"], options["keep_reasoning"])
        return cls(InputRows(reader), requests, execution, options["sample"])

    @property
    def choices(self) -> list[Choice]:
        return choices_of(self.requests)

    def select(self, positions: Codes) -> "Workload":
        return replace(self, rows=self.rows.take(positions))

    def sampled(self) -> "Workload":
        return self.select(sample_of(len(self.rows), self.sample)) if self.sample else self

    def score(self, lower_is_better: Collection[str] = (), *, explain: bool = False) -> Scored:
        """Read or compute each request, for the selected rows."""
        rows = self.rows
        if unknown := set(lower_is_better) - {request.label for request in self.requests}:
            names = quoted(sorted(unknown))
            raise InputError(f"--lower-is-better names {names}, which -m does not.")
        described = read_sidecar(rows.table) if columns_of(self.requests) else {}
        read = {
            request.label: column_measure(
                request, rows.numbers(request.column), described, request.label in lower_is_better
            )
            for request in self.requests
            if isinstance(request, StoredScores)
        }
        layout = rows.layout
        note_alike_systems(rows.table.name, layout.system_names)
        computed = self.execution.run(self.choices, rows, len(layout), rows.whole, explain=explain)
        columns = {column.label: column for column in computed}

        def measure(request: Request) -> Measure:
            if isinstance(request, StoredScores):
                return read[request.label]
            found = computed_measure(request, columns[request.label], layout)
            is_lower = request.label in lower_is_better
            return replace(found, higher_is_better=False) if is_lower else found

        return Scored(rows, layout, _LazyMeasures(measure, self.requests))
