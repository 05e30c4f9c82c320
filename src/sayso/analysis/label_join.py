"""Finding the rows that a file of labels is about."""

from collections.abc import Sequence
from dataclasses import replace

from sayso.analysis.label_check import check_same_responses, counterpart, plain, texts_in
from sayso.errors import InputError, excerpt, quoted
from sayso.io.cells import join_key
from sayso.io.sample_file import PROBABILITY, ROW_KEY, content_keys
from sayso.io.table import Row, Table, cell_at
from sayso.notices import counted, notice
from sayso.scoring.rows import InputRows

Key = tuple[str, ...]


def _key(row: Row, columns: Sequence[str]) -> Key:
    return tuple(join_key(cell_at(row.cells, column)) for column in columns)


def _by_columns(
    data: InputRows, labels: Table, on: Sequence[str], ratings: Sequence[str]
) -> list[list[Row]]:
    table, purpose = data.table, "--on, which joins the two files"
    ours = [] if on else list(data.mapping.columns("id"))
    if not on and not ((ours or table.find("id")) and labels.find("id")):
        shared = [name for name in labels.columns if table.find(name)]
        raise InputError(
            f"{table.name} and {labels.name} do not both have a column 'id'. Name the one that "
            "joins them with --on. "
            + (f"They share {quoted(shared)}." if shared else "They share no column's name.")
        )
    # With --unit turns, the reader adds the turn's number as a column.
    ours = ours or [
        name if name in data.reader.columns else table.require(name, purpose)
        for name in on or ["id"]
    ]
    theirs = [labels.require(name, purpose) for name in on or ["id"]]
    by_key: dict[Key, list[Row]] = {}
    for row in labels:
        by_key.setdefault(_key(row, theirs), []).append(row)
    joined: list[list[Row]] = []
    seen: dict[Key, str] = {}
    system = counterpart(data, labels, "system", ratings)
    further = "turn" if data.reader.unit == "turns" else system or "system"
    for entry in data:
        key = _key(entry.row, ours)
        joined.append(by_key.get(key, []) if any(key) else [])
        if joined[-1] and seen.setdefault(key, entry.row.place) != entry.row.place:
            raise InputError(
                f"{table.name}: {seen[key]} and {entry.row.place} share the key "
                f"{excerpt(','.join(key))}, so its rating fits both. Add a column, as in "
                f"--on {','.join(ours)},{further}."
            )
        if system and len({join_key(cell_at(row.cells, system)) for row in joined[-1]} - {""}) > 1:
            raise InputError(
                f"{labels.name}: the key {excerpt(','.join(key))} (first on {joined[-1][0].place}) "
                f"is rated for several systems. Join with --on {','.join(ours)},{system}."
            )
    if not seen:
        example = excerpt(",".join(next(iter(by_key))))
        raise InputError(
            f"{labels.name}: none of its keys, such as {example}, is in {table.name} under "
            f"{', '.join(ours)}. Name the shared column with --on."
        )
    check_same_responses(data, labels, joined, ratings)
    _note_unmatched(data, labels, [row for key in by_key if key not in seen for row in by_key[key]])
    return joined


def _note_unmatched(data: InputRows, labels: Table, rows: Sequence[Row]) -> None:
    if rows:
        lost, first = counted(len(rows), "row"), rows[0].place
        notice(f"{labels.name}: no match in {data.table.name} for {lost} (first on {first}).")


def keys_of(data: InputRows) -> list[str]:
    every = list(content_keys(data.whole))
    return [every[position] for position in data.positions]


def joined_rows(
    data: InputRows, labels: Table, on: Sequence[str], ratings: Sequence[str]
) -> list[list[Row]]:
    """For each row of the data, find its rows in `labels`. Several are several raters."""
    if on or (column := labels.find(ROW_KEY)) is None:
        return _by_columns(data, labels, on, ratings)
    by_key: dict[str, list[Row]] = {}
    for row in labels:
        by_key.setdefault(join_key(row.cells.get(column)), []).append(row)
    joined = [by_key.pop(key, []) for key in keys_of(data)]
    if any(joined):
        _note_unmatched(data, labels, [row for rows in by_key.values() for row in rows])
        return joined
    if not labels.find(PROBABILITY):  # Then the column is not `sample`'s.
        return _by_columns(data, labels, on, ratings)
    raise InputError(
        f"{labels.name}: none of its rows is in {data.table.name}. Give the file that the sample "
        "was drawn from, with the same --unit and --map, or name a shared column with --on."
    )


def _rows_about(data: InputRows, name: str, labels: Table, human: str) -> set[int] | None:
    """Find the labels' rows that could be about one input. None if nothing tells."""
    system, response = (
        counterpart(data, labels, field, [human]) for field in ("system", "response")
    )
    names = {name, *data.layout.system_names}
    if column := labels.find(ROW_KEY):
        ours, theirs = set(keys_of(data)), [join_key(row.cells.get(column)) for row in labels]
    elif (column := system or labels.find("system")) and names.intersection(
        theirs := [join_key(cell_at(row.cells, column)) for row in labels]
    ):
        ours = set(filter(None, names))
    elif response:
        ids = labels.find("id") if data.mapping.columns("id") else None
        ours = {
            f"{ids and join_key(entry.record.id)} {plain(entry.record.response)}" for entry in data
        }
        theirs = [
            f"{ids and join_key(row.cells.get(ids))} {plain(''.join(texts_in(row, response)[-1:]))}"
            for row in labels
        ]
    else:
        return None
    return {index for index, key in enumerate(theirs) if key in ours}


def files_by_input(
    inputs: Sequence[InputRows], names: Sequence[str], files: Sequence[Table], human: str
) -> list[list[Table]]:
    """Give each of the compared inputs the labels of its own responses."""
    if len(inputs) == 1:
        return [list(files)]
    shares: list[list[Table]] = [[] for _ in inputs]
    for position, table in enumerate(files):
        about = [
            _rows_about(*side, table, human) or set() for side in zip(inputs, names, strict=True)
        ]
        known = set().union(*about)
        owners = [index for index, rows in enumerate(about) if rows == known]
        is_shared = sum(map(len, about)) > len(known)
        if len(owners) == 1:
            shares[owners[0]].append(table)
        elif position in owners and len(files) == len(inputs):
            shares[position].append(table)
        elif known and not (is_shared and table.find(PROBABILITY)):
            rows = list(table)
            _note_unmatched(
                inputs[0], table, [r for index, r in enumerate(rows) if index not in known]
            )
            for share, own in zip(shares, about, strict=True):
                kept = [rows[index] for index in sorted(own)]
                share += [replace(table, size=len(kept), read=kept.__iter__)] * bool(kept)
        else:
            raise InputError(
                f"{table.name}: nothing says which of {quoted(names)} its labels are about. Give "
                "one --labels for each, in the same order, or add a column 'system' with those "
                "names."
            )
    return shares
