"""A metric's options, read from its class's annotations."""

import inspect
import math
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from sayso.errors import InputError, did_you_mean

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_LATER_DECLARATIONS = frozenset({"scores_without_source"})
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Option:
    default: Any
    kind: Any
    choices: tuple[Any, ...]
    help: str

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
    help_text = ""
    if typing.get_origin(annotation) is Annotated:
        annotation, help_text = typing.get_args(annotation)[:2]
    if typing.get_origin(annotation) in (types.UnionType, typing.Union):
        annotation = next(kind for kind in typing.get_args(annotation) if kind is not type(None))
    choices = typing.get_args(annotation) if typing.get_origin(annotation) is Literal else ()
    return Option(default, type(choices[0]) if choices else annotation, choices, str(help_text))


def is_own_option(metric_class: type, name: str) -> bool:
    """Whether a subclass has an option under a name that `Metric` took for a declaration later."""
    subclasses = (one for one in metric_class.__mro__ if one.__module__ != "sayso.metrics.base")
    return name in _LATER_DECLARATIONS and any(
        name in inspect.get_annotations(one) for one in subclasses
    )


def declared_options(metric: object) -> dict[str, Option]:
    """Find the annotated attributes that subclasses add to those of `Metric` itself."""
    metric_class = type(metric)
    root = next(base for base in metric_class.__mro__ if base.__module__ == "sayso.metrics.base")
    declarations = inspect.get_annotations(root)
    return {
        name: _option(annotation, getattr(metric_class, name))
        for name, annotation in typing.get_type_hints(metric_class, include_extras=True).items()
        if (name not in declarations or is_own_option(metric_class, name))
        and not name.startswith("_")
        and hasattr(metric_class, name)
        and typing.get_origin(annotation) is not ClassVar
    }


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
                f"{metric_name}: {name} must be {declared[name].expected}, not {value!r}."
            ) from None
    return values
