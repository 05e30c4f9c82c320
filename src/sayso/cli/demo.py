"""`sayso demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sayso.cli.output import Reporting
from sayso.cli.shared import MetricNames
from sayso.options import RunOptions


def demo(
    options: RunOptions,
    reporting: Reporting,
    folder: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="Where the scores and the report go.")
    ] = Path("sayso-demo"),
    metric: MetricNames = None,
) -> None:
    """Run the whole job on the packaged example, and write a report."""
    from sayso.api.demo import demo

    reporting.html = reporting.html or folder / "report.html"
    reporting.check([], folder / "scored.csv")
    reporting.deliver(demo(folder, metric, **options))
