"""`sayso prefer`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sayso
from sayso.cli.output import Reporting
from sayso.cli.shared import By, DryRun, Slices
from sayso.options import Options


def prefer(
    options: Options,
    reporting: Reporting,
    old: Annotated[str, Argument(help="The old responses, or one file with several systems.")],
    new: Annotated[str | None, Argument(help="The new responses.")] = None,
    metric: Annotated[
        str | None, Option("--metric", "-m", metavar="NAME", help="llm-judge, with its options.")
    ] = None,
    by: By = "auto",
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="The system that the others meet.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write each pair with its verdicts."),
    ] = None,
    slices: Slices = None,
    dry_run: DryRun = False,
) -> None:
    """Ask an LLM judge which of two versions answers better, in both orders."""
    reporting.check([old, new], output)
    result = sayso.prefer(
        old,
        new,
        metric,
        by=by,
        baseline=baseline,
        output=output,
        slice=slices,
        dry_run=dry_run,
        **options,
    )
    reporting.deliver(result)
