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
    """Run the whole job on the packaged example: score, label, estimate and gate."""
    from sayso.api.demo import GATE, LABELS, PAGE, SCORED, demo
    from sayso.report.terminal import literal, standard_output

    reporting.html = reporting.html or folder / "report.html"
    for name in (SCORED, LABELS, PAGE, GATE):
        reporting.check([], folder / name)
    result = demo(folder, metric, **options)
    reporting.deliver(result)
    if not reporting.as_json:
        where, basis, rate, verdict = result.ending
        for line, style in (
            ("", ""),
            (where, "dim"),
            (rate, "bold"),
            (basis, ""),
            (verdict, "bold"),
        ):
            standard_output().print(literal(line, style))
