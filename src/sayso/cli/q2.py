"""`sayso q2`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sayso.cli.output import Reporting
from sayso.errors import InputError
from sayso.options import Options


def q2(
    options: Options,
    reporting: Reporting,
    file: Annotated[
        str, Argument(help="Responses with their sources, or a steps file to rescore.")
    ],
    metric: Annotated[
        str, Option("--metric", "-m", metavar="NAME", help="q2 with options: q2:gen_method=beam.")
    ] = "q2",
    steps: Annotated[
        Path | None, Option(metavar="FILE", help="Write a row for each question, as Q² does.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write each response's Q2 and Q2_no_nli."),
    ] = None,
) -> None:
    """Write Q²'s file of questions and answers, or score one again."""
    from sayso.api.q2 import run_q2
    from sayso.io.atomic import real_path

    if steps and output and real_path(steps) == real_path(output):
        raise InputError("--steps and --output have the same name. Give each its own file.")
    for path in (steps, output):
        reporting.check([file], path)
    reporting.deliver(run_q2(file, metric, steps, output, options))
