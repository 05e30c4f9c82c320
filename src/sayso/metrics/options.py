"""A metric's options, read from its class's annotations."""

import inspect
import math
import os
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from sayso.errors import InputError, did_you_mean

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# Every declaration added to `Metric` goes here, since a plugin may have an option of its name.
_LATER_DECLARATIONS = frozenset(
    {"cacheable", "flag_threshold", "harmless_reasons", "scores_without_source"}
)
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
HIDDEN = "[secret]"

T = TypeVar("T")


class OptionRole(Enum):
    SETTING = "setting"
    SECRET = "secret"
    MODEL_PATH = "model path"
    FILE_PATH = "file path"


Setting = Annotated[T, OptionRole.SETTING]
"""An option that changes no score, such as a timeout. It stays out of the signature."""
Secret = Annotated[str, OptionRole.SECRET]
"""A setting that is never shown or stored, such as a key."""
ModelPath = Annotated[str, OptionRole.MODEL_PATH]
"""An option that may name a folder with a model or weights, which workers then get a copy of."""
OptionFile = Annotated[str, OptionRole.FILE_PATH]
"""An option that may name a file, such as a rubric."""


@dataclass(frozen=True)
class Option:
    default: Any
    kind: Any
    choices: tuple[Any, ...]
    help: str
    role: OptionRole | None = None

    @property
    def is_signed(self) -> bool:
        return self.role not in (OptionRole.SETTING, OptionRole.SECRET)

    def shown(self, value: Any) -> Any:
        return HIDDEN if value and self.role is OptionRole.SECRET else value

    @property
    def expected(self) -> str:
        if self.choices:
            return "one of " + ", ".join(map(str, self.choices))
        return _EXPECTED.get(self.kind, "a Python value")

    def convert(self, value: Any) -> Any:
        """Accept a value, or its text from a command line. Raises ValueError."""
        if self.kind not in _EXPECTED or (value is None and self.default is None):
            return value
        text = str(value)
        converted = _TRUTH.get(text.lower()) if self.kind is bool else self.kind(text)
        if converted in (None, "") or (self.choices and converted not in self.choices):
            raise ValueError(text)
        if self.kind is float and not math.isfinite(converted):
            raise ValueError(text)
        return converted


def _option(annotation: Any, default: Any) -> Option:
    extras: list[Any] = []
    while (origin := typing.get_origin(annotation)) in (Annotated, types.UnionType, typing.Union):
        annotation, *rest = (part for part in typing.get_args(annotation) if part is not type(None))
        extras += rest if origin is Annotated else []
    choices = typing.get_args(annotation) if origin is Literal else ()
    role = next((extra for extra in extras if isinstance(extra, OptionRole)), None)
    help_text = next((str(extra) for extra in extras if extra is not role), "")
    return Option(default, type(choices[0]) if choices else annotation, choices, help_text, role)


def is_own_option(metric_class: type, name: str) -> bool:
    """Whether a subclass has an option under a name that `Metric` took for a declaration later."""
    return name in _LATER_DECLARATIONS and name in _annotated_names(metric_class)


@lru_cache(maxsize=256)
def _annotated_names(metric_class: type) -> set[str]:
    bases = (base for base in metric_class.__mro__ if base.__module__ != "sayso.metrics.base")
    return {name for base in bases for name in inspect.get_annotations(base)}


@lru_cache(maxsize=256)
def _type_hints(metric_class: type) -> dict[str, Any]:
    return typing.get_type_hints(metric_class, include_extras=True)


def declared_options(metric: object) -> dict[str, Option]:
    """Find the annotated attributes that subclasses add to those of `Metric` itself."""
    metric_class: type = type(metric)
    root = next(base for base in metric_class.__mro__ if base.__module__ == "sayso.metrics.base")
    declarations = inspect.get_annotations(root)
    return {
        name: _option(annotation, getattr(metric_class, name))
        for name, annotation in _type_hints(metric_class).items()
        if (name not in declarations or is_own_option(metric_class, name))
        and not name.startswith("_")
        and hasattr(metric_class, name)
        and typing.get_origin(annotation) is not ClassVar
    }


def options_with_role(metric: object, role: OptionRole) -> dict[str, Any]:
    """Give the values of those that are set."""
    names = [name for name, option in declared_options(metric).items() if option.role is role]
    return {name: getattr(metric, name) for name in names if getattr(metric, name)}


def validate_options(
    metric_name: str, declared: Mapping[str, Option], given: Mapping[str, Any]
) -> dict[str, Any]:
    values = {}
    for name, value in given.items():
        if name not in declared:
            raise InputError(
                f"{metric_name} has no option {name!r}.{did_you_mean(name, declared)} "
                f"Its options are {', '.join([*declared, 'as', 'version'])}."
            )
        try:
            values[name] = declared[name].convert(value)
        except ValueError:
            raise InputError(
                f"{metric_name}: {name} must be {declared[name].expected}, "
                f"not {declared[name].shown(value)!r}."
            ) from None
    return values


def find_paths_in(folder: Path, metric: Any) -> None:
    """Point the options that were set to what `folder` holds. Other values may be no paths."""
    tests = {OptionRole.MODEL_PATH: os.path.exists, OptionRole.FILE_PATH: os.path.isfile}
    for name, option in declared_options(metric).items():
        value = getattr(metric, name)
        is_set = isinstance(value, str) and value != option.default and folder != Path()
        if is_set and option.role in tests and tests[option.role](folder / value):
            vars(metric)[name] = str(folder / value)
