"""The options that several commands share, in groups that a command takes as one argument."""

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, redirect_stdout
from contextvars import ContextVar
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TextIO, get_args, get_origin, is_typeddict

from typer import Option

from sayso.cli.plugins import load_plugin
from sayso.errors import InputError
from sayso.notices import collecting
from sayso.options import Flag, PairBy, flags_of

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
By = Annotated[PairBy, Option(help="What pairs the rows.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]
DryRun = Annotated[
    bool, Option("--dry-run", help="Count a judge's requests, tokens and cost, and send nothing.")
]
Slices = Annotated[
    list[str] | None,
    Option(
        "--slice", metavar="COLUMN", help="Give the figures for each value too. May be repeated."
    ),
]

json_run: ContextVar[tuple[TextIO, list[str]]] = ContextVar("json_run")
"""Under --json: the real standard output, and the notices so far."""


@dataclass
class Plugins:
    plugin: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A Python file of your own metrics or data sets."),
    ] = None

    def __post_init__(self) -> None:
        for path in self.plugin or ():
            load_plugin(path)


def column_map(texts: list[str] | None) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for text in texts or ():
        field, equals, column = text.partition("=")
        if not equals or field in mapping:
            raise InputError(f"--map {text}: write FIELD=COLUMN, once for each field.")
        mapping[field] = column
    return mapping


@contextmanager
def _reserving_standard_output() -> Iterator[None]:
    """Keep standard output for the JSON. What a plugin or a library prints goes to the log."""
    with collecting() as notices:
        token = json_run.set((sys.stdout, notices))
        try:
            with redirect_stdout(sys.stderr):
                yield
        finally:
            json_run.reset(token)


def _parameter(name: str, kind: Any, flag: Flag) -> inspect.Parameter:
    """Spell one of `sayso.options` for the parser. A switch turns its default around."""
    spelled, default = f"--{name.replace('_', '-')}", flag.default
    if kind is bool:
        spelled, default = spelled.replace("--", "--no-") if default else spelled, False
    elif get_origin(kind) is Mapping:
        kind, default = list[str] | None, None
    elif str in get_args(kind):
        kind = str | None
    annotation = Annotated[kind, Option(spelled, metavar=flag.metavar, help=flag.help)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _value(kind: Any, flag: Flag, given: Any) -> Any:
    if kind is bool:
        return given != flag.default
    return column_map(given) if get_origin(kind) is Mapping else given


def _members(group: Any) -> list[inspect.Parameter]:
    if is_dataclass(group):
        return list(inspect.signature(group).parameters.values())  # type: ignore[arg-type]
    own = [_parameter(name, *declared) for name, declared in flags_of(group).items()]
    # Whatever scores with metrics takes plugins too.
    return [*_members(Plugins), *own] if "workers" in flags_of(group) else own


def _built(group: Any, given: dict[str, Any]) -> Any:
    if is_dataclass(group):
        return group(**given)  # type: ignore[operator]
    Plugins(given.get("plugin"))
    return {name: _value(*declared, given[name]) for name, declared in flags_of(group).items()}


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show the parser a group of options as its members, and the command as one argument.

    A group is a dataclass, or one of the dicts in `sayso.options`.
    """
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        parameter.name: parameter.annotation
        for parameter in own
        if is_dataclass(parameter.annotation) or is_typeddict(parameter.annotation)
    }
    members = {name: _members(group) for name, group in groups.items()}
    flat = [parameter for parameter in own if parameter.name not in groups]
    flat += [parameter for fields in members.values() for parameter in fields]

    @wraps(command)
    def grouped(**arguments: Any) -> None:
        with _reserving_standard_output() if arguments.get("as_json") else nullcontext():
            for name, group in groups.items():
                given = {
                    parameter.name: arguments.pop(parameter.name) for parameter in members[name]
                }
                arguments[name] = _built(group, given)
            command(**arguments)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat]
    vars(grouped)["__signature__"] = inspect.Signature(parameters)
    grouped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return grouped
