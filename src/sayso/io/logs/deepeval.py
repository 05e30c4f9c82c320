"""deepeval's data sets and test runs."""

from collections.abc import Iterator

from sayso.io.cells import as_texts
from sayso.io.logs.base import (
    Fields,
    LogFormat,
    LogPassage,
    Part,
    ToolResult,
    call_in,
    first_of,
    objects_in,
    result_text,
)
from sayso.io.logs.layout import Log, LogLayout, Sample
from sayso.io.table import Table

_RETRIEVED, _CALLED = ("retrieval_context", "retrievalContext"), ("tools_called", "toolsCalled")


def _with_scores(case: Fields) -> Fields:
    """Give each of deepeval's metrics a column, so that `meta` and `compare` can read it."""
    scores = {
        str(metric_data.get("name")): metric_data.get("score")
        for metric_data in objects_in(case.get("metricsData"))
    }
    return {**case, **{name: score for name, score in scores.items() if name not in case}}


def _as_conversation(case: Fields) -> Fields:
    moved = ("input", "actualOutput", "retrievalContext", "toolsCalled")
    question, answer, *used = map(case.get, moved)
    reply = {"role": "assistant", "content": answer, **dict(zip(moved[2:], used, strict=True))}
    rest = {key: value for key, value in case.items() if key not in moved}
    return {**rest, "turns": [{"role": "user", "content": question}, reply]}


def _cases(table: Table) -> Iterator[Fields]:
    for row in table:
        run = first_of(row.cells, "testRunData") or row.cells
        single, several = (
            objects_in(first_of(run, key)) for key in ("testCases", "conversationalTestCases")
        )
        yield from map(
            _with_scores, [*map(_as_conversation, single), *several] if several else single
        )


class DeepEval(LogFormat):
    def message(self, given: Fields) -> Fields | None:
        passages, calls = first_of(given, *_RETRIEVED), objects_in(first_of(given, *_CALLED))
        if not passages and not calls:
            return None
        parts: list[Part] = [LogPassage(text) for text in as_texts(passages)]
        for index, call in enumerate(calls):
            parts.append(call_in(call)._replace(id=str(index)))
            if call.get("output") is not None:
                parts.append(ToolResult(result_text(call["output"]), str(index)))
        content = given.get("content")
        return {
            **given,
            "content": [*parts, *(content if isinstance(content, list) else [content])],
        }

    def layout(self, sample: Sample) -> LogLayout | None:
        """In deepeval, `context` holds the ideal passages, not earlier turns."""
        ideal, retrieved = sample.column("context"), sample.column("retrieval_context")
        turns = sample.column("turns")
        if sample.column("scenario", "metricsData") and objects_in(sample.first_value(turns)):
            passages = {"source": ideal} if sample.first_value(ideal) else {}
            return LogLayout(Log(turns), {"context": None, **passages})
        if not (ideal and sample.column("input") and sample.column("actual_output")):
            return None
        source = (
            ideal if sample.first_value(ideal) and not sample.first_value(retrieved) else retrieved
        )
        return LogLayout(
            fields={"context": sample.column("input"), **({"source": source} if source else {})}
        )

    def rows(self, sample: Sample) -> Table | None:
        is_run = {"testCases", "conversationalTestCases"} <= set(sample.table.columns)
        if is_run or sample.first_value("testRunData.testCases") is not None:
            return Table.of(sample.table.name, _cases(sample.table))
        return None
