"""`sayso data`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sayso
from sayso.cli.output import print_json
from sayso.cli.shared import AsJson, Plugins
from sayso.errors import SaysoError
from sayso.notices import counted, inform, notice


def list_sets(plugins: Plugins, as_json: AsJson = False) -> None:
    """Show the data sets, and which are on disk."""
    from sayso.report.pages.catalogue import datasets_grid
    from sayso.report.terminal import print_grid, standard_output

    if as_json:
        print_json("data list", sayso.list_datasets().to_dict())
    else:
        print_grid(standard_output(), datasets_grid(sayso.list_datasets()))


def fetch(
    plugins: Plugins,
    names: Annotated[list[str], Argument(help="Data sets or suites.")],
    as_json: AsJson = False,
) -> None:
    """Download data sets, and verify their checksums."""
    from sayso.datasets import store
    from sayso.datasets.catalogue import members

    datasets = list({dataset.name: dataset for name in names for dataset in members(name)}.values())
    fetched, failed = [], []
    for dataset in datasets:
        try:
            _, paths = store.fetch(dataset)
        except store.UnavailableError as error:
            if len(datasets) == 1:
                raise
            notice(str(error))
            failed.append(dataset.name)
        else:
            fetched.append({"name": dataset.name, "files": paths})
            where = f" in {os.path.commonpath([path.parent for path in paths])}" if paths else ""
            inform(f"{dataset.name}: {counted(len(paths), 'file')}{where}.")
    if failed:
        raise SaysoError(f"Could not get {', '.join(failed)}. The notes above say why.")
    if as_json:
        print_json("data fetch", {"results": fetched})


def export(
    plugins: Plugins,
    name: Annotated[str, Argument(help="A data set.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write.")],
    as_json: AsJson = False,
) -> None:
    """Write a data set as records, in the format of the file's extension."""
    from sayso.datasets import store
    from sayso.datasets.catalogue import one_set
    from sayso.io.atomic import check_output
    from sayso.io.writers import write_table, writer_for

    writer_for(output)
    table = store.load(one_set(name))
    check_output(output, table.paths)
    write_table(output, table)
    inform(f"Wrote {counted(table.size, 'row')} to {output}.")
    if as_json:
        print_json(
            "data export", {"results": [{"name": table.name, "rows": table.size, "output": output}]}
        )
