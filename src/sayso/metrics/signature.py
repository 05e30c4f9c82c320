"""A metric's signature: everything that changes its number, in one line."""

import hashlib
import inspect
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sayso.metrics.base import Metric, declaration
from sayso.metrics.options import declared_options

_FIELD = re.compile(r"""(?:=(?:'[^']*'|"[^"]*")(?=\||$)|[^|])+""")


@dataclass(frozen=True)
class Signature:
    name: str
    fields: tuple[str, ...]
    """Each is `name=value`: the version, then the options and whatever else is signed."""

    def __str__(self) -> str:
        return "|".join([self.name, *self.fields])

    @classmethod
    def parse(cls, text: str) -> Self:
        name, _, rest = text.partition("|")
        return cls(name, tuple(_FIELD.findall(rest)))

    def without(self, *names: str) -> Self:
        kept = (field for field in self.fields if field.partition("=")[0] not in names)
        return type(self)(self.name, tuple(kept))

    def difference(self, other: "Signature") -> str:
        """Say what the two disagree on."""
        sides = [(side.name, *side.fields) for side in (self, other)]
        own = [
            [part for part in ours if part not in theirs] for ours, theirs in (sides, sides[::-1])
        ]
        return " against ".join(", ".join(parts) or "nothing" for parts in own)


def is_built_in(metric: Metric) -> bool:
    return type(metric).__module__.startswith("sayso.")


def _code_hash(metric: Metric) -> str | None:
    """Hash the files that define a user's metric, so that an edit is never answered from cache."""
    digest = hashlib.sha256()
    for base in type(metric).__mro__:
        if issubclass(base, Metric) and not base.__module__.startswith("sayso."):
            try:
                digest.update(Path(inspect.getfile(base)).read_bytes())
            except (OSError, TypeError):
                return None
    return digest.hexdigest()[:12]


def can_be_cached(metric: Metric) -> bool:
    """Go by `cacheable`. Without it, a user's metric must show no state outside its signature."""
    if (declared := declaration(metric, "cacheable")) is not None:
        return bool(declared)
    if is_built_in(metric):
        return True
    options, kind = declared_options(metric), type(metric)
    if kind.__init__ is not Metric.__init__:
        return False
    # A first pass, or an attribute set by hand, is state that only signature_details could name.
    extra = vars(metric).keys() - {"name", "needs", "uses", *options}
    has_state = kind.prepare is not Metric.prepare or bool(extra)
    if has_state and kind.signature_details is Metric.signature_details:
        return False
    plain = all(isinstance(value, str | int | float | None) for value in _signed(metric).values())
    return plain and "<locals>" not in kind.__qualname__ and _code_hash(metric) is not None


def _written(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value) if isinstance(value, str) and "|" in value else str(value)


def _signed(metric: Metric) -> dict[str, object]:
    options = declared_options(metric).items()
    return {name: getattr(metric, name) for name, option in options if option.is_signed}


def signature_of(metric: Metric) -> Signature:
    signed = {**_signed(metric), **metric.signature_details()}
    if not is_built_in(metric):
        signed["code"] = _code_hash(metric)
    fields = (f"{name}={_written(value)}" for name, value in signed.items() if value is not None)
    return Signature(metric.name, (f"version={metric.version}", *fields))
