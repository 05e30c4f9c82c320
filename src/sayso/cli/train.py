"""`sayso train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sayso.cli.output import Reporting
from sayso.cli.shared import Delimiter, Encoding, HeaderRow, Reading, Sheet


def train(
    reporting: Reporting,
    metric: Annotated[
        str, Argument(help="A learned metric, with any options, as quality or faithfulness.")
    ],
    corpus: Annotated[
        list[str],
        Option(
            metavar="FILE", help="Conversations: a file, a folder or a data set. May be repeated."
        ),
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="The folder for the weights.")
    ],
    human: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The ratings or labels, for a metric that learns from them."),
    ] = None,
    epochs: Annotated[
        int | None, Option(metavar="N", help="Passes per stage, in place of the recipe's.")
    ] = None,
    examples: Annotated[
        int | None, Option(metavar="N", help="Most examples per stage, in place of the recipe's.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace weights that the folder holds.")
    ] = False,
    column_map: Annotated[
        list[str] | None,
        Option("--map", metavar="FIELD=COLUMN", help="Say which column holds a field."),
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header_row: HeaderRow = None,
    delimiter: Delimiter = None,
    device: Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")] = "auto",
    seed: Annotated[int, Option(metavar="N", help="Seed of the split and the training.")] = 0,
) -> None:
    """Fit a learned metric to your conversations or ratings.

    Run the same command again to go on after an interruption.
    """
    from sayso.api.train import run_training

    reporting.check(corpus)
    reading = Reading(
        column_map=column_map,
        sheet=sheet,
        encoding=encoding,
        header_row=header_row,
        delimiter=delimiter,
        device=device,
        seed=seed,
    )
    reporting.deliver(
        run_training(
            metric,
            corpus,
            output,
            human=human,
            epochs=epochs,
            examples=examples,
            overwrite=overwrite,
            options=reading.options(),
        )
    )
