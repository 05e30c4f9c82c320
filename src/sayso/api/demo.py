"""The whole job on the packaged example."""

from dataclasses import replace
from importlib.resources import as_file, files
from pathlib import Path
from typing import Unpack

from sayso.api.meta import meta
from sayso.api.options import Metrics
from sayso.api.result import Result, envelope
from sayso.api.score import score
from sayso.io.columns import map_fields
from sayso.io.readers import open_table
from sayso.options import RunOptions
from sayso.report.document import Report
from sayso.scoring.selection import choose, default_metrics, listed

_RATINGS = ("grounded", "quality")
_PROVENANCE = (
    "The example is model-written and model-labelled: three made-up support bots on 23 "
    "questions. It shows the workflow, and is no evidence about any metric."
)


def demo(folder: Path, metrics: Metrics, **options: Unpack[RunOptions]) -> Result:
    with as_file(files("sayso").joinpath("example/support_bots.jsonl")) as path:
        table = replace(open_table(path).in_memory(), name="the example")
    chosen = listed(metrics) or default_metrics(map_fields(table, {}).fields)
    declared = [choose(one).metric for one in chosen]
    explain = any(metric.explains for metric in declared)
    scored = score(table, chosen, output=folder / "scored.csv", explain=explain, **options)
    if any(metric.level == "system" for metric in declared):  # These leave no column to read.
        checked = meta(table, chosen, human=_RATINGS, **options)
    else:
        checked = meta(folder / "scored.csv", human=_RATINGS, **options)

    def report() -> Report:
        first, second = scored._report, checked._report
        for section in second.sections:
            section.leave_to_page(keep=1)
        return Report(
            "sayso demo: three support bots",
            [first.verdict[0], *second.verdict, _PROVENANCE],
            [first.sections[0], *second.sections, *first.sections[1:]],
            first.legend,
        )

    both = scored.to_dict(), checked.to_dict()
    content = {"results": scored.results + checked.results, "score": both[0], "meta": both[1]}
    content |= {name: both[0][name] for name in ("seed", "resamples", "sample")}
    notices = list(dict.fromkeys([*both[0]["notices"], *both[1]["notices"]]))
    return Result(envelope("demo", content, notices), report, table.paths)
