"""`sayso score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sayso
from sayso.cli.output import Reporting
from sayso.cli.shared import DryRun, MetricNames, Slices
from sayso.errors import InputError
from sayso.options import Options


def score(
    options: Options,
    reporting: Reporting,
    file: Annotated[
        str | None,
        Argument(help="CSV, TSV, JSON, JSON Lines, Parquet or xlsx; - is standard input."),
    ] = None,
    metric: MetricNames = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write each row with its scores."),
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Let scores replace input columns of the same name.")
    ] = False,
    explain: Annotated[
        bool, Option("--explain", help="Show each claim, with its score and its evidence.")
    ] = False,
    compact: Annotated[
        bool, Option("--compact", help="With --unit turns, write each log once, not on every row.")
    ] = False,
    slices: Slices = None,
    dry_run: DryRun = False,
    worst: Annotated[
        int | None,
        Option(metavar="N", help="List the N worst rows in readable columns; -o gets only those."),
    ] = None,
    responses: Annotated[
        str | None, Option(metavar="FILE", help="In place of FILE: one response a line.")
    ] = None,
    references: Annotated[
        list[str] | None, Option(metavar="FILE...", help="Files aligned with --responses.")
    ] = None,
) -> None:
    """Score each row, and print each system's value with its interval."""
    from sayso.io.formats.aligned import AlignedFiles

    if (file is None) == (responses is None) or (references and responses is None):
        raise InputError("Give either FILE, or --responses FILE with any --references FILE...")
    reporting.check([file, responses, *(references or ())], output)
    data = file if responses is None else AlignedFiles(responses, references or ())
    result = sayso.score(
        data,
        metric,
        output=output,
        overwrite=overwrite,
        explain=explain,
        compact=compact,
        dry_run=dry_run,
        slice=slices,
        worst=worst,
        **options,
    )
    reporting.deliver(result)
