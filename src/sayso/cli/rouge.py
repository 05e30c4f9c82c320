"""`sayso rouge`, which takes the flags of ROUGE-1.5.5.pl."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from sayso.errors import InputError
from sayso.notices import inform, notice, printable

if TYPE_CHECKING:
    from sayso.metrics.overlap.rouge_counts import Variant
    from sayso.text.perl_tokens import Tokeniser


Exceptions = Annotated[
    Literal["wordnet", "none"],
    Option(help="The stemmer's irregular words. none copies an installation with an empty table."),
]


def _number(text: str | float, flag: str, most: int) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value <= most:
        raise InputError(f"{flag} must be a number from 0 to {most}, not {text}.")
    return value


@dataclass
class Variants:
    longest: Annotated[int, Option("-n", metavar="N", min=0, help="ROUGE-1 to ROUGE-N.")] = 0
    no_lcs: Annotated[bool, Option("-x", help="Leave out ROUGE-L.")] = False
    weight: Annotated[str | None, Option("-w", metavar="W", help="ROUGE-W, such as 1.2.")] = None
    gap: Annotated[
        int | None, Option("-2", metavar="GAP", help="ROUGE-S; -1 is a gap of any size.")
    ] = None
    with_unigrams: Annotated[bool, Option("-u", help="ROUGE-SU in place of ROUGE-S.")] = False
    both_skips: Annotated[bool, Option("-U", help="Both ROUGE-S and ROUGE-SU.")] = False
    elements: Annotated[str | None, Option("-3", hidden=True)] = None

    def chosen(self) -> "list[Variant]":
        from sayso.metrics.overlap.rouge_counts import Variant

        if self.elements is not None:
            raise InputError(
                "-3 (Basic Elements) is not supported: it scores the output of a separate parser. "
                "Use the Perl script for it."
            )
        names = [str(n) for n in range(1, self.longest + 1)]
        names += [] if self.no_lcs else ["L"]
        names += [] if self.weight is None else [f"W-{self.weight}"]
        if self.gap is not None:
            kinds = ["SU"] if self.with_unigrams else ["S", "SU"] if self.both_skips else ["S"]
            names += [f"{kind}{'*' if self.gap < 0 else self.gap}" for kind in kinds]
        if not names:
            raise InputError("-x leaves nothing to compute. Add -n, -w or -2.")
        return [Variant.named(name) for name in names]


@dataclass
class WordFlags:
    stem: Annotated[bool, Option("-m", help="Stem words.")] = False
    no_stop_words: Annotated[bool, Option("-s", help="Remove stop words.")] = False
    word_limit: Annotated[
        int | None, Option("-l", metavar="N", min=0, help="Cut every text to N words.")
    ] = None
    byte_limit: Annotated[
        int | None, Option("-b", metavar="N", min=0, help="Cut every text to N bytes.")
    ] = None
    data: Annotated[
        Path | None,
        Option("-e", metavar="DIR", envvar="ROUGE_EVAL_HOME", help="Look here for the stop list."),
    ] = None
    exceptions: Exceptions = "wordnet"

    def tokeniser(self) -> "Tokeniser":
        from sayso.compat.rouge.home import has_empty_exception_table
        from sayso.metrics.overlap.rouge_stop_list import stop_words
        from sayso.text.perl_tokens import Tokeniser

        if self.word_limit is not None and self.byte_limit is not None:
            raise InputError("Give a limit in words (-l) or in bytes (-b), not both.")
        full_table = self.exceptions == "wordnet"
        if self.stem and full_table and self.data and has_empty_exception_table(self.data):
            notice(
                f"The exception table in {self.data} is empty, and the full one is used here. For "
                "that installation's numbers, add --exceptions none."
            )
        return Tokeniser(
            stem=self.stem,
            exceptions=full_table,
            stop_words=stop_words(self.data) if self.no_stop_words else frozenset(),
            word_limit=self.word_limit or 0,
            byte_limit=self.byte_limit or 0,
        )


@dataclass
class Averages:
    formula: Annotated[
        Literal["A", "B"],
        Option("-f", help="A pools the references; B takes the one with the best recall."),
    ] = "A"
    alpha: Annotated[float, Option("-p", metavar="P", help="The weight of precision in F.")] = 0.5
    totals: Annotated[
        int,
        Option(
            "-t", metavar="N", min=0, max=2, help="1 pools all summaries' counts; 2 prints them."
        ),
    ] = 0
    resamples: Annotated[int, Option("-r", metavar="N", min=1, help="Resamples.")] = 1000
    confidence: Annotated[str, Option("-c", metavar="PERCENT", help="Confidence level.")] = "95"
    details: Annotated[bool, Option("-d", help="Print each summary's scores too.")] = False


def rouge(
    variants: Variants,
    words: WordFlags,
    averages: Averages,
    config: Annotated[Path | None, Argument(help="The XML configuration, or a list.")] = None,
    system: Annotated[str | None, Argument(help="The ID of the system to score.")] = None,
    every_system: Annotated[bool, Option("-a", help="Score every system.")] = False,
    list_format: Annotated[
        str | None,
        Option("-z", metavar="FORMAT", help="CONFIG is a list of files in SPL, SEE or ISI format."),
    ] = None,
    make_home: Annotated[
        Path | None, Option(metavar="DIR", help="Write a folder that pyrouge can be pointed at.")
    ] = None,
) -> None:
    """Stand in for ROUGE-1.5.5.pl: the same flags, files and output."""
    from sayso.compat.rouge import home as rouge_home
    from sayso.compat.rouge.config import read_configuration, read_file_list
    from sayso.compat.rouge.output import result_lines
    from sayso.compat.rouge.scoring import Averaging, averaged, count_files

    chosen = variants.chosen()
    if (config is None) == (make_home is None):
        raise InputError("Give either a configuration file, or --make-home DIR.")
    if make_home:
        rouge_home.make_home(make_home, ["--exceptions", words.exceptions])
        inform(f"Wrote {make_home}. Use it as pyrouge.Rouge155({str(make_home.resolve())!r}).")
    if config is None:
        return
    averaging = Averaging(
        alpha=_number(averages.alpha, "-p", 1),
        resamples=averages.resamples,
        confidence=_number(averages.confidence, "-c", 100),
        pool_counts=bool(averages.totals),
    )
    tokeniser = words.tokeniser()
    if list_format is not None:
        system = system or "X"
        evaluations = read_file_list(config, list_format, system)
    elif every_system or system is not None:
        system = None if every_system else system
        evaluations = read_configuration(config)
    else:
        raise InputError(f"Name a system after {config}, or give -a for all of them.")
    if not evaluations:
        raise InputError(f"{config} lists no summaries.")
    counts = count_files(evaluations, system, chosen, tokeniser, best=averages.formula == "B")
    for name, own in counts.items():
        for scores in averaged(chosen, own, averaging):
            lines = result_lines(
                name,
                scores,
                confidence=averages.confidence,
                totals=averages.totals,
                details=averages.details,
            )
            print(printable("\n".join(lines)))
