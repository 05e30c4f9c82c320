"""From a grid of cells, as CSV and spreadsheets hold them, to a table with a header."""

from collections import Counter, deque
from collections.abc import Callable, Iterator

from sayso.errors import InputError, excerpt
from sayso.io.cells import is_blank
from sayso.io.formats.header import (
    HEADER_SEARCH_ROWS,
    Hints,
    Line,
    find_header,
    first_lines,
    name_in,
    rival_header,
)
from sayso.io.formats.stray_rows import StrayRow, StrayRows, total_label
from sayso.io.table import Row, Table
from sayso.notices import counted, notice

# What R, pandas, databases and spreadsheets write in place of a text that they lack.
_PLACEHOLDERS = frozenset(
    {"NA", "<NA>", "nan", "NaN", "NULL", "\\N", "#N/A", "#NAME?", "#REF!", "#VALUE!", "#ERROR!"}
)
_MOST_LABELLED_LINES = 1000

Grid = Callable[[], Iterator[Line]]


def grid_table(name: str, grid: Grid, hints: Hints, *, unit: str) -> Table:
    """Find the header and check the body. `unit` is what places are counted in: line or row.

    With a header row among the hints, the grid starts there.
    """
    head = first_lines(grid())
    if hints.header_row and not (head and head[0].number == hints.header_row):
        raise InputError(f"{name}: --header-row {hints.header_row} names an empty {unit}.")
    if not head:
        raise InputError(f"{name}: the file is empty.")
    header = find_header(head, hints)
    if rival := rival_header(head, header, hints.expected):
        raise InputError(
            f"{name}: the header could be on {unit} {rival.number} or on {unit} {header.number}. "
            "Say which with --header-row."
        )
    if header is not head[0]:
        notice(
            f"{name}: the header is on {unit} {header.number}; skipped what stands above it. "
            "--header-row picks another."
        )
    body = _Body(name, unit, grid, header, hints)
    columns = body.columns()

    def read() -> Iterator[Row]:
        for line in body:
            cells = [*line.cells, *[None] * (len(header.cells) - len(line.cells))]
            yield Row(
                f"{unit} {line.number}", {key: cells[column] for column, key in columns.items()}
            )

    return Table(name, tuple(columns.values()), len(body), read)


