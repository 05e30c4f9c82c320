"""The whole job on the packaged example."""

from dataclasses import replace
from importlib.resources import as_file, files
from pathlib import Path
from typing import Unpack

from sayso.api.meta import meta
from sayso.api.options import Metrics, RunOptions
from sayso.api.result import Result
from sayso.api.score import score
from sayso.io.columns import map_fields
from sayso.io.readers import open_table
from sayso.report.document import Report
from sayso.scoring.selection import default_metrics, listed
from sayso.scoring.settings import Settings

_PROVENANCE = (
    "The example is model-written and model-labelled: three made-up support bots on twenty "
    "questions. It shows the workflow, and is no evidence about any metric."
)


def demo(folder: Path, metrics: Metrics, **options: Unpack[RunOptions]) -> Result:
    with as_file(files("sayso").joinpath("example/support_bots.jsonl")) as path:
        table = replace(open_table(path).in_memory(), name="the example")
    chosen = listed(metrics) or default_metrics(map_fields(table, {}).fields)
    scored = score(table, chosen, output=folder / "scored.csv", **options)
    # The scores are read back, as a user's own second step would.
    checked = meta(folder / "scored.csv", human=["grounded", "quality"], **options)

    def report() -> Report:
        first, second = scored._report, checked._report
        for grid_list in (section.grids for section in second.sections):
            # The terminal gets each rating's main table; the page has the rest.
            grid_list[1:] = [replace(grid, page_only=True) for grid in grid_list[1:]]
        return Report(
            "sayso demo: three support bots",
            [first.verdict[0], *second.verdict, _PROVENANCE],
            first.sections + second.sections,
            first.legend,
        )

    both = scored.to_dict(), checked.to_dict()
    return Result(
        "demo",
        {"results": scored.results + checked.results, "score": both[0], "meta": both[1]},
        report=report,
        inputs=table.paths,
        settings=Settings(**options),
        notices=list(dict.fromkeys([*both[0]["notices"], *both[1]["notices"]])),
    )
