"""How a metric is written: `name`, or `name:option=value:option=value`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from sayso.errors import InputError
from sayso.metrics.base import Metric
from sayso.metrics.options import declared_options
from sayso.metrics.remote import RemoteMetric

_QUOTED = r"""(?:"[^"]*"|'[^']*')"""
_NEXT_OPTION = r":[A-Za-z_]\w*="
# An unquoted value runs to the next option, so it may hold the colon of a path.
_OPTION = re.compile(
    rf"""(?::([A-Za-z_]\w*)=)({_QUOTED}|(?!["']).*?)(?={_NEXT_OPTION}|\Z)""", re.DOTALL
)
_LIST_ITEM = re.compile(rf"(?:={_QUOTED}|[^,])+")


@dataclass(frozen=True)
class Spec:
    name: str
    options: dict[str, str]


def parse_spec(text: str) -> Spec:
    name = text.partition(":")[0]
    options: dict[str, str] = {}
    position = len(name)
    while position < len(text):
        match = _OPTION.match(text, position)
        if not match:
            raise InputError(
                f"Cannot read {text[position:]!r} in the metric {text!r}. Write name:option=value, "
                "and close any quotes."
            )
        option, value = match.groups()
        if option in options:
            raise InputError(f"The metric {name!r} sets {option} twice.")
        options[option] = value[1:-1] if value.startswith(("'", '"')) else value
        position = match.end()
    return Spec(name.strip(), options)


def default_label(text: str, metric: Metric) -> str:
    """Name a metric's output: as it was typed, less its settings and secrets.

    A remote metric goes by its name alone, since its options are addresses and the like.
    """
    if isinstance(metric, RemoteMetric):
        return text.partition(":")[0]
    unsigned = {name for name, option in declared_options(metric).items() if not option.is_signed}
    return _OPTION.sub(lambda match: "" if match[1] in unsigned else match[0], text)


def split_list(texts: Iterable[str]) -> list[str]:
    """Split at the commas that are outside quoted values."""
    return [item.strip() for text in texts for item in _LIST_ITEM.findall(text) if item.strip()]
