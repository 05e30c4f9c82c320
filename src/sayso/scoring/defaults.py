"""What `score` runs when no metric is named."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from sayso.errors import InputError, has_extra
from sayso.io.columns import FieldMapping
from sayso.io.entries import RecordReader
from sayso.io.sidecar import read_sidecar
from sayso.io.table import Table, normal_name
from sayso.metrics.catalogue import METRICS, is_packaged
from sayso.metrics.neural import NeuralMetric
from sayso.metrics.rag.answered import ANSWERABLE
from sayso.metrics.rag.citation_marks import marks_in
from sayso.notices import notice
from sayso.options import Options
from sayso.records import Record, is_given
from sayso.scoring.column import possible_columns
from sayso.scoring.selection import MetricLike, announced, general_metrics

_EVIDENCE = ("source", "instructions", "tool_calls")


def _has_evidence(record: Record) -> bool:
    has_results = any(call.result for call in record.tool_calls)
    return is_given(record.source) or bool(record.instructions) or has_results


@dataclass(frozen=True)
class _FilledFields:
    table: Table
    mapping: FieldMapping
    options: Options

    def any_row(self, fields: Collection[str], holds: Callable[[Record], object]) -> bool:
        """Stops at the first row that does, so this costs little where the answer is yes."""
        self.mapping.check_unambiguous(fields)
        unit, keep_reasoning = self.options["unit"], self.options["keep_reasoning"]
        entries = RecordReader(self.table, self.mapping, fields, unit, keep_reasoning)
        return any(holds(reply) for entry in entries for reply in entry.replies or [entry.record])

    def suits(self, name: str, fields: Collection[str], holds: Callable[[Record], object]) -> bool:
        """A metric that nobody asked for must not stop the run."""
        metric = METRICS.get(name)
        if not is_packaged(metric) or not self.mapping.fields >= {*fields, *metric.needs}:
            return False
        if isinstance(metric, NeuralMetric) and not has_extra("models"):
            return False
        try:
            # Fields that only this metric reads are read to the end, to meet any fault now.
            self.any_row(fields, lambda _: name not in ("retrieval", "tool-calls"))
            return self.any_row(fields, holds)
        except InputError as error:
            notice(f"{name} was left out. {error}")
            return False

    def rag_metrics(self) -> Iterator[str]:
        def has_reference(record: Record) -> object:
            return record.context and record.references

        asked = ("context", "references")
        has_label = ANSWERABLE in map(normal_name, self.table.columns)
        wanted: dict[str, tuple[Collection[str], Callable[[Record], object]]] = {
            "correctness": (asked, has_reference),
            "completeness": (asked, has_reference),
            "answered": ((), bool) if has_label else (("context",), lambda record: record.context),
            "context-recall": (
                (*asked, "source"),
                lambda record: has_reference(record) and record.source,
            ),
            "retrieval": (("retrieved_ids", "relevant_ids"), lambda record: record.relevant_ids),
            "citations": (("source",), _cites),
            "tool-calls": (("tool_calls", "expected_tools"), lambda x: is_given(x.expected_tools)),
        }
        return (name for name, needs in wanted.items() if self.suits(name, *needs))

    def labelled(self, name: str) -> str:
        """Leave alone a column of the file's own that has the metric's name."""
        own = set(self.table.columns) - _written_by_score(self.table)
        own -= set(self.mapping.columns("tool_calls")) - {name}
        columns = map(normal_name, possible_columns(name, METRICS.get(name)))
        is_free = set(map(normal_name, own)).isdisjoint(columns)
        return name if is_free else f"{name}:as=sayso_{name}"


def _cites(record: Record) -> bool:
    return bool(record.source) and any(not mark.is_prose for mark in marks_in(record, 1))


def _written_by_score(table: Table) -> set[str]:
    labels = read_sidecar(table)
    return {
        column
        for column in table.columns
        if column in labels or column.rpartition(".")[0] in labels
    }


def metrics_for(table: Table, mapping: FieldMapping, options: Options) -> list[MetricLike]:
    """The general metrics come first, so that each keeps its place among the results."""
    given, fields = _FilledFields(table, mapping, options), mapping.fields
    if mapping.log and "source" not in mapping.candidates:
        fields -= set() if given.any_row(_EVIDENCE, _has_evidence) else {"source"}
    rag = list(map(given.labelled, given.rag_metrics()))
    general = general_metrics(fields, table.columns) if "response" in fields or not rag else []
    return announced([*general, *rag])