class _Body:
    """The data lines below a header."""

    def __init__(self, name: str, unit: str, grid: Grid, header: Line, hints: Hints) -> None:
        self._name, self._unit, self._grid, self._header = name, unit, grid, header
        self._strays, self._header_is_given = StrayRows(header, hints), bool(hints.header_row)
        self._used = {column for column, cell in enumerate(header.cells) if not is_blank(cell)}
        # The columns of texts with no notice yet: one is enough for each.
        self._unnoted = {
            column for column in self._strays.texts if name_in(header.cells[column]) != "id"
        }
        self._last, self._filled = header.number, 0
        self._skipped: set[int] = set()
        self._noted: set[str] = set()
        self._check_top()
        self._inspect()

    def _filled_lines(self) -> Iterator[Line]:
        # In a single column, "" is how a program writes an empty value.
        return (
            line
            for line in self._grid()
            if line.number > self._header.number
            and line.number not in self._skipped
            and (not line.is_empty or (line.cells == [""] and len(self._header.cells) == 1))
        )

    def _place(self, line: Line) -> str:
        return f"{self._name}, {self._unit} {line.number}"

    def _skips(self, finding: StrayRow | None) -> bool:
        """Skip only what cannot be a record, and stop where it is in doubt."""
        if finding is None:
            return False
        line, verdict, looks_like = finding
        if verdict == "no record":
            notice(f"{self._place(line)}: skipped {looks_like}.")
            self._skipped.add(line.number)
            return True
        if verdict == "in doubt" and not self._header_is_given:
            raise InputError(
                f"{self._place(line)} looks like {looks_like}. Correct the file, or if this is a "
                f"record, add --header-row {self._header.number} to read it as one."
            )
        if looks_like not in self._noted:
            self._noted.add(looks_like)
            notice(
                f"{self._place(line)} looks like {looks_like}, but was read as a record. If it is "
                "none, delete it and any like it."
            )
        return False

    def _check_top(self) -> None:
        top = first_lines(self._filled_lines())
        while top and self._skips(self._strays.below_header(top[0], top[1:])):
            del top[0]

    def _inspect(self) -> None:
        width = len(self._header.cells)
        unnamed = set(range(width)) - self._used
        short = first_short = filled = 0
        last: deque[Line] = deque(maxlen=HEADER_SEARCH_ROWS)
        labelled: list[tuple[Line, str]] = []
        for line in self._filled_lines():
            if self._skips(self._strays.repeated_header(line)):
                continue
            if len(line.cells) > width and not all(map(is_blank, line.cells[width:])):
                raise self._too_wide(line)
            if len(line.cells) <= max(self._used):
                short, first_short = short + 1, first_short or line.number
            self._used |= {
                column for column in unnamed if column < len(line.cells) and line.cells[column]
            }
            if line.formats or not _PLACEHOLDERS.isdisjoint(line.cells):
                self._note_non_texts(line)
            if len(labelled) < _MOST_LABELLED_LINES and (label := total_label(line)):
                labelled.append((line, label))
            last.append(line)
            filled += 1
        if short:
            notice(
                f"{self._name}: {counted(short, 'row')} with fewer cells than the header (first on "
                f"{self._unit} {first_short}); the missing cells count as blank."
            )
        labels = Counter(label for _, label in labelled)
        for finding in self._strays.footer(list(last), self._filled_lines, labels):
            self._skips(finding)
        for line, label in labelled:
            if line.number not in self._skipped:
                self._skips(self._strays.subtotal(line, label))
        kept = [line.number for line in last if line.number not in self._skipped]
        self._last = max(kept, default=self._last)
        self._filled = filled - (len(last) - len(kept))

    def _too_wide(self, line: Line) -> InputError:
        width = len(self._header.cells)
        remedy = "Put double quotes around text that holds the separator, or name the --delimiter"
        top = first_lines(self._filled_lines())
        if len(top) > 1 and all(len(other.cells) == width + 1 for other in top):
            remedy = (
                "If R's write.table wrote it, the first cells are row names: write it with "
                f"row.names = FALSE. Otherwise, {remedy[0].lower()}{remedy[1:]}"
            )
        return InputError(
            f"{self._place(line)}: {len(line.cells)} cells, but the header has {width}. {remedy}."
        )

    def _note_non_texts(self, line: Line) -> None:
        """Point out a cell in a column of texts that may not be the text that was meant."""
        for column in sorted(self._unnoted):
            cell = line.cell(column)
            if column in line.formats:
                cause = (
                    f"the cell has the format {line.formats[column]!r}, but is read as it is "
                    f"stored, {excerpt(cell)}. To score what the sheet shows, save it as CSV"
                )
            elif cell in _PLACEHOLDERS:
                cause = (
                    f"{cell!r} is read as text, here and in later rows. If it marks a missing "
                    "value or a spreadsheet's error, leave the cell blank or restore its text"
                )
            else:
                continue
            notice(f"{self._place(line)}, column {excerpt(self._header.cells[column])}: {cause}.")
            self._unnoted.remove(column)

    def columns(self) -> dict[int, str]:
        """Name the columns that have a name or a value. pandas' index column stays unnamed."""
        places: dict[str, int] = {}
        for column in sorted(self._used):
            cell = self._header.cells[column]
            name = "" if is_blank(cell) else str(cell).lstrip("\ufeff").strip()
            if not name and column > 0:
                name = f"column {column + 1}"
            if name in places:
                raise InputError(
                    f"{self._place(self._header)}: two columns are named {excerpt(name)}. "
                    "Rename one. If this is not the header, add one or name it with --header-row."
                )
            places[name] = column
        return {column: name for name, column in places.items()}

    def __len__(self) -> int:
        return sum(1 for _ in self) if len(self._used) == 1 else self._filled

    def __iter__(self) -> Iterator[Line]:
        # With a single column, an empty line is an empty value.
        keep_empty = len(self._used) == 1
        for line in self._grid():
            is_data = self._header.number < line.number <= self._last
            if is_data and line.number not in self._skipped and (keep_empty or not line.is_empty):
                yield line
