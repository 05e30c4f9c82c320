"""`sayso meta`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import sayso
from sayso.cli.estimate import JoinOn, LabelFiles, Positive
from sayso.cli.output import Reporting
from sayso.cli.shared import ColumnsOrMetrics, LowerIsBetter, Slices, Statistic
from sayso.errors import InputError
from sayso.notices import notice
from sayso.options import Options

_TRUE_THRESHOLD = 0.5


@dataclass
class TrueFlags:
    input_path: Annotated[
        str | None, Option("--input_path", metavar="FILE", help="TRUE's name for FILE.")
    ] = None
    score_columns: Annotated[
        str | None, Option("--metrics_scores_columns", metavar="NAMES", help="TRUE's name for -m.")
    ] = None
    output_path: Annotated[
        Path | None, Option("--output_path", metavar="FILE", help="Write TRUE's report, as CSV.")
    ] = None


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--thresholds {text}: expected numbers, as in 0.5,0.7.") from None


def meta(
    true: TrueFlags,
    options: Options,
    reporting: Reporting,
    file: Annotated[str | None, Argument(help="The responses or scores to check.")] = None,
    human: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="People's ratings or labels. May be repeated."),
    ] = None,
    metric: ColumnsOrMetrics = None,
    labels: LabelFiles = None,
    on: JoinOn = None,
    raters: Annotated[
        list[str] | None, Option(metavar="COLUMNS", help="Single raters' columns, for the ceiling.")
    ] = None,
    positive: Positive = None,
    thresholds: Annotated[
        str | None,
        Option(metavar="NUMBERS", help="One for each metric, or one for all. Default: tuned."),
    ] = None,
    statistic: Statistic = "spearman",
    lower_is_better: LowerIsBetter = None,
    slices: Slices = None,
) -> None:
    """Measure how well metrics agree with people's ratings."""
    from sayso.compat.true_report import write_true_report

    if (file is None) == (true.input_path is None):
        raise InputError("Give one FILE to check.")
    reporting.check([file, true.input_path, *(labels or ())], true.output_path)
    cutoffs = None if thresholds is None else _numbers(thresholds)
    if true != TrueFlags():
        human = human or ["label"]
        if cutoffs is None:
            cutoffs = [_TRUE_THRESHOLD]
            notice(f"No --thresholds were given, so each is {_TRUE_THRESHOLD}, as in TRUE.")
    names = [*(metric or ()), *([true.score_columns] if true.score_columns else ())]
    result = sayso.meta(
        file or true.input_path,
        names,
        human=human,
        labels=labels,
        on=on,
        raters=raters,
        positive=positive,
        thresholds=cutoffs,
        statistic=statistic,
        lower_is_better=lower_is_better,
        slice=slices,
        **options,
    )
    if true.output_path:
        write_true_report(true.output_path, [row for row in result.results if "slice" not in row])
    reporting.deliver(result)
