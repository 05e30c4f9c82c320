"""The options that several commands share, in groups that a command takes as one argument."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from contextvars import ContextVar
from dataclasses import dataclass, is_dataclass
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

from typer import Option

from sayso.cli.plugins import load_plugin
from sayso.errors import InputError

if TYPE_CHECKING:
    from sayso.api.options import Options, RunOptions

MetricNames = Annotated[
    list[str] | None,
    Option("--metric", "-m", metavar="NAME", help="A metric, or a comma list. May be repeated."),
]
ColumnsOrMetrics = Annotated[
    list[str] | None,
    Option(
        "--metric", "-m", metavar="NAME", help="A column of scores, or else a metric to compute."
    ),
]
LowerIsBetter = Annotated[
    list[str] | None, Option(metavar="NAME", help="A score column where lower is better.")
]
Statistic = Annotated[
    str,
    Option(metavar="NAME", help="Rank metrics by pearson, spearman, kendall or pairwise_accuracy."),
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text encoding.")]
HeaderRow = Annotated[
    int | None,
    Option(metavar="N", help="The header's line or row. Rows in doubt below it are then records."),
]
Delimiter = Annotated[
    str | None, Option(metavar="CHAR", help="What separates cells: a character, tab or space.")
]

json_stream: ContextVar[TextIO | None] = ContextVar("json_stream", default=None)


class Unit(StrEnum):
    last = "last"
    turns = "turns"
    dialogue = "dialogue"


@dataclass
class Plugins:
    plugin: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A Python file of your own metrics or data sets."),
    ] = None

    def __post_init__(self) -> None:
        for path in self.plugin or ():
            load_plugin(path)


@dataclass
class Running(Plugins):
    sample: Annotated[int | None, Option(metavar="N", help="Use a fixed sample of N rows.")] = None
    device: Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")] = "auto"
    batch_tokens: Annotated[
        int | None, Option(metavar="N", help="Tokens per model batch. Lower it to save memory.")
    ] = None
    workers: Annotated[int, Option(metavar="N", help="Score in N processes.")] = 1
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Score on this Dask scheduler's workers.")
    ] = None
    no_cache: Annotated[bool, Option("--no-cache", help="Neither read nor keep scores.")] = False
    seed: Annotated[int, Option(metavar="N", help="Seed of intervals and tests.")] = 0
    resamples: Annotated[int, Option(metavar="N", help="Draws per interval or test.")] = 1000

    def run_options(self) -> "RunOptions":
        return {
            "sample": self.sample,
            "device": self.device,
            "batch_tokens": self.batch_tokens,
            "workers": self.workers,
            "scheduler": self.scheduler,
            "cache": not self.no_cache,
            "seed": self.seed,
            "resamples": self.resamples,
        }


def column_map(texts: list[str] | None) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for text in texts or ():
        field, equals, column = text.partition("=")
        if not equals or field in mapping:
            raise InputError(f"--map {text}: write FIELD=COLUMN, once for each field.")
        mapping[field] = column
    return mapping


@dataclass
class Reading(Running):
    column_map: Annotated[
        list[str] | None,
        Option(
            "--map", metavar="FIELD=COLUMN", help="Say which column holds a field. FIELD= unmaps."
        ),
    ] = None
    unit: Annotated[
        Unit, Option(help="In chat logs: the last assistant turn, each of them, or the whole.")
    ] = Unit.last
    keep_reasoning: Annotated[
        bool, Option("--keep-reasoning", help="Score <think> blocks and reasoning parts too.")
    ] = False
    sheet: Sheet = None
    encoding: Encoding = None
    header_row: HeaderRow = None
    delimiter: Delimiter = None

    def options(self) -> "Options":
        return {
            **self.run_options(),
            "map": column_map(self.column_map),
            "unit": self.unit.value,
            "keep_reasoning": self.keep_reasoning,
            "sheet": self.sheet,
            "encoding": self.encoding,
            "header_row": self.header_row,
            "delimiter": self.delimiter,
        }


@contextmanager
def _reserving_standard_output() -> Iterator[None]:
    """Keep standard output for the JSON. What a plugin or a library prints goes to the log."""
    token = json_stream.set(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        json_stream.reset(token)


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show the parser a dataclass parameter as its fields, and the command as one object."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        one.name: one.annotation for one in own if is_dataclass(one.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [one for one in own if one.name not in groups]
    flat += [one for fields in members.values() for one in fields.values()]

    @wraps(command)
    def grouped(**arguments: Any) -> None:
        with _reserving_standard_output() if arguments.get("as_json") else nullcontext():
            for name, group in groups.items():
                arguments[name] = group(**{field: arguments.pop(field) for field in members[name]})
            command(**arguments)

    parameters = [one.replace(kind=one.KEYWORD_ONLY) for one in flat]
    vars(grouped)["__signature__"] = inspect.Signature(parameters)
    grouped.__annotations__ = {one.name: one.annotation for one in parameters}
    return grouped
