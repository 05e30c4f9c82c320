"""What scripts outside the project can rely on, as sets of facts by subject."""

import dataclasses
import inspect
import re
import typing

import typer.main

import sayso
from sayso.api.check import CheckResult
from sayso.api.compare import CompareResult
from sayso.api.result import Result, Rows
from sayso.api.score import ScoreResult
from sayso.cli.main import build_app
from sayso.datasets.catalogue import DATASETS, SUITES
from sayso.io.columns import ALIASES, FALLBACK_NAMES
from sayso.metrics.catalogue import METRICS
from sayso.metrics.options import declared_options
from sayso.metrics.signature import is_built_in

# These methods serve sayso itself, and the manual does not offer them.
_HELPERS = {"only", "editions"}


def _arguments(function):
    """One fact lists all that is required, so that a new requirement changes it."""
    required = []
    parameters = [one for one in inspect.signature(function).parameters.items() if one[0] != "self"]
    for at, (name, parameter) in enumerate(parameters):
        if typing.get_origin(parameter.annotation) is typing.Unpack:
            yield from typing.get_args(parameter.annotation)[0].__optional_keys__
            continue
        yield name
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name} at {at}"
        if parameter.default is not parameter.empty:
            yield f"{name}={parameter.default!r}"
        elif parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            required.append(name)
    yield f"requires ({', '.join(required)})"


def _members(name, owner):
    fields = dataclasses.fields(owner) if dataclasses.is_dataclass(owner) else ()
    own = {key for base in owner.__mro__ if "sayso" in base.__module__ for key in vars(base)}
    public = {key for key in (*own, *(field.name for field in fields)) if not key.startswith("_")}
    public -= _HELPERS
    yield f"python {name}", public
    if fields:
        yield f"python {name}()", _arguments(owner)
    for key in public:
        if inspect.isfunction(method := getattr(owner, key, None)):
            yield f"python {name}.{key}()", _arguments(method)


def _python():
    yield "python", sayso.__all__
    named = {name: getattr(sayso, name) for name in sayso.__all__}
    # Results' classes have no public names, but their members are public.
    results = {one.__name__: one for one in (Result, ScoreResult, CompareResult, CheckResult, Rows)}
    for name, value in (named | results).items():
        if inspect.isclass(value):
            yield from _members(name, value)
        elif callable(value):
            yield f"python {name}()", _arguments(value)


def commands(path=("sayso",), command=None):
    command = command or typer.main.get_command(build_app())
    yield " ".join(path), command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands((*path, name), inner)


def _flags(command):
    options = [one for one in command.params if one.param_type_name == "option"]
    arguments = [one for one in command.params if one not in options]
    for option in options:
        for flag in (*option.opts, *option.secondary_opts):
            yield flag if option.is_flag else f"{flag} VALUE"
        usage = option.get_help_record(typer.Context(command)) or [""]
        for choices in re.findall(r"[\[<]([\w|-]+\|[\w-]+)[\]>]", usage[0]):
            yield from (f"{option.opts[0]} {choice}" for choice in choices.split("|"))
    for at, argument in enumerate(arguments, 1):
        yield f"argument {at}"
        if argument.nargs == -1:
            yield "more arguments"
    required = [
        one.opts[0] if one in options else "argument" for one in command.params if one.required
    ]
    yield f"requires ({', '.join(sorted(required))})"


def _settings(metric):
    yield from (f".{part}" for part in metric.parts)
    for name, option in declared_options(metric).items():
        yield f":{name}"
        yield from (f":{name}={choice}" for choice in option.choices)


def declared():
    yield from _python()
    for name, command in commands():
        yield f"command {name}", _flags(command)
    for metric in filter(is_built_in, METRICS.all()):
        yield f"metric {metric.name}", _settings(metric)
    yield "data sets", [*(dataset.name for dataset in DATASETS.all()), *SUITES]
    for field, names in ALIASES.items():
        yield f"columns for {field}", names.split()
    for field, names in FALLBACK_NAMES.items():
        yield f"fallback columns for {field}", names.split()


def json_keys(value, path=""):
    """Yield the path to every key, as in `results[].low`."""
    if isinstance(value, list):
        for item in value:
            yield from json_keys(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (inner := f"{path}.{key}".removeprefix("."))
            if key != "reasons":  # Its keys are sentences.
                yield from json_keys(item, inner)
