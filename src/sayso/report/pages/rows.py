"""Each row with its question, marked response, evidence and scores."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sayso.analysis.slices import Slice
from sayso.analysis.summary import Result
from sayso.analysis.worst import has_worst, rows_to_show, worst_rows
from sayso.io.entries import Entry
from sayso.io.writers import cell_text
from sayso.notices import counted
from sayso.records import TEXT_FIELDS, Record, ToolCall, speaker_of, user_turns
from sayso.report.document import Grid, Highlighted, is_undefined, joined, number, shortened
from sayso.report.explorer import (
    ReadableRow,
    RowExplorer,
    RowScore,
    RowText,
    numbered,
    readable_columns,
)
from sayso.report.pages.claims import claim_texts, colour_key
from sayso.scoring.measure import Measure
from sayso.scoring.scored import Scored

CAUSE = "likely cause"
_MOST_ON_PAGE, _WORST_IN_TERMINAL, _NOTES_IN_TERMINAL = 5_000, 20, 3
_LONGEST_ON_PAGE = {"main": 20_000, "side": 4_000, "folded": 4_000}
_LONGEST_FOR_EXCEL = 32_000


def _calls(calls: Sequence[ToolCall]) -> str:
    return "\n".join(
        f"{call.name}({cell_text(call.arguments)})" + (f" → {call.result}" if call.result else "")
        for call in calls
    )


def _conversation(record: Record) -> str:
    if list(record.context) == user_turns(record.context)[-1:]:
        return ""
    return "\n".join(": ".join(filter(None, [speaker_of(turn), turn])) for turn in record.context)


def _cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    marks = text.marks if isinstance(text, Highlighted) else ()
    kept = [(start, min(end, limit), kind) for start, end, kind in marks if start < limit]
    return Highlighted(f"{text[:limit]}… [{len(text) - limit:,} more characters]", kept)


@dataclass(frozen=True)
class ReadableRows:
    scored: Scored
    slices: Sequence[Slice] = ()
    causes: Sequence[str | None] = ()

    @cached_property
    def measures(self) -> list[Measure]:
        return [measure for measure in self.scored.measures if not measure.per_system]

    @property
    def ranking(self) -> Measure:
        return next(filter(has_worst, self.measures))

    @cached_property
    def _names(self) -> dict[tuple[str, str], str]:
        return {("score", measure.label): measure.label for measure in self.measures}

    def name(self, kind: str, wanted: str) -> str:
        """Name a column. A user's metric or slice may be called "evidence", or "row"."""
        if (kind, wanted) not in self._names:
            free = wanted
            while free in self._names.values():
                free += "_"
            self._names[kind, wanted] = free
        return self._names[kind, wanted]

    def filters(self, result: Result) -> dict[str, str]:
        """Give the filters that list the rows of a system, a slice or a cause."""
        chosen = {"system": result["system"]} if any(self.scored.layout.system_names) else {}
        chosen |= result.get("slice", {}) | ({CAUSE: result["cause"]} if "cause" in result else {})
        return {self.name("facet", name): value or "" for name, value in chosen.items()}

    def _texts(self, position: int, record: Record) -> Iterator[tuple[str, RowText]]:
        columns = [measure.computed for measure in self.measures if measure.computed]
        explained = [
            (
                column.label,
                claim_texts(column.metric, record.response, column.explanations[position]),
            )
            for column in columns
            if column.explanations and column.explanations[position]
        ]
        found = explained[0][1] if explained else {}
        yield "question", RowText("".join(user_turns(record.context)[-1:]), "main")
        yield "response", found.pop("response", RowText(record.response, "main"))
        yield "tool calls", RowText(_calls(record.tool_calls), "main")
        yield "reference", RowText(numbered(record.references), "main")
        yield from found.items()
        for column in columns:
            yield f"why {column.label} is blank", RowText(column.reason(position) or "", "side")
            yield f"note from {column.label}", RowText(column.note(position) or "", "side")
        yield "expected calls", RowText(_calls(record.expected_tools), "side")
        yield "source", RowText(numbered(record.source), "folded" if found else "side")
        yield "conversation", RowText(_conversation(record), "folded")
        for label, texts in explained[1:]:
            for name, (text, _) in texts.items():
                yield f"{name} by {label}", RowText(text, "folded")

    def _read(self, positions: Collection[int]) -> Iterator[tuple[int, Entry, ReadableRow]]:
        flags = [measure.flagged() for measure in self.measures]
        numbers, wanted = self.scored.rows.positions + 1, set(positions)
        has_systems = any(self.scored.layout.system_names)
        members = [(part, wanted.intersection(part.rows.tolist())) for part in self.slices]
        for position, entry in zip(
            range(max(wanted, default=-1) + 1), self.scored.rows, strict=False
        ):
            if position not in wanted:
                continue
            record = entry.record
            keys: dict[str, int | str] = {"row": int(numbers[position])}
            keys |= {"id": record.id} if record.id else {}
            sliced: dict[str, list[str | None]] = {part.column: [] for part in self.slices}
            for part in (part for part, own in members if position in own):
                sliced[part.column].append(part.value)
            facets = {"system": [record.system]} if has_systems else {}
            facets |= sliced | ({CAUSE: [self.causes[position]]} if len(self.causes) else {})
            values = (float(measure.values[position]) for measure in self.measures)
            row = ReadableRow(
                {self.name("key", name): key for name, key in keys.items()},
                {self.name("facet", name): [*filter(None, own)] for name, own in facets.items()},
                {
                    measure.label: RowScore(
                        None if is_undefined(value) else value, bool(own[position])
                    )
                    for measure, value, own in zip(self.measures, values, flags, strict=True)
                },
                {
                    self.name("text", name): text
                    for name, text in self._texts(position, record)
                    if text.text
                },
            )
            yield position, entry, row

    def explorer(self) -> RowExplorer:
        chosen = rows_to_show(self.measures, len(self.scored), _MOST_ON_PAGE)
        rows = {}
        for position, _, row in self._read(chosen):
            texts = {
                name: RowText(_cut(text, _LONGEST_ON_PAGE[place]), place)
                for name, (text, place) in row.texts.items()
            }
            rows[position] = replace(row, texts=texts, at_random=chosen[position])
        ranked = sorted(self.measures, key=lambda measure: not has_worst(measure))
        columns = [measure.computed for measure in self.measures if measure.computed]
        keys = [colour_key(column.metric) for column in columns if column.explanations]
        deciding = [measure.label for measure in ranked if has_worst(measure)]
        return RowExplorer(
            [rows[position] for position in chosen],
            len(self.scored),
            {measure.label: measure.higher_is_better for measure in ranked},
            [measure.label for measure in self.measures if measure.flag_threshold is not None],
            f"the worst by {joined(deciding, 'or')}",
            alerts=[self.name("facet", CAUSE)],
            notes=list(filter(None, keys[:1])),
        )

    def worst(self, count: int) -> list[ReadableRow]:
        """Give the worst rows, with the input's columns that hold none of their texts."""
        order, rows = worst_rows(self.ranking, count), {}
        mapping = self.scored.rows.mapping
        shown = {
            column for name in (*TEXT_FIELDS, "system", "id") for column in mapping.columns(name)
        }
        shown |= {*mapping.log_columns, *(part.column for part in self.slices)}
        shown |= {measure.label for measure in self.measures}
        for position, entry, row in self._read(order):
            others: Mapping[str, Any] = {
                self.name("input", name): RowText(cell_text(value), "folded")
                for name, value in entry.row.cells.items()
                if name not in shown
            }
            texts = {
                name: RowText(_cut(text, _LONGEST_FOR_EXCEL), place)
                for name, (text, place) in {**row.texts, **others}.items()
            }
            rows[position] = replace(row, texts=texts)
        return [rows[position] for position in order]


