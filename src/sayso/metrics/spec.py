"""How a metric is written: `name`, or `name:option=value:option=value`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from sayso.errors import InputError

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
    at = len(name)
    while at < len(text):
        match = _OPTION.match(text, at)
        if not match:
            raise InputError(
                f"Cannot read {text[at:]!r} in the metric {text!r}. Write name:option=value, "
                "and close any quotes."
            )
        option, value = match.groups()
        if option in options:
            raise InputError(f"The metric {text!r} sets {option} twice.")
        options[option] = value[1:-1] if value.startswith(("'", '"')) else value
        at = match.end()
    return Spec(name.strip(), options)


def split_list(texts: Iterable[str]) -> list[str]:
    """Split at the commas that are outside quoted values."""
    return [item.strip() for text in texts for item in _LIST_ITEM.findall(text) if item.strip()]
