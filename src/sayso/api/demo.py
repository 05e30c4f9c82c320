"""The whole job on the packaged example."""

import json
from dataclasses import replace
from importlib.resources import as_file, files
from pathlib import Path
from typing import Unpack

from sayso.analysis.questions import QUESTIONS
from sayso.api.check import CheckResult, check
from sayso.api.estimate import estimate
from sayso.api.meta import meta
from sayso.api.options import Metrics
from sayso.api.result import Result, envelope
from sayso.api.sample import sample
from sayso.api.score import score
from sayso.io.atomic import write_text
from sayso.io.columns import map_fields
from sayso.io.readers import open_table
from sayso.io.table import Table
from sayso.io.writers import write_table
from sayso.notices import silenced
from sayso.options import RunOptions
from sayso.report.document import Report
from sayso.scoring.selection import choose, default_metrics, listed

SCORED, LABELS, PAGE, GATE = "scored.csv", "example-labels.csv", "label.html", "gate.toml"
_RATINGS = ("grounded", "quality")
_LABELLED = 30
_PROVENANCE = (
    "The example is model-written and model-labelled: three made-up support bots on 23 "
    "questions. It shows the workflow, and is no evidence about any metric."
)
_RULES = """\
new = "{scored}"

[[rule]]
metric = {metric}
human = "label"
labels = "{labels}"
max_flagged = 0.10
"""


class DemoResult(Result):
    ending: list[str]
    """Where the files are, what the corrected rate rests on, that rate, and the gate's verdict."""


def _label_and_gate(
    folder: Path, example: Table, metric: str, options: RunOptions
) -> tuple[Result, CheckResult]:
    """Draw a sample, copy the example's labels into it, and gate on the corrected rate."""
    options = {**options, "sample": None}  # The scored file holds only the rows in use.
    question = QUESTIONS["faithfulness"].text
    chosen = sample(folder / SCORED, metric, n=_LABELLED, question=question, **options)
    chosen.save_html(folder / PAGE)
    given = {row.cells["id"]: row.cells["grounded"] for row in example}
    rows = [
        {**row.cells, "label": given[row.cells["id"]], "rater": "model-labelled"}
        for row in chosen.sheet.table(as_text=True)
    ]
    write_table(folder / LABELS, Table.of(LABELS, rows))
    write_text(
        folder / GATE, _RULES.format(scored=SCORED, metric=json.dumps(metric), labels=LABELS)
    )
    corrected = estimate(folder / SCORED, metric, human="label", labels=folder / LABELS, **options)
    return corrected, check(folder / GATE, **options)


def demo(folder: Path, metrics: Metrics, **options: Unpack[RunOptions]) -> DemoResult:
    with as_file(files("sayso").joinpath("example/support_bots.jsonl")) as path:
        table = open_table(path)
        table = replace(table, name="the example", read=list(table).__iter__)
    chosen = listed(metrics) or default_metrics(map_fields(table, {}).fields)
    choices = list(map(choose, chosen))
    explain = any(choice.metric.explains for choice in choices)
    scored = score(table, chosen, output=folder / SCORED, explain=explain, **options)
    by_row = [choice.label for choice in choices if choice.metric.level != "system"]
    if len(by_row) < len(choices):  # The others leave no column to read.
        checked = meta(table, chosen, human=_RATINGS, **options)
    else:
        checked = meta(folder / SCORED, human=_RATINGS, **options)
    helping = "faithfulness" if "faithfulness" in by_row else [*by_row, "length"][0]
    with silenced():
        corrected, gate = _label_and_gate(folder, table, helping, options)
    verdict = " ".join(gate._report.verdict[:2]).replace("people's labels", "the example's labels")
    outcome = [corrected._report.verdict[0], verdict]

    def report() -> Report:
        first, second, third = scored._report, checked._report, corrected._report
        for section in second.sections:
            section.leave_to_page(keep=1)
        second.sections[0].opening = " ".join(second.verdict)
        details = [
            *second.sections,
            *third.sections,
            replace(gate._report.sections[0], title="Gate"),
        ]
        return Report(
            "sayso demo: three support bots",
            [*outcome, first.verdict[0], _PROVENANCE],
            [*first.sections, *(replace(section, appendix=True) for section in details)],
            first.legend,
            rates=[third.rates[0], *first.rates],
        )

    parts = {"score": scored, "meta": checked, "estimate": corrected, "check": gate}
    content = {name: part.to_dict() for name, part in parts.items()}
    run = {name: content["score"][name] for name in ("seed", "resamples", "sample")}
    notices = list(
        dict.fromkeys(message for part in content.values() for message in part["notices"])
    )
    found = {"results": scored.results + checked.results, **content, **run}
    result = DemoResult(envelope("demo", found, notices), report, table.paths)
    result.ending = [
        f"A sample's labels are in {folder / LABELS}. They are model-labelled; to label those rows "
        f"yourself, open {folder / PAGE}. The gate's rule is in {folder / GATE}.",
        corrected._report.verdict[1],
        *outcome,
    ]
    return result
