"""From the spans of traces to a row for each trace, with the log of its last reply."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sayso.errors import InputError
from sayso.io.cells import content_of
from sayso.io.logs.base import Call, Part, SpanContent, ToolResult, result_text
from sayso.io.logs.catalogue import FORMATS
from sayso.io.logs.messages import read_message, reply_text
from sayso.io.logs.spans import TraceSpan, spans_in
from sayso.io.table import Row, Table
from sayso.notices import counted, notice
from sayso.records import ASSISTANT_ROLES, USER_ROLES


def _parts(messages: Iterable[Any], roles: frozenset[str] | None = None) -> list[Part]:
    read = filter(None, map(read_message, messages))
    return [
        part for message in read if roles is None or message.role in roles for part in message.parts
    ]


def _text(messages: Sequence[Any], roles: frozenset[str] = ASSISTANT_ROLES) -> str:
    return reply_text(_parts(messages[-1:], roles), keep_reasoning=False)[0]


class _Trace:
    def __init__(self) -> None:
        self._found: list[tuple[TraceSpan, SpanContent]] = []
        self._parents: dict[str, str] = {}

    def add(self, span: TraceSpan) -> None:
        self._parents[span.id] = span.parent
        if step := next(
            filter(None, (log_format.step(span.attributes) for log_format in FORMATS)), None
        ):
            self._found.append((span._replace(attributes={}), step))

    def _is_inside(self, span: TraceSpan, others: set[str]) -> bool:
        ancestor = span.id
        for _ in self._parents:  # Bounded, in case the parents form a loop.
            if (ancestor := self._parents.get(ancestor, "")) in others or not ancestor:
                return bool(ancestor)
        return False

    def steps(self, kind: str) -> list[SpanContent]:
        """List steps by their end. One inside another of its kind is only a part of that one."""
        found = sorted(
            (entry for entry in self._found if entry[1].kind == kind),
            key=lambda entry: entry[0].end,
        )
        ids = {span.id for span, _ in found}
        return [step for span, step in found if not self._is_inside(span, ids)]

    @property
    def session(self) -> str | None:
        return next((step.session for _, step in self._found if step.session), None)

    def exchange(self) -> SpanContent | None:
        """Find the step that gave the user's answer. A guardrail's call may come after it."""
        calls, agents = self.steps("model"), self.steps("agent")
        if not agents or not (answer := _text(agents[-1].output)):
            return calls[-1] if calls else None
        if same := [call for call in calls if _text(call.output) == answer]:
            return same[-1]
        outer = agents[-1]
        return outer if outer.input or not calls else calls[-1]._replace(output=outer.output)

    def row(self, exchange: SpanContent) -> dict[str, Any]:
        messages = list(exchange.input)
        searches = self.steps("reranking") or self.steps("retrieval")
        asked = [step.input for step in self.steps("agent")[-1:] if searches]
        # The model saw the question inside a template, with passages that are in the source too.
        if asked and "" != _text(asked[0], USER_ROLES) in _text(messages, USER_ROLES):
            messages[-1] = asked[0][-1]
        messages += exchange.output
        if not _text(exchange.output):
            messages.append({"role": "assistant", "content": ""})
        documents = [document for step in searches for document in step.output]
        texts = [content_of(document) for document in documents]
        cells = {"session": self.session, "model": exchange.model, "messages": messages}
        row: dict[str, Any] = {name: cell for name, cell in cells.items() if cell}
        if ids := [document["id"] for document in documents if document.get("id") is not None]:
            row["retrieved_ids"] = list(dict.fromkeys(map(str, ids)))
        calls = [call for step in self.steps("tool") for call in step.output if call["name"]]
        if calls and not any(isinstance(part, Call | ToolResult) for part in _parts(messages)):
            row["tool_calls"] = calls
            texts += [result_text(call["result"]) for call in calls]
        # Documents that were logged without their text are no empty retrieval.
        if any(texts) or (searches and not documents):
            row["source"] = list(filter(None, texts))
        return row

    def count_unread(self, exchange: SpanContent) -> int:
        """Count the model's other replies that the exchange does not repeat."""
        read = {_text([message]) for message in (*exchange.input, *exchange.output)} | {""}
        return sum(_text(call.output) not in read for call in self.steps("model"))


def _call_ids(messages: Iterable[Any], kind: type[Call | ToolResult]) -> set[str]:
    return {part.id for part in _parts(messages) if isinstance(part, kind) and part.id}


def _rows(name: str, traces: dict[str, _Trace]) -> Iterator[Row]:
    exchanges = {key: found for key, trace in traces.items() if (found := trace.exchange())}
    answered = {
        key for exchange in exchanges.values() for key in _call_ids(exchange.input, ToolResult)
    }
    unread = 0
    for key, exchange in exchanges.items():
        # With no span around them, a call for a tool and the reply after it are two traces.
        if answered.isdisjoint(_call_ids(exchange.output, Call)):
            unread += traces[key].count_unread(exchange)
            yield Row(f"trace {key}", {"id": key, **traces[key].row(exchange)})
    if exchanges and (others := len(traces) - len(exchanges)):
        notice(f"{name}: left out {counted(others, 'trace')} with no message of a model.")
    if unread:
        notice(
            f"{name}: a trace is one row, with its final reply. The output of "
            f"{counted(unread, 'other model call')} in the same traces is not scored."
        )


def read_traces(table: Table) -> Table:
    traces: dict[str, _Trace] = {}
    for row in table:
        for span in spans_in(row.cells):
            traces.setdefault(span.trace, _Trace()).add(span)
    try:
        rows = list(_rows(table.name, traces))
    except ValueError as error:
        raise InputError(f"{table.name}, in a span's messages: {error}.") from None
    if not rows:
        raise InputError(
            f"{table.name}: no span has gen_ai.output.messages or OpenInference's output. Turn on "
            "the capture of message content in the instrumentation."
        )
    sessions = [row.cells["session"] for row in rows if "session" in row.cells]
    if len(set(sessions)) < len(sessions):
        notice(
            f"{table.name}: some traces share a session. To count those as one item, add "
            "--map item=session."
        )
    return Table.scan(table.name, rows.__iter__)
