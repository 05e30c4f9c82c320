"""`sayso compare`."""

from typing import Annotated

from typer import Argument, Exit, Option

import sayso
from sayso.cli.estimate import JoinOn, LabelFiles, LabelScale, Positive
from sayso.cli.output import Reporting
from sayso.cli.shared import By, ColumnsOrMetrics, LowerIsBetter, Slices
from sayso.options import Options


def compare(
    options: Options,
    reporting: Reporting,
    files: Annotated[list[str], Argument(help="OLD NEW..., or one file with several systems.")],
    metric: ColumnsOrMetrics = None,
    by: By = "auto",
    baseline: Annotated[
        str | None, Option(metavar="NAME", help="The system that the others are compared with.")
    ] = None,
    fail_if_worse: Annotated[
        bool, Option("--fail-if-worse", help="Exit with status 1 if NEW is clearly worse.")
    ] = False,
    margin: Annotated[
        float, Option(metavar="SIZE", help="A loss up to this size does not fail the gate.")
    ] = 0.0,
    lower_is_better: LowerIsBetter = None,
    slices: Slices = None,
    human: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Compare what people would give, from labels on some rows."),
    ] = None,
    labels: LabelFiles = None,
    on: JoinOn = None,
    positive: Positive = None,
    scale: LabelScale = None,
) -> None:
    """Test whether a new version is really better than an old one."""
    reporting.check([*files, *(labels or ())])
    result = sayso.compare(
        files[0],
        metrics=metric,
        others=files[1:],
        by=by,
        baseline=baseline,
        fail_if_worse=fail_if_worse,
        margin=margin,
        lower_is_better=lower_is_better,
        slice=slices,
        human=human,
        labels=labels,
        on=on,
        positive=positive,
        scale=scale,
        **options,
    )
    reporting.deliver(result)
    if result.failed:
        raise Exit(1)
