"""A report as a comment on a pull request."""

import re
from collections.abc import Sequence

from sayso.notices import counted
from sayso.report.document import Grid, Report, shortened
from sayso.report.export import markdown_text, one_line

# GitHub takes 65,536 characters in a comment.
_MOST_ROWS, _LONGEST_CELL, _LONGEST_COMMENT = 25, 300, 60_000
# What GitHub turns into a mention, a reference or a link, escaped or not.
_LIVE = re.compile(r"[@#]|://|www\.|\bGH-\d|:\w+:", re.IGNORECASE)


def _text(text: str, *, in_table: bool = False) -> str:
    text = one_line(shortened(text, _LONGEST_CELL if in_table else 4 * _LONGEST_CELL))
    if not _LIVE.search(text):
        escaped = markdown_text(text)
        return escaped if in_table else re.sub(r"^(\d*)([-+.)\[])", r"\1\\\2", escaped)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return " ".join([fence, text.replace("|", r"\|") if in_table else text, fence])


def _table(grid: Grid) -> str:
    lines = [grid.headers, ["---"] * len(grid.headers), *grid.rows[:_MOST_ROWS]]
    table = "\n".join(
        "| " + " | ".join(_text(cell, in_table=True) for cell in line) + " |" for line in lines
    )
    more = len(grid.rows) - _MOST_ROWS
    notes = [f"And {counted(more, 'more row')}."] * (more > 0) + list(grid.notes)
    return "\n\n".join([f"### {_text(grid.caption)}", table, *map(_text, notes)])


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {_text(line)}" for line in lines[:_MOST_ROWS])


def markdown_comment(report: Report) -> str:
    grids = [grid for section in report.sections for grid in section.grids]
    blocks = [f"## {_text(report.verdict[0])}", _bullets(report.verdict[1:])]
    blocks += [_table(grid) for grid in grids if not grid.terminal_only]
    if report.notices:
        blocks.append(
            f"<details><summary>Notes</summary>\n\n{_bullets(report.notices)}\n\n</details>"
        )
    while sum(map(len, blocks)) > _LONGEST_COMMENT:
        blocks.pop()
    return "\n\n".join(filter(None, [*blocks, _text(report.title)])) + "\n"
