"""`sayso metrics`."""

from typing import Annotated

from typer import Argument

from sayso.cli.output import print_json
from sayso.cli.shared import AsJson, Plugins


def metrics(
    plugins: Plugins,
    name: Annotated[str | None, Argument(help="One metric, to see all about it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the metrics, with their options, fidelity and licence."""
    from sayso.api.catalogue import list_metrics, metric_entry
    from sayso.metrics.catalogue import METRICS
    from sayso.report.pages.catalogue import metric_grid, metrics_grid
    from sayso.report.terminal import print_grid, standard_output

    entries = [metric_entry(METRICS.get(name))] if name else list_metrics()
    if as_json:
        print_json("metrics", {"results": entries})
    else:
        print_grid(standard_output(), metric_grid(entries[0]) if name else metrics_grid(entries))
