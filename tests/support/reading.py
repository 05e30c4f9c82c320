"""Writing small inputs, and reading them as a run would."""

import json
from pathlib import Path

from sayso.io.columns import map_fields
from sayso.io.entries import RecordReader
from sayso.options import with_defaults
from sayso.records import FIELDS
from sayso.scoring.rows import open_input


def save(name, content, encoding="utf-8"):
    """Write text exactly as given, or bytes, to the test's working folder."""
    path = Path(name)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def save_rows(name, rows):
    return save(name, "".join(json.dumps(row) + "\n" for row in rows))


def load_rows(name):
    return [json.loads(line) for line in Path(name).read_bytes().splitlines()]


def cells(data, **options):
    table = open_input(data, with_defaults(options))
    rows = [dict(row.cells) for row in table]
    assert table.size == len(rows)
    return rows


def entries(data, *, needed=FIELDS, **options):
    options = with_defaults(options)
    table = open_input(data, options)
    mapping = map_fields(table, options["map"])
    mapping.check_unambiguous(needed)
    return list(RecordReader(table, mapping, needed, options["unit"], options["keep_reasoning"]))


def records(data, **options):
    return [entry.record for entry in entries(data, **options)]


def responses(data, **options):
    return [record.response for record in records(data, **options)]


def chat(*texts):
    """A row whose log alternates between the user and the assistant."""
    roles = ("user", "assistant")
    return {"messages": [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]}
