"""`sayso.sample`."""

import math
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from sayso.analysis.estimate import EstimateInputs
from sayso.analysis.label_join import keys_of
from sayso.analysis.labels import Found, RatingReader, rater_of
from sayso.analysis.questions import LabelQuestion, question_with, usual_question
from sayso.analysis.sampled_labels import Labels, collect_labels
from sayso.analysis.sampling import Forecast, Selection, forecast, select
from sayso.analysis.slices import slices_of
from sayso.api.estimate import LabelScale, helping_metrics
from sayso.api.options import FilePath, Metrics, Names, names_in
from sayso.api.result import Result
from sayso.api.session import running
from sayso.errors import InputError
from sayso.io import sample_file as own
from sayso.io.atomic import check_output, write_text
from sayso.io.cells import is_blank
from sayso.io.readers import open_table
from sayso.io.table import cell_at
from sayso.io.writers import write_table, writer_for
from sayso.notices import notice, silenced
from sayso.options import Options
from sayso.report.labelling import Cells, Sheet, readable_cells
from sayso.report.pages.estimates import sample_report
from sayso.scoring.rows import InputRows
from sayso.scoring.selection import as_sequence, listed
from sayso.stats.raters import Singles

_USUAL_SIZE, _MOST_CHOICES = 100, 11
_USUAL_MARGINS = (0.1, 0.05, 0.03, 0.02)
_FIRST_COLUMNS = ("id", "system")
_TEXT_COLUMNS = ("context", "source", "tool_calls", "references", "response")


class SampleResult(Result):
    """Its `results` are the rows to label."""

    sheet: Sheet

    def save_html(self, path: FilePath) -> None:
        """Write the labelling page."""
        if "response" not in self.sheet.columns:
            raise InputError("The page needs responses to show. Give --map response=COLUMN.")
        if self.sheet.scale[1] - self.sheet.scale[0] >= _MOST_CHOICES:
            raise InputError(f"The page has room for {_MOST_CHOICES} labels. Shorten --scale.")
        if all(row[own.LABEL] is not None for row in self.sheet.rows):
            notice(f"Every row of the sample has a label, so {path} is not written.")
            return
        write_text(self._writable(path), self.sheet.page())


def _check_output(path: Path, inputs: Sequence[Path]) -> None:
    writer_for(path)
    check_output(path, inputs)
    labelled = False
    with suppress(InputError), silenced():
        labelled = any(not is_blank(row.cells.get(own.LABEL)) for row in open_table(path))
    if labelled:
        raise InputError(
            f"{path} holds labels, which would be lost. Choose another name. To add rows to that "
            "sample, give it as --labels."
        )


def _size(n: int | None, precision: float | None, ahead: Forecast, so_far: int) -> int:
    if n is not None or precision is None:
        return n or _USUAL_SIZE
    if (needed := ahead.labels_for(precision)) is None:
        raise InputError(
            f"Even with all {ahead.rows:,} rows labelled, the margin could be "
            f"±{ahead.margin(ahead.rows):.2g}. Score more rows, raise --precision, or give -n."
        )
    return max(needed - so_far, 0)


def _answers(found: Found) -> list[Cells]:
    """Carry a row's earlier labels over, as they were typed."""
    return [
        {
            own.LABEL: cell_at(row.cells, column),
            own.COMMENT: row.cells.get(own.COMMENT),
            own.RATER: rater_of(table, row),
        }
        for table, row, column in found
    ] or [dict.fromkeys((own.LABEL, own.COMMENT, own.RATER))]


def _sheet(
    data: InputRows,
    chosen: Selection,
    answers: Sequence[Found],
    columns: Sequence[str],
    *,
    name: str,
    question: LabelQuestion,
    scale: tuple[int, int],
) -> Sheet:
    keys, entries = keys_of(data), data.entries_at(chosen.rows.tolist())
    # Excel would turn 1-5 into a date.
    about = {own.ASKED: question.text, own.SCALE: f"{scale[0]} to {scale[1]}"}
    rows, records = [], []
    for position, probability in zip(
        chosen.rows.tolist(), chosen.probabilities.tolist(), strict=True
    ):
        cells = readable_cells(data, entries[position], columns)
        for answer in _answers(answers[position] if answers else []):
            rows.append(
                cells | answer | about | {own.PROBABILITY: probability, own.ROW_KEY: keys[position]}
            )
            records.append(entries[position].record)
    present = dict.fromkeys(column for row in rows for column in row)
    last = (*_TEXT_COLUMNS, *own.OWN_COLUMNS)
    order = dict.fromkeys(
        [*_FIRST_COLUMNS, *(column for column in present if column not in last), *last]
    )
    return Sheet(
        name, [column for column in order if column in present], rows, records, question, scale
    )