def worst_grid(metric: str, rows: Sequence[ReadableRow]) -> Grid:
    cells = [row.cells() for row in rows[:_WORST_IN_TERMINAL]]
    names = readable_columns(rows)
    short = [name for name in names if any(name in {*row.keys, *row.facets} for row in rows)]
    held = {name for row in rows for name, text in row.texts.items() if text.place != "folded"}
    texts = [name for name in names if name in held and name not in ("source", "closest evidence")]
    lines = [
        [
            *(str(row.get(name, "")) for name in short),
            number(row[metric]),
            *(shortened(row.get(name), 200) for name in texts),
        ]
        for row in cells
    ]
    caption = f"The {counted(len(lines), 'worst row')} by {metric}"
    more = [f"-o FILE and --json give all {len(rows):,}."] * (len(rows) > len(lines))
    return Grid(caption, [*short, metric, *texts], lines, more)


def note_grids(rows: ReadableRows) -> list[Grid]:
    """Give the terminal what each metric noted about its few worst rows."""
    lines = [
        [
            measure.label,
            str(rows.scored.rows.positions[position] + 1),
            number(measure.values[position]),
            shortened(note),
        ]
        for measure in filter(has_worst, rows.measures)
        if measure.computed and f"{measure.label}.note" in measure.computed.cells(0)
        for position in worst_rows(measure, _NOTES_IN_TERMINAL)
        if (note := measure.computed.note(position))
    ]
    headers, more = ["metric", "row", "score", "note"], ["--worst N, --html and -o show more."]
    return [Grid("Notes on the worst rows", headers, lines, more, terminal_only=True)] * bool(lines)
