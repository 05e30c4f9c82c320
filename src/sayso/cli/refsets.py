"""`sayso refsets`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from sayso.cli.output import Reporting, print_json
from sayso.cli.rouge import Exceptions, WordFlags
from sayso.cli.shared import AsJson, MetricNames
from sayso.options import Options, ResamplingOptions

if TYPE_CHECKING:
    from sayso.text.perl_tokens import Tokeniser

References = Annotated[Path, Argument(help="A folder of references, with DUC's file names.")]
Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write to.")]


@dataclass
class Wording:
    remove_stop_words: Annotated[
        bool, Option("--remove-stop-words", help="Drop the words on ROUGE's stop list.")
    ] = False
    exceptions: Exceptions = "wordnet"

    def tokeniser(self) -> "Tokeniser":
        words = WordFlags(
            stem=True, no_stop_words=self.remove_stop_words, exceptions=self.exceptions
        )
        return words.tokeniser()


def _finish(job: str, rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json(f"refsets {job}", {"results": rows})


def curve(
    options: Options,
    reporting: Reporting,
    file: Annotated[str, Argument(help="Rated responses, each with several references.")],
    human: Annotated[list[str], Option(metavar="COLUMN", help="People's ratings or labels.")],
    metric: MetricNames = None,
    up_to: Annotated[
        int | None,
        Option(metavar="N", min=2, help="The most references. Default: what most rows have."),
    ] = None,
    subsets: Annotated[int, Option(metavar="N", min=1, help="Subsets of each size.")] = 20,
    rescore: Annotated[
        bool, Option("--rescore", help="For metrics such as BLEU, score each subset afresh.")
    ] = False,
    statistic: Annotated[
        str, Option(metavar="NAME", help="pearson, spearman, kendall or pairwise_accuracy.")
    ] = "spearman",
    labels: Annotated[str | None, Option(metavar="FILE", help="Ratings kept elsewhere.")] = None,
    on: Annotated[list[str] | None, Option(metavar="COLUMN", help="What joins --labels.")] = None,
    positive: Annotated[str | None, Option(metavar="LABEL", help="The good label.")] = None,
) -> None:
    """Show agreement with people against the number of references."""
    from sayso.api import refsets

    reporting.check([file, labels])
    result = refsets.curve(
        file,
        metric or ["rouge1"],
        human=human,
        labels=labels,
        on=on or (),
        positive=positive,
        statistic=statistic,
        up_to=up_to,
        subsets=subsets,
        rescore=rescore,
        options=options,
    )
    reporting.deliver(result)


def score(
    wording: Wording,
    systems: Annotated[Path, Argument(help="A folder of summaries, with DUC's file names.")],
    references: References,
    output: Folder,
    comparison: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="same-length, all-lengths, smallest, second-smallest, second-largest, largest, "
            "one-smaller, one-larger, one-per-length or one-per-author. Default: all.",
        ),
    ] = None,
    whole_references: Annotated[
        bool, Option("--whole-references", help="Do not cut references to the summary's length.")
    ] = False,
    seed: Annotated[int, Option(metavar="N", help="Seed of the subsets.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Score DUC systems against each choice of references."""
    from sayso.api.options import names_in
    from sayso.compat.duc.jobs import score_systems

    rows = score_systems(
        systems,
        references,
        output,
        kinds=names_in(comparison),
        tokeniser=wording.tokeniser(),
        whole_references=whole_references,
        seed=seed,
    )
    _finish("score", rows, as_json)


def between(
    wording: Wording,
    references: References,
    output: Folder,
    authors: Annotated[
        Literal["same", "other", "all"], Option(help="Whose summaries judge an author's.")
    ] = "other",
    as_json: AsJson = False,
) -> None:
    """Score DUC references against each other."""
    from sayso.compat.duc.jobs import score_authors

    rows = score_authors(references, output, authors=authors, tokeniser=wording.tokeniser())
    _finish("between", rows, as_json)


def humans(
    table: Annotated[Path, Argument(help="results1_table.txt or short.results.table.")],
    year: Annotated[int, Option(metavar="YEAR", min=2001, max=2002, help="The table's year.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The CSV to write.")],
    as_json: AsJson = False,
) -> None:
    """Average DUC's judgements by system and length."""
    from sayso.compat.duc.jobs import average_judgements

    _finish("humans", average_judgements(table, output, year=year), as_json)


def correlate(
    options: ResamplingOptions,
    reporting: Reporting,
    human: Annotated[Path, Argument(help="The table that `humans` writes.")],
    scores: Annotated[list[Path], Argument(help="Tables that `score` writes.")],
    standard: Annotated[
        Path | None, Option(metavar="FILE", help="The score table to take differences from.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Write the study's tables here.")
    ] = None,
    pairwise: Annotated[
        bool, Option("--pairwise", help="Correlate the differences between pairs of systems.")
    ] = False,
    intervals: Annotated[bool, Option("--intervals", help="Add 95% intervals.")] = False,
) -> None:
    """Correlate DUC systems' ROUGE scores with people's."""
    from sayso.api import refsets

    reporting.check([human, standard, *scores])
    result = refsets.correlate(
        human,
        scores,
        standard=standard,
        output=output,
        pairwise=pairwise,
        intervals=intervals,
        options=options,
    )
    reporting.deliver(result)


def convert(
    folder: Annotated[Path, Argument(help="A folder of summaries.")],
    to: Annotated[Literal["see", "text"], Option(help="SEE, or text with one sentence a line.")],
    output: Folder,
    resplit: Annotated[
        bool, Option("--resplit", help="Join the lines, and find the sentences afresh.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Convert summaries between SEE and plain text."""
    from sayso.compat.duc import jobs as duc

    _finish("convert", duc.convert(folder, output, to_see=to == "see", resplit=resplit), as_json)


SUBCOMMANDS: dict[str, Callable[..., None]] = {
    command.__name__: command for command in (curve, score, between, humans, correlate, convert)
}
