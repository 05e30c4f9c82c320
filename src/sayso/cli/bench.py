"""`sayso bench`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import sayso
from sayso.cli.output import Reporting
from sayso.cli.shared import MetricNames, Statistic
from sayso.options import RunOptions


def bench(
    options: RunOptions,
    reporting: Reporting,
    names: Annotated[
        list[str], Argument(help="Data sets, or suites: llm, dialogue, true, summaries.")
    ],
    metric: MetricNames = None,
    human: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A rating other than the set's main one.")
    ] = None,
    statistic: Statistic = "spearman",
    unit: Annotated[
        Literal["last", "dialogue"] | None,
        Option(help="Where whole dialogues are rated: score the last reply, or average them all."),
    ] = None,
    outputs: Annotated[
        Path | None, Option(metavar="DIR", help="Write scores to DIR/METRIC/DATA/results.json.")
    ] = None,
) -> None:
    """Check metrics on public data sets, beside the published figures."""
    reporting.check([])
    result = sayso.bench(
        names, metric, human=human, statistic=statistic, unit=unit, outputs=outputs, **options
    )
    reporting.deliver(result)
