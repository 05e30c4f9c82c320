"""`sayso estimate` and `sayso sample`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sayso
from sayso.cli.output import Reporting
from sayso.cli.shared import AsJson, ColumnsOrMetrics, LowerIsBetter, Slices
from sayso.notices import inform
from sayso.options import Options

LabelFiles = Annotated[
    list[str] | None,
    Option("--labels", metavar="FILE", help="A second file, with labels. May be repeated."),
]
JoinOn = Annotated[
    list[str] | None,
    Option("--on", metavar="COLUMN", help="What joins --labels. Default: row_key, else id."),
]
Positive = Annotated[
    str | None, Option(metavar="LABEL", help="The good label, if not 1, true or yes.")
]
LabelScale = Annotated[
    str | None, Option(metavar="LOW-HIGH", help="The ends of graded labels, such as 1-5.")
]


def estimate(
    options: Options,
    reporting: Reporting,
    file: Annotated[str, Argument(help="All the responses, or their scores.")],
    human: Annotated[
        str | None, Option(metavar="COLUMN", help="People's labels, on some of the rows.")
    ] = None,
    metric: ColumnsOrMetrics = None,
    labels: LabelFiles = None,
    on: JoinOn = None,
    positive: Positive = None,
    scale: LabelScale = None,
    lower_is_better: LowerIsBetter = None,
    slices: Slices = None,
) -> None:
    """Estimate the rate that people would find, from a few labels and a metric."""
    reporting.check([file, *(labels or ())])
    result = sayso.estimate(
        file,
        metric,
        human=human,
        labels=labels,
        on=on,
        positive=positive,
        scale=scale,
        lower_is_better=lower_is_better,
        slice=slices,
        **options,
    )
    reporting.deliver(result)


def sample(
    options: Options,
    file: Annotated[str, Argument(help="All the responses, or their scores.")],
    metric: ColumnsOrMetrics = None,
    n: Annotated[
        int | None, Option("-n", metavar="N", help="How many rows to choose. Default: 100.")
    ] = None,
    precision: Annotated[
        float | None, Option(metavar="SIZE", help="Choose enough for this margin, such as 0.05.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Save the rows to label.")
    ] = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Save a page to label them on.")
    ] = None,
    question: Annotated[
        str | None, Option(metavar="TEXT", help="What people are asked. Yes must be good.")
    ] = None,
    scale: LabelScale = None,
    slices: Annotated[
        list[str] | None,
        Option("--slice", metavar="COLUMN", help="Give each value a fair share. May be repeated."),
    ] = None,
    paired: Annotated[
        bool, Option("--paired", help="Take every system's response to a chosen input.")
    ] = False,
    labels: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="An earlier sample to add to. May be repeated."),
    ] = None,
    human: Annotated[str, Option(metavar="COLUMN", help="The earlier sample's labels.")] = "label",
    on: JoinOn = None,
    positive: Positive = None,
    as_json: AsJson = False,
) -> None:
    """Choose the rows for people to label, and write a page to label them on."""
    reporting = Reporting(as_json, html)
    reporting.check([file, *(labels or ())], output)
    result = sayso.sample(
        file,
        metric,
        n=n,
        precision=precision,
        output=output,
        labels=labels,
        human=human,
        on=on,
        positive=positive,
        question=question,
        scale=scale,
        paired=paired,
        slice=slices,
        **options,
    )
    if output:
        inform(f"Wrote {output}.")
    elif not html and not as_json:
        inform("Nothing is saved. Give -o FILE for the rows, or --html FILE for a page.")
    reporting.deliver(result)
