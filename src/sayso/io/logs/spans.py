"""Spans, as OTLP's JSON has them or as the OpenTelemetry SDK's console exporter prints them."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sayso.io.logs.base import Fields, first_of, objects_in
from sayso.io.logs.layout import Sample, decoded


class TraceSpan(NamedTuple):
    trace: str
    id: str
    parent: str
    end: str
    """A text that sorts by time."""
    attributes: Fields


def holds_spans(sample: Sample) -> bool:
    if sample.column("resourceSpans"):
        return True
    return bool(sample.column("attributes") and sample.first_value("context.trace_id"))


def _attributes(pairs: Any) -> Fields:
    return {str(pair.get("key")): _value(pair.get("value")) for pair in objects_in(pairs)}


def _value(typed: Any) -> Any:
    if (items := first_of(typed, "arrayValue", "array_value")) is not None:
        return list(map(_value, objects_in(first_of(items, "values"))))
    if (pairs := first_of(typed, "kvlistValue", "kvlist_value")) is not None:
        return _attributes(first_of(pairs, "values"))
    return next(iter(typed.values()), None) if isinstance(typed, Mapping) else None


def spans_in(cells: Fields) -> Iterator[TraceSpan]:
    if context := decoded(cells.get("context")):
        keys = first_of(context, "trace_id"), first_of(context, "span_id"), cells.get("parent_id")
        trace, own, parent = map(str, keys)
        for attributes in objects_in(decoded(cells.get("attributes"))):
            yield TraceSpan(trace, own, parent, str(cells.get("end_time")), attributes)
    for resource in objects_in(decoded(first_of(cells, "resourceSpans", "resource_spans"))):
        for scope in objects_in(first_of(resource, "scopeSpans", "scope_spans")):
            for span in objects_in(scope.get("spans")):
                yield TraceSpan(
                    str(first_of(span, "traceId", "trace_id")),
                    str(first_of(span, "spanId", "span_id")),
                    str(first_of(span, "parentSpanId", "parent_span_id")),
                    str(first_of(span, "endTimeUnixNano", "end_time_unix_nano")).zfill(20),
                    _attributes(span.get("attributes")),
                )
