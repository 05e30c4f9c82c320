"""A sample as people get it: a table to fill in, and a page to label it on."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sayso.analysis.questions import LabelQuestion
from sayso.io.entries import TURN_COLUMNS, Entry
from sayso.io.sample_file import LABEL
from sayso.io.table import Table, cell_at
from sayso.io.writers import FORMULA_START, cell_text
from sayso.records import Record, speaker_of
from sayso.report.export import never_a_formula
from sayso.report.html import script_and_hash, templates
from sayso.scoring.rows import InputRows

Cells = dict[str, Any]


def _turn(text: str) -> tuple[str, str]:
    return (speaker_of(text) or "").capitalize(), str(text)


def _calls(record: Record) -> list[str]:
    return [json.dumps(call.to_dict(), ensure_ascii=False) for call in record.tool_calls]


def readable_cells(data: InputRows, entry: Entry, columns: Iterable[str]) -> Cells:
    """Give a row's key, some of its other `columns`, and its texts."""
    record, cells = entry.record, entry.row.cells
    turns = map(_turn, record.context)
    named = len(record.context) > 1
    texts = {
        "context": [f"{who}: {text}" if who and named else text for who, text in turns],
        "source": record.source,
        "tool_calls": _calls(record),
        "references": record.references,
    }
    ids = data.mapping.columns("id")
    turn = TURN_COLUMNS[:1] if set(TURN_COLUMNS) <= set(data.reader.columns) else ()
    return {
        **({"id": cell_at(cells, ids[0])} if ids else {}),
        **({"system": record.system} if record.system else {}),
        **{column: cell_at(cells, column) for column in (*turn, *columns)},
        **{name: "\n\n".join(parts) for name, parts in texts.items() if parts},
        **({"response": record.response} if "response" in data.mapping.fields else {}),
    }


def guarded(cell: Any) -> str:
    """Keep a spreadsheet from running a text as a formula."""
    return str(never_a_formula(cell_text(cell)))


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: Sequence[str]
    rows: Sequence[Cells]
    """A row that several people labelled before is here once for each."""
    records: Sequence[Record]
    question: LabelQuestion
    scale: tuple[int, int]

    def table(self, *, as_text: bool) -> Table:
        write = guarded if as_text else lambda cell: cell
        rows = [{name: write(row.get(name)) for name in self.columns} for row in self.rows]
        return Table.of(self.name, rows)

    def _shown(self, record: Record) -> Mapping[str, Any]:
        return {
            "instructions": record.instructions,
            "context": list(map(_turn, record.context)),
            "source": [*record.source, *_calls(record)],
            "references": record.references if self.question.shows_references else (),
            "response": record.response,
        }

    def page(self) -> str:
        cells = [[guarded(row.get(name)) for name in self.columns] for row in self.rows]
        content = {
            "name": self.name,
            "scale": self.scale,
            "columns": self.columns,
            "formula": FORMULA_START.pattern,
            "rows": cells,
            "tasks": [
                {"row": index, **self._shown(record)}
                for index, (row, record) in enumerate(zip(self.rows, self.records, strict=True))
                if row[LABEL] is None
            ],
        }
        # The browser keeps the work under this name, which no other sample shares.
        content["store"] = "sayso-" + hashlib.sha256(json.dumps(content).encode()).hexdigest()[:20]
        script, digest = script_and_hash("labelling.js")
        page, question = templates().get_template("labelling.html"), self.question.text
        return page.render(question=question, content=content, script=script, script_hash=digest)