def sample(
    data: Any,
    metric: Metrics = None,
    *,
    n: int | None = None,
    precision: float | None = None,
    output: FilePath | None = None,
    labels: Any = None,
    human: str = own.LABEL,
    on: Names = None,
    positive: object = None,
    question: str | None = None,
    scale: LabelScale = None,
    paired: bool = False,
    slice: Names = None,
    **options: Unpack[Options],
) -> SampleResult:
    """Choose `n` rows for people to label, or as many as a margin of `precision` needs.

    `labels` is an earlier sample to add to, with its labels in the column `human`. `question` and
    `scale` are what people are asked. Each value of a `slice` column gets a fair share of the rows,
    and with `paired` every system's response to a chosen input is taken.
    """
    if n is not None and not (isinstance(n, Integral) and n >= 1):
        raise InputError(f"-n must be a whole number from 1 up, not {n!r}.")
    if precision is not None and not (isinstance(precision, Real) and 0 < precision < math.inf):
        raise InputError(f"--precision must be above 0, such as 0.05, not {precision!r}.")
    ends = (0, 1) if scale is None else own.parse_scale(scale)
    with running(options) as run:
        metric = as_sequence(metric)
        expected = [*listed(metric), *names_in(slice)]
        table, files = run.open_with_labels(data, labels, names_in(on), expected)
        if output is not None:
            _check_output(Path(output), run.inputs)
        requests = helping_metrics(table, metric, run.options)
        if len(requests) > 1:
            raise InputError("Name one metric with -m. The labels will serve for any other too.")
        workload, answers = run.workload(table, requests), list[Found]()
        count = len(workload.rows)
        earlier = Labels(human, np.full(count, np.nan), None, ends, Singles(*np.empty((2, 0), int)))
        if files:
            reader = RatingReader(workload.rows, files, names_in(on), [human])
            earlier = collect_labels(reader, workload.rows, human, positive, scale)
            answers = list(reader.answered(human))
            ends = math.floor(earlier.scale[0]), math.ceil(earlier.scale[1])
            if earlier.warning:
                notice(f"The earlier sample may not fit: {earlier.warning}.")
        workload = workload.sampled()
        kept = workload.rows.positions
        # Probabilities are recorded for the whole file, and worked out for the rows in use.
        share, inside = len(kept) / count, earlier.take(kept)
        if inside.is_sampled.sum() < earlier.is_sampled.sum():
            raise InputError("The earlier sample has rows that --sample leaves out. Drop --sample.")
        if inside.probabilities is not None:
            inside = replace(inside, probabilities=np.minimum(inside.probabilities / share, 1))
        slices = slices_of(workload.rows, names_in(slice, whole=table.columns))
        scored = workload.score()
        evidence = EstimateInputs.of(scored, scored.measures[0], inside)
        if files and not earlier.warning and (bias := evidence.bias()):
            notice(f"Adding rows does not mend the earlier sample: {bias}.")
        ahead = forecast(evidence)
        size = _size(n, precision, ahead, int(inside.is_sampled.sum()))
        chosen = select(
            evidence, size, slices, run.options["seed"], scored.layout.items if paired else None
        )
        asked = question or earlier.asked
        sheet = _sheet(
            scored.rows,
            chosen._replace(probabilities=chosen.probabilities * share),
            [answers[index] for index in kept] if answers else [],
            list(dict.fromkeys(table.find(part.column) or part.column for part in slices)),
            name=Path(output).name.partition(".")[0] if output else "sample",
            question=question_with(asked)
            if asked
            else usual_question(scored.measures[0], is_graded=ends != (0, 1)),
            scale=ends,
        )
        if output is not None:
            is_text = bool({".csv", ".tsv"} & set(map(str.lower, Path(output).suffixes)))
            write_table(Path(output), sheet.table(as_text=is_text))
        margins = {margin * (ends[1] - ends[0]) for margin in _USUAL_MARGINS} | {precision or 0} - {
            0
        }
        content = {
            "results": [row.cells for row in sheet.table(as_text=False)],
            **{"sampled": len(chosen.rows), "added": chosen.added},
            **{"margin": ahead.margin(len(chosen.rows)), "from_labels": ahead.from_labels},
            "needed": [
                {"precision": margin, "labels": ahead.labels_for(margin)}
                for margin in sorted(margins, reverse=True)
            ],
            **scored.describe(),
        }
        command = ["sayso", "estimate", table.name if table.paths else "FILE"]
        command += ["-m", requests[0].label, "--human", own.LABEL, "--labels", "LABELS.csv"]
        command += ["--unit", run.options["unit"]] * (run.options["unit"] != "last")
        step = f"Once they are labelled, run: {shlex.join(command)}"
        result = run.result(
            "sample", content, partial(sample_report, scored, content, step), SampleResult
        )
        result.sheet = sheet
        return result
