"""OUT.sayso.json: what the score columns of the file OUT mean."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sayso.errors import InputError
from sayso.io import strict_json
from sayso.io.atomic import write_text
from sayso.io.table import Table
from sayso.version import __version__

FORMAT_VERSION = 1

Descriptions = dict[str, dict[str, Any]]


def sidecar_path(output: Path) -> Path:
    return output.with_name(output.name + ".sayso.json")


def write_sidecar(
    output: Path,
    *,
    rows: int,
    metrics: Mapping[str, Mapping[str, Any]],
    mapping: Mapping[str, str] | None = None,
    chosen: Mapping[str, Sequence[str]] | None = None,
) -> None:
    content = {
        "format_version": FORMAT_VERSION,
        "sayso_version": __version__,
        "rows": rows,
        "metrics": metrics,
        "mapping": mapping or {},
        "map": chosen or {},
    }
    write_text(sidecar_path(output), strict_json.dumps(content, indent=2) + "\n")


def saved_map(table: Table) -> dict[str, list[str]]:
    """Give the columns that --map chose for each field, if `score` wrote the table."""
    try:
        saved = json.loads(sidecar_path(table.paths[0]).read_bytes())["map"]
        return {field: list(map(str, columns)) for field, columns in saved.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}  # There is none, or `read_sidecar` will say that it is damaged.


def read_sidecar(table: Table) -> Descriptions:
    """Describe the table's score columns by name, if `score` wrote it."""
    if not table.paths or not table.paths[0].name:
        return {}
    path = sidecar_path(table.paths[0])
    if not path.is_file():
        return {}
    try:
        content = json.loads(path.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {content['format_version']}, from a newer sayso. "
                "Upgrade sayso to read it."
            )
        described = {name: dict(entry) for name, entry in content["metrics"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged ({error!r}). Score the file again, or delete this one to go on "
            "without signatures."
        ) from None
    return {name: entry for name, entry in described.items() if name in table.columns}
