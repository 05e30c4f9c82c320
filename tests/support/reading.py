"""Writing small inputs, and reading them as a run would."""

import json
from pathlib import Path

from sayso.io.columns import map_fields
from sayso.io.entries import RecordReader
from sayso.records import FIELDS
from sayso.scoring.settings import Settings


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
    table = Settings(**options).open(data)
    rows = [dict(row.cells) for row in table]
    assert table.size == len(rows)
    return rows


def entries(data, *, needed=FIELDS, **options):
    settings = Settings(**options)
    table = settings.open(data)
    mapping = map_fields(table, settings.map)
    mapping.check_unambiguous(needed)
    return list(RecordReader(table, mapping, needed, settings.unit, settings.keep_reasoning))


def records(data, **options):
    return [entry.record for entry in entries(data, **options)]


def responses(data, **options):
    return [record.response for record in records(data, **options)]


def chat(*texts):
    """A row whose log alternates between the user and the assistant."""
    roles = ("user", "assistant")
    return {"messages": [{"role": roles[n % 2], "content": text} for n, text in enumerate(texts)]}
