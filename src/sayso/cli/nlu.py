"""`sayso nlu`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sayso.cli.nlu_models import predict, submit, train
from sayso.cli.output import Reporting, print_json
from sayso.cli.shared import AsJson
from sayso.options import FileOptions, ResamplingOptions


def data(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to fill.")],
    tasks: Annotated[list[str] | None, Argument(help="Default: all seven.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that differ.")] = False,
    as_json: AsJson = False,
) -> None:
    """Fetch DialoGLUE's data sets, and write them in its folder layout."""
    from sayso.api.nlu_data import write_benchmark

    written = write_benchmark(output, tasks, overwrite=overwrite)
    if as_json:
        print_json("nlu data", written)


def evaluate(
    reading: FileOptions,
    resampling: ResamplingOptions,
    reporting: Reporting,
    files: Annotated[
        list[str],
        Argument(help="A DialoGLUE submission, or tables of predicted and true labels: OLD NEW."),
    ],
    few: Annotated[bool, Option("--few", help="The submission has five few-shot runs.")] = False,
    true: Annotated[str | None, Option(metavar="COLUMN", help="A table's true labels.")] = None,
    predicted: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A table's predictions. Repeat it to compare models."),
    ] = None,
    text: Annotated[str | None, Option(metavar="COLUMN", help="A table's utterances.")] = None,
) -> None:
    """Score a DialoGLUE submission, or predictions of your own intents or slots."""
    from sayso.api import nlu_evaluate

    reporting.check(files)
    result = nlu_evaluate.evaluate(
        files, few=few, true=true, predicted=predicted or (), text=text, **reading, **resampling
    )
    reporting.deliver(result)


SUBCOMMANDS: dict[str, Callable[..., None]] = {
    command.__name__: command for command in (data, train, predict, evaluate, submit)
}
