"""`sayso train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sayso.cli.output import Reporting
from sayso.cli.shared import column_map
from sayso.options import FileOptions, with_defaults


def train(
    files: FileOptions,
    reporting: Reporting,
    metric: Annotated[
        str, Argument(help="A learned metric, with any options, as quality or faithfulness.")
    ],
    corpus: Annotated[
        list[str],
        Option(
            metavar="FILE",
            help="Conversations: a file, a folder or a data set. May be repeated. For "
            "faithfulness, also synthetic (train afresh, on generated rows too) and true "
            "(calibrate on TRUE's sets).",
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
    columns: Annotated[
        list[str] | None,
        Option("--map", metavar="FIELD=COLUMN", help="Say which column holds a field."),
    ] = None,
    device: Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")] = "auto",
    seed: Annotated[int, Option(metavar="N", help="Seed of the split and the training.")] = 0,
) -> None:
    """Fit a learned metric to your conversations or ratings.

    Run the same command again to go on after an interruption.
    """
    from sayso.api.train import run_training

    reporting.check(corpus)
    options = with_defaults({**files, "map": column_map(columns), "device": device, "seed": seed})
    reporting.deliver(
        run_training(
            metric,
            corpus,
            output,
            human=human,
            epochs=epochs,
            examples=examples,
            overwrite=overwrite,
            options=options,
        )
    )
