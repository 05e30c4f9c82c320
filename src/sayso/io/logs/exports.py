"""Recognising which tool wrote a table."""

from dataclasses import replace

from sayso.io.logs.catalogue import FORMATS
from sayso.io.logs.layout import LogLayout, Sample
from sayso.io.logs.spans import holds_spans
from sayso.io.logs.traces import read_traces
from sayso.io.table import Table


def unpacked(table: Table) -> Table:
    """Give an export a row for each response. Any other table is returned as it is."""
    sample = Sample(table)
    if holds_spans(sample):
        return replace(read_traces(table), paths=table.paths)
    for log_format in FORMATS:
        if (rows := log_format.rows(sample)) is not None:
            return replace(rows, paths=table.paths)
    return table


def layout_of(sample: Sample) -> LogLayout:
    layouts = (log_format.layout(sample) for log_format in FORMATS)
    return next((layout for layout in layouts if layout is not None), LogLayout())
