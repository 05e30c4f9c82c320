"""`sayso bench`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sayso
from sayso.cli.output import Reporting
from sayso.cli.shared import MetricNames, Running, Statistic


def bench(
    running: Running,
    reporting: Reporting,
    names: Annotated[list[str], Argument(help="Data sets, or suites: dialogue, true, summaries.")],
    metric: MetricNames = None,
    human: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A rating other than the set's main one.")
    ] = None,
    statistic: Statistic = "spearman",
    outputs: Annotated[
        Path | None, Option(metavar="DIR", help="Write scores to DIR/METRIC/DATA/results.json.")
    ] = None,
) -> None:
    """Check metrics on public data sets, beside the published figures."""
    reporting.check([])
    reporting.deliver(
        sayso.bench(
            names,
            metric,
            human=human,
            statistic=statistic,
            outputs=outputs,
            **running.run_options(),
        )
    )
