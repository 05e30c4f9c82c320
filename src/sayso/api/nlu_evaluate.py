"""`sayso nlu evaluate`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sayso.api.result import Result
from sayso.api.session import running
from sayso.errors import InputError, quoted
from sayso.io.source import Source
from sayso.nlu.scoring.assessment import assess
from sayso.nlu.scoring.leaderboard import as_leaderboard, score_submission
from sayso.nlu.scoring.predictions import KNOWN_COLUMNS, read_predictions
from sayso.nlu.scoring.submissions import read_submission
from sayso.nlu.tasks import TASKS
from sayso.report.pages.nlu_predictions import predictions_report
from sayso.report.pages.nlu_submission import submission_report


def evaluate(
    files: Sequence[str],
    *,
    few: bool = False,
    true: str | None = None,
    predicted: Sequence[str] = (),
    text: str | None = None,
    **options: Any,
) -> Result:
    """Score one DialoGLUE submission, or tables of predicted and true labels."""
    with running(options) as run:
        sources = [Source(file, encoding=run.options["encoding"]) for file in files]
        name = sources[0].name
        submission = next(filter(None, map(read_submission, sources)), None)
        if submission:
            if len(files) > 1 or true or predicted or text:
                raise InputError(
                    "A DialoGLUE submission is scored alone, without --true, --predicted or --text."
                )
            rows = score_submission(name, submission, run.resampling, few=few)
            content = {"results": rows, **as_leaderboard(rows), "phase": "few" if few else "full"}
            report = partial(submission_report, name, rows)
        elif few:
            raise InputError(
                f"{name}: --few is for a DialoGLUE submission, which is one JSON object with "
                f"keys among {quoted(TASKS)}."
            )
        else:
            expected = [*KNOWN_COLUMNS, *predicted, *filter(None, [true, text])]
            tables = [run.open(source, expected) for source in sources]
            found = assess(read_predictions(tables, true, predicted, text), run.resampling)
            content = {
                "results": found.results,
                "comparisons": found.comparisons,
                "confusions": found.confusions,
                "inputs": found.predictions.mappings,
            }
            report = partial(predictions_report, found)
        run.inputs.extend(source.path for source in sources)
        return run.result("nlu evaluate", content, report)
