"""`sayso simulate`."""

from typing import Annotated

from typer import Argument, Option

from sayso.cli.output import Reporting
from sayso.cli.shared import ColumnsOrMetrics, LowerIsBetter
from sayso.options import Options


def simulate(
    options: Options,
    reporting: Reporting,
    file: Annotated[
        str, Argument(help="Labelled replies, several to each item; or a data set, as q2-cross.")
    ],
    metric: ColumnsOrMetrics = None,
    human: Annotated[
        str | None, Option(metavar="COLUMN", help="The labels, 1 for consistent. Default: label.")
    ] = None,
    positive: Annotated[
        str | None, Option(metavar="LABEL", help="The consistent label, if not 1, true or yes.")
    ] = None,
    lower_is_better: LowerIsBetter = None,
) -> None:
    """Test whether metrics rank systems with 5 to 25% inconsistent replies.

    --sample counts items here, so that an item's replies stay together.
    """
    from sayso.api.simulate import run_simulation

    reporting.check([file])
    reporting.deliver(run_simulation(file, metric, human, positive, lower_is_better, options))
