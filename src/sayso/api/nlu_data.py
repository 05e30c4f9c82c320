"""`sayso nlu data`."""

from pathlib import Path
from typing import Any

from sayso.api.options import Names, names_in
from sayso.errors import InputError
from sayso.io.atomic import check_output, write_text
from sayso.nlu.data import layout
from sayso.nlu.tasks import TASKS, task_named
from sayso.notices import collecting, inform


def _write(folder: Path, files: list[layout.File], *, overwrite: bool) -> list[dict[str, Any]]:
    for file in files:
        check_output(path := folder / file.name)
        if path.exists() and not overwrite and path.read_bytes() != file.text.encode():
            raise InputError(
                f"{path} exists and holds something else. Choose another folder, or --overwrite."
            )
    for file in files:
        write_text(folder / file.name, file.text)
    sizes = [f"{file.name} ({file.rows:,})" for file in files if file.rows]
    inform(f"Wrote {folder}: {', '.join(sizes)}.")
    return [{"file": folder / file.name, "rows": file.rows} for file in files]


def write_benchmark(output: Path, names: Names, *, overwrite: bool) -> dict[str, Any]:
    """Write the tasks' folders, and with all seven the pooled text."""
    tasks = [task_named(name) for name in names_in(names) or TASKS]
    output = output.expanduser()
    if output.is_file():
        raise InputError(f"{output} is a file. Give a folder for the output.")
    rows = []
    with collecting() as notices:
        for task in tasks:
            rows += _write(output / task.folder, list(layout.files_of(task)), overwrite=overwrite)
        if len(tasks) == len(TASKS):
            rows += _write(output, [layout.pooled_file()], overwrite=overwrite)
    return {"results": rows, "notices": notices}
