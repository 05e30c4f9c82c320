"""Whether the ratings in a second file are of the responses that they were joined to."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from sayso.errors import InputError, excerpt
from sayso.io.cells import as_text
from sayso.io.chat import is_conversation, read_conversation
from sayso.io.columns import map_fields
from sayso.io.entries import TURN_COLUMNS, Entry
from sayso.io.table import Row, Table, cell_at
from sayso.notices import counted, notice
from sayso.scoring.rows import InputRows


def counterpart(data: InputRows, labels: Table, field: str, ratings: Collection[str]) -> str | None:
    """Find the labels' column for a field: under the data's name for it, or else a usual one."""
    ours = data.mapping.columns(field)
    taken = [labels.find(name) or name for name in ratings]
    usual = map_fields(labels, {}, taken=[*taken, *data.table.columns]).columns(field)
    found = [*map(labels.find, ours), *usual] if ours else []
    return next((column for column in found if column and column not in taken), None)


def texts_in(row: Row, column: str | None) -> list[str]:
    cell = cell_at(row.cells, column) if column else None
    if is_conversation(cell):
        return [reply.response for reply in read_conversation(cell).replies]
    with suppress(ValueError):
        return [text] if (text := as_text(cell)) else []
    return []


def plain(text: str) -> str:
    """Drop what a trip through a spreadsheet changes: spacing, case, a guarding quote, 7.0."""
    return "".join(text.casefold().split()).lstrip("'").removesuffix(".0")


def _is_among(ours: str, theirs: Sequence[str]) -> bool:
    return plain(ours) in map(plain, theirs)


def check_same_responses(
    data: InputRows, labels: Table, joined: Sequence[Sequence[Row]], ratings: Collection[str]
) -> None:
    """Go by the responses where both files have them: raters often see systems under code names."""
    system, response = (counterpart(data, labels, f, ratings) for f in ("system", "response"))
    if not response and data.reader.unit == "turns":
        response = labels.find(TURN_COLUMNS[1])
    if not system and not response:
        return
    compared = 0
    differing: dict[str, list[tuple[Entry, Row, str, str]]] = {"response": [], "system": []}
    for entry, rows in zip(data, joined, strict=True):
        for row in rows:
            if texts := texts_in(row, response):
                compared += 1
                ours = [reply.response for reply in entry.replies or [entry.record]]
                if not _is_among(ours[-1], texts):
                    differing["response"].append((entry, row, texts[-1], ours[-1]))
                continue
            name, names = entry.record.system, texts_in(row, system)
            if name and names and not _is_among(name, names):
                differing["system"].append((entry, row, names[0], name))
    for field, found in differing.items():
        if not found:
            continue
        entry, row, theirs, own = found[0]
        said = (
            f"{labels.name} has another {field} than {data.table.name} in "
            f"{counted(len(found), 'joined row')}: its {row.place} has {excerpt(theirs, 40)}, "
            f"where {entry.row.place} has {excerpt(own, 40)}."
        )
        if field == "response" and 2 * len(found) > compared:
            raise InputError(
                f"{said} These ratings are of other responses. Check the files and --on; if the "
                f"texts were only reworded, remove the column {response!r} from {labels.name}."
            )
        notice(f"{said} Their ratings are used, so check that they are of these responses.")
